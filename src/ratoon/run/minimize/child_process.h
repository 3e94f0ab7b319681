#pragma once

#include <sys/types.h>

#include "ratoon/base/files.h"
#include "ratoon/base/options.h"

namespace ratoon {

// A program that runs in a process group of its own, with no shell and no input. It is killed if
// this process is, and with all of its group if this object goes first.
class ChildProcess {
 public:
  // Its output and its errors go to those files. Throws InputError if it cannot be started.
  ChildProcess(const std::vector<std::string>& arguments, const Path& output, const Path& errors);
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess();

  Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }
  // Nothing while it runs. Then how it has failed, in words, or no words if it has not.
  std::optional<std::string> ending();

  // Returns when any child ends, at a signal, or after that time.
  static void wait_for_any(Seconds longest);

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  pid_t id_ = -1;
  std::optional<std::string> ending_;
};

}  // namespace ratoon
