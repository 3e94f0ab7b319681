#include "ratoon/data/read/input_file.h"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "ratoon/base/error.h"

namespace ratoon {

InputFile::InputFile(const Path& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
  if (!file_) throw InputError("{}", std::strerror(errno));
  gzbuffer(file_.get(), 1U << 17);
  std::array<uint8_t, 8> first{};
  opening_ = text_of(std::span(first).first(read(first)));
  if (opening_.empty()) throw InputError("the file is empty");
}

size_t InputFile::read(std::span<uint8_t> into) {
  const size_t held = std::min(opening_.size(), into.size());
  std::copy_n(opening_.begin(), held, into.begin());
  opening_.erase(0, held);
  const size_t got = held + gzfread(into.data() + held, 1, into.size() - held, file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw InputError("{}", std::strerror(errno));
  if (status == Z_BUF_ERROR) throw InputError("truncated: the end of its gzip data is missing");
  if (status != Z_OK) throw InputError("its gzip data is damaged");
  return got;
}

}  // namespace ratoon
