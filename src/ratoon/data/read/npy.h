#pragma once

// NumPy's files. Pickled objects are refused, never loaded.

#include "ratoon/data/read/array.h"

namespace ratoon {

inline bool is_npy(std::string_view opening) { return opening.starts_with("\x93NUMPY"); }
inline bool is_zip(std::string_view opening) { return opening.starts_with("PK\x03\x04"); }

Array read_npy(const Reader& read);

class NpzFile {
 public:
  explicit NpzFile(const Path& path);

  const std::vector<std::string>& names() const { return names_; }
  Array read(const std::string& name);

 private:
  std::unique_ptr<void, int (*)(void*)> zip_;
  std::vector<std::string> names_;
};

}  // namespace ratoon
