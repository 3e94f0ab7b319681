#include "ratoon/run/minimize/child_process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "ratoon/base/text.h"

namespace ratoon {
namespace {

struct OwnedDescriptor {
  OwnedDescriptor(int opened, const std::string& what) : number(opened) {
    if (number < 0) throw std::system_error(errno, std::generic_category(), what);
  }
  OwnedDescriptor(const OwnedDescriptor&) = delete;
  ~OwnedDescriptor() { close(number); }

  int number;
};

// A new file, since a process that outlived a killed run may still write to the old one.
OwnedDescriptor fresh_file(const Path& path) {
  unlink(path.c_str());
  return {open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
          path.string() + ": cannot write"};
}

ssize_t uninterrupted(const std::function<ssize_t()>& call) {
  ssize_t result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

sigset_t child_signal() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  return set;
}

// In the child. posix_spawn has no way to ask for a signal at the parent's death.
[[noreturn]] void become(char* const* words, std::span<const int, 3> streams, pid_t parent,
                         int report) {
  setpgid(0, 0);
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  if (getppid() != parent) _exit(EXIT_FAILURE);
  const sigset_t blocked = child_signal();
  sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_DFL);
  for (int stream = 0; stream < 3; ++stream) dup2(streams[stream], stream);
  execvp(words[0], words);
  const int cause = errno;
  [[maybe_unused]] const ssize_t written = write(report, &cause, sizeof cause);
  _exit(EXIT_FAILURE);
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& arguments, const Path& output,
                           const Path& errors) {
  // The signal then waits for wait_for_any. If it were ignored, no exit status would be kept.
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t blocked = child_signal();
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);

  std::vector<char*> words(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) words[i] = const_cast<char*>(arguments[i].c_str());
  const OwnedDescriptor in(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null");
  const OwnedDescriptor out = fresh_file(output), err = fresh_file(errors);
  // The pipe closes when the program starts, or else brings the cause.
  int ends[2] = {-1, -1};
  const OwnedDescriptor report(pipe(ends) == 0 ? ends[0] : -1, "cannot start a process");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0)
    become(words.data(), std::array{in.number, out.number, err.number}, parent, ends[1]);
  int cause = errno;
  close(ends[1]);
  if (id_ > 0 && uninterrupted([&] { return read(report.number, &cause, sizeof cause); }) == 0)
    return;
  if (id_ > 0) waitpid(id_, nullptr, 0);
  for (const Path& path : {output, errors}) unlink(path.c_str());
  throw InputError("cannot run {}: {}", shown(arguments.front()), std::strerror(cause));
}

ChildProcess::~ChildProcess() {
  if (ending_) return;
  kill(-id_, SIGKILL);
  kill(id_, SIGKILL);  // It may have left its group.
  uninterrupted([&] { return waitpid(id_, nullptr, 0); });
}

std::optional<std::string> ChildProcess::ending() {
  if (int status = 0; !ending_ && waitpid(id_, &status, WNOHANG) == id_) {
    ending_ = WIFSIGNALED(status) ? fmt::format("signal {}", WTERMSIG(status))
              : status != 0       ? fmt::format("exit status {}", WEXITSTATUS(status))
                                  : "";
  }
  return ending_;
}

void ChildProcess::wait_for_any(Seconds longest) {
#ifdef __linux__
  constexpr int64_t kNanoseconds = 1'000'000'000;
  const auto count = static_cast<int64_t>(std::max(0.0, longest.count()) * kNanoseconds);
  const timespec limit{count / kNanoseconds, count % kNanoseconds};
  const sigset_t awaited = child_signal();
  sigtimedwait(&awaited, nullptr, &limit);
#else
  constexpr Seconds kPollingGap{0.005};  // macOS cannot wait for a signal with a time limit.
  std::this_thread::sleep_for(std::min(longest, kPollingGap));
#endif
}

}  // namespace ratoon
