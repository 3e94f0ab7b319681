#pragma once

#include <fstream>

#include "ratoon/run/loop.h"

namespace ratoon {

// The folder beside a model that holds what its run recorded.
Path run_folder(const Path& model);

inline constexpr const char* kMembersFile = "members.csv";

// A text file in a run folder.
class RunFile {
 public:
  // Throws InputError if the file cannot be written.
  RunFile(const Path& folder, const char* name);

  void write(std::string_view text) { file_ << text; }
  void flush() { file_.flush(); }
  // Throws if anything could not be written. Until then a full disk does not end the search.
  void close();

 private:
  Path path_;
  std::ofstream file_;
};

// history.csv, with a row for each generation. It replaces what an earlier run recorded.
class History {
 public:
  explicit History(const Path& folder);

  void record(const Progress& progress, const Learner& learner);
  void close() { file_.close(); }

 private:
  RunFile file_;
};

}  // namespace ratoon
