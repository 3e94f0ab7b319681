#pragma once

#include <functional>
#include <memory>

#include "ratoon/base/files.h"

struct gzFile_s;

namespace ratoon {

// Fills as much of a buffer as there is left to read, and says how much that was.
using Reader = std::function<size_t(std::span<uint8_t>)>;

// A file or pipe, plain or gzip, that is read once. Faults throw InputError without its name.
class InputFile {
 public:
  explicit InputFile(const Path& path);

  // The first few bytes, which are still to be read.
  std::string_view opening() const { return opening_; }
  size_t read(std::span<uint8_t> into);
  Reader reader() { return std::bind_front(&InputFile::read, this); }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string opening_;
};

}  // namespace ratoon
