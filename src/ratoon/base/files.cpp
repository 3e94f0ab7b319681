#include "ratoon/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <random>
#include <system_error>

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

[[noreturn]] void refuse_output(const Path& path, const char* cause) {
  throw InputError("{}: cannot write: {}", path.string(), cause);
}

void require_written(bool written, const Path& path) {
  if (!written) {
    throw std::system_error(errno, std::generic_category(), path.string() + ": cannot write");
  }
}

void write_all(std::FILE* file, ByteView bytes, const Path& path) {
  require_written(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1, path);
  require_written(std::fflush(file) == 0, path);
}

Bytes opening_of(const Path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) refuse_output(path, std::strerror(errno));
  Bytes opening(OutputKind::kOpeningBytes);
  opening.resize(std::fread(opening.data(), 1, opening.size(), file.get()));
  return opening;
}

// Some outputs may hold any bytes, so one that would not be recognised is marked by an extended
// attribute, where the file system has those. The mark lapses when other bytes are written over the
// file.
constexpr const char* kMarkName = "user.ratoon";

#ifdef __APPLE__
// There they take a position and options too.
ssize_t getxattr(const char* path, const char* name, void* value, size_t size) {
  return ::getxattr(path, name, value, size, 0, 0);
}
int setxattr(const char* path, const char* name, const void* value, size_t size, int flags) {
  return ::setxattr(path, name, value, size, 0, flags);
}
#endif

std::string mark_for(const OutputKind& kind, ByteView bytes) {
  const size_t size = std::min(bytes.size(), OutputKind::kOpeningBytes);
  return fmt::format("{} {:08x}", kind.name, crc32_z(0, bytes.data(), size));
}

bool is_earlier_output(const Path& path, const OutputKind& kind) {
  const Bytes opening = opening_of(path);
  if (opening.empty() || kind.recognises(opening)) return true;
  const std::string wanted = mark_for(kind, opening);
  std::string found(wanted.size(), '\0');
  return getxattr(path.c_str(), kMarkName, found.data(), found.size()) > 0 && found == wanted;
}

// A new file beside the destination, which is removed again unless it takes its place.
class Replacement {
 public:
  explicit Replacement(const Path& path) : shown_(path) {
    std::error_code error;
    destination_ = fs::weakly_canonical(path, error);
    if (error) refuse_output(path, error.message().c_str());
    if (!path.has_filename() || fs::is_directory(destination_, error)) {
      refuse_output(path, "it is a folder, not a file");
    }
    // Not the process id, which containers that share a folder have in common.
    std::random_device entropy;
    temporary_ =
        destination_.parent_path() / fmt::format(".ratoon-{:x}-{:x}.tmp", entropy(), entropy());
    file_.reset(std::fopen(temporary_.c_str(), "wbx"));
    if (!file_) refuse_output(path, std::strerror(errno));
  }
  ~Replacement() { unlink(temporary_.c_str()); }

  void commit(ByteView bytes, ByteView more) {
    const int descriptor = fileno(file_.get());
    if (struct stat old{}; stat(destination_.c_str(), &old) == 0) fchmod(descriptor, old.st_mode);
    for (const ByteView part : {bytes, more}) write_all(file_.get(), part, shown_);
    require_written(fsync(descriptor) == 0, shown_);
    require_written(std::rename(temporary_.c_str(), destination_.c_str()) == 0, shown_);
    sync_folder(destination_.parent_path());
  }

 private:
  Path shown_, destination_, temporary_;
  File file_;
};

}  // namespace

Bytes read_stream(std::FILE* stream, const std::string& name, size_t limit) {
  constexpr size_t kChunk = size_t{1} << 16;
  Bytes bytes;
  while (std::feof(stream) == 0) {
    const size_t size = bytes.size();
    bytes.resize(size + kChunk);
    bytes.resize(size + std::fread(&bytes[size], 1, kChunk, stream));
    if (std::ferror(stream) != 0) throw InputError("{}: {}", name, std::strerror(errno));
    if (bytes.size() > limit) throw InputError("{}: larger than the limit, {} bytes", name, limit);
  }
  return bytes;
}

Bytes read_file(const Path& path, size_t limit) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) throw InputError("{}: {}", path.string(), std::strerror(errno));
  return read_stream(file.get(), path.string(), limit);
}

bool is_device_or_pipe(const Path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

void write_file(const Path& path, ByteView bytes, ByteView more) {
  if (!is_device_or_pipe(path)) return Replacement(path).commit(bytes, more);
  const File file(std::fopen(path.c_str(), "wb"));
  if (!file) refuse_output(path, std::strerror(errno));
  for (const ByteView part : {bytes, more}) write_all(file.get(), part, path);
}

void sync_folder(const Path& folder) {
  const int descriptor =
      open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);  // Some file systems cannot, and the file is in place all the same.
  close(descriptor);
}

bool is_temporary(const Path& path) {
  return path.filename().native().starts_with(".ratoon-") && path.extension() == ".tmp";
}

void check_distinct(const Path& path, std::span<const Path> inputs) {
  std::error_code missing;
  for (const Path& input : inputs) {
    if (fs::is_regular_file(path, missing) && fs::equivalent(path, input, missing))
      throw InputError("{}: the output would overwrite the input {}", path.string(),
                       input.string());
  }
}

void check_output(const Path& path, const OutputKind& kind, std::span<const Path> inputs) {
  if (is_device_or_pipe(path)) return;
  check_distinct(path, inputs);
  if (std::error_code missing;
      fs::is_regular_file(path, missing) && !is_earlier_output(path, kind)) {
    throw InputError(
        "{}: the output would replace this file, which is not {} that Ratoon wrote; name "
        "another, or remove it first",
        path.string(), kind.name);
  }
  const Replacement trial(path);
}

void write_output(const Path& path, const OutputKind& kind, ByteView bytes) {
  check_output(path, kind);
  write_file(path, bytes);
  if (kind.recognises(bytes.first(std::min(bytes.size(), OutputKind::kOpeningBytes)))) return;
  const std::string mark = mark_for(kind, bytes);
  setxattr(path.c_str(), kMarkName, mark.data(), mark.size(), 0);
}

}  // namespace ratoon
