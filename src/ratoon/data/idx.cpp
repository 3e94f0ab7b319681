#include "ratoon/data/idx.h"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

struct ElementType {
  uint8_t code;
  size_t size;
  bool is_integer;
  std::string_view name;
};

constexpr uint8_t kUnsignedByte = 0x08;
constexpr ElementType kElementTypes[] = {
    {kUnsignedByte, 1, true, "unsigned bytes"}, {0x09, 1, true, "signed bytes"},
    {0x0B, 2, true, "16-bit integers"},         {0x0C, 4, true, "32-bit integers"},
    {0x0D, 4, false, "32-bit floats"},          {0x0E, 8, false, "64-bit floats"}};

uint64_t big_endian(const uint8_t* bytes, size_t size) {
  uint64_t value = 0;
  for (size_t i = 0; i < size; ++i) value = value << 8 | bytes[i];
  return value;
}

size_t physical_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

// An open IDX file whose header has been read.
class IdxFile {
 public:
  explicit IdxFile(const Path& path) : name_(path.string()), file_(gzopen(path.c_str(), "rb")) {
    if (!file_) fail(std::strerror(errno));
    gzbuffer(file_.get(), 1U << 17);
    std::array<uint8_t, 4> word{};
    const size_t got = read(word);
    if (got == 0) fail("the file is empty");
    type_ = std::ranges::find(kElementTypes, word[2], &ElementType::code);
    if (word[0] != 0 || word[1] != 0 || type_ == std::end(kElementTypes) || word[3] == 0) {
      fail(fmt::format("not an IDX file: it starts with the bytes {:02x}",
                       fmt::join(word.begin(), word.begin() + got, " ")));
    }
    for (size_t left = word[3], width = 1; left > 0; --left) {
      if (read(word) < word.size()) fail("truncated inside its header");
      const size_t extent = big_endian(word.data(), word.size());
      if (extent == 0) fail("holds no data: its header gives a dimension of 0");
      if (count_ == 0) {
        count_ = extent;
        if (count_ > kMaxExamples) fail(fmt::format("over {} examples, the limit", kMaxExamples));
        continue;
      }
      shape_.push_back(extent);
      width *= extent;
      if (width > kMaxExampleBytes) {
        fail(fmt::format("its header gives examples over {} bytes, the limit", kMaxExampleBytes));
      }
    }
  }

  const ElementType& type() const { return *type_; }
  const Shape& shape() const { return shape_; }

  Buffer<uint8_t> read_body() {
    const size_t size = count_ * element_count(shape_) * type_->size;
    if (size > physical_memory()) {
      fail(fmt::format("its header gives {} bytes of data, more than this machine's memory", size));
    }
    Buffer<uint8_t> body(size);  // Takes up memory only as far as the file fills it.
    if (const size_t got = read(body); got < size) {
      fail(fmt::format("truncated: its header gives {} bytes of data, but it ends after {}", size,
                       got));
    }
    // Reading on also makes zlib check the gzip trailer.
    if (std::array<uint8_t, 1> extra{}; read(extra) > 0) {
      fail(fmt::format("holds more than the {} bytes of data that its header gives", size));
    }
    if (status() != Z_OK) fail("truncated: the end of its gzip data is missing");
    return body;
  }

  [[noreturn]] void fail(std::string_view cause) const { throw InputError("{}: {}", name_, cause); }

 private:
  struct Closer {
    void operator()(gzFile file) const { gzclose(file); }
  };

  int status() const {
    int code = Z_OK;
    gzerror(file_.get(), &code);
    return code;
  }

  size_t read(std::span<uint8_t> into) {
    const size_t got = gzfread(into.data(), 1, into.size(), file_.get());
    if (status() == Z_ERRNO) fail(std::strerror(errno));
    if (status() != Z_OK && status() != Z_BUF_ERROR) fail("its gzip data is damaged");
    return got;
  }

  std::string name_;
  std::unique_ptr<gzFile_s, Closer> file_;
  const ElementType* type_ = nullptr;
  size_t count_ = 0;
  Shape shape_;
};

}  // namespace

Dataset read_idx_examples(const Path& path) {
  IdxFile file(path);
  if (file.shape().empty()) file.fail("has one dimension, so it holds labels, not examples");
  if (file.type().code != kUnsignedByte) {
    file.fail(fmt::format("holds {}, but examples must be unsigned bytes", file.type().name));
  }
  Dataset data;
  data.name = path.string();
  data.shape = file.shape();
  data.bytes = file.read_body();
  return data;
}

std::vector<int64_t> read_idx_labels(const Path& path) {
  IdxFile file(path);
  if (element_count(file.shape()) != 1) {
    file.fail(fmt::format("holds examples of {} values, not labels", describe(file.shape())));
  }
  const ElementType& type = file.type();
  if (!type.is_integer) file.fail(fmt::format("holds {}, but labels must be integers", type.name));
  const Buffer<uint8_t> body = file.read_body();
  const size_t spare_bits = type.code == kUnsignedByte ? 0 : 64 - 8 * type.size;
  std::vector<int64_t> labels(body.size() / type.size);
  for (size_t i = 0; i < labels.size(); ++i) {
    const uint64_t bits = big_endian(&body[i * type.size], type.size);
    labels[i] = static_cast<int64_t>(bits << spare_bits) >> spare_bits;
  }
  return labels;
}

}  // namespace ratoon
