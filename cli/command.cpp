#include "command.h"

#include <cerrno>
#include <system_error>

namespace ratoon {

void Command::declare_threads(std::optional<size_t>& threads) {
  options.add("threads", threads, {1, 1024},
              "How many threads to use. By default, one for each usable core.");
}

void Command::declare_json(bool& json) {
  options.add("json", json, "Print the result as one JSON object.");
}

Path required_output(const Path& output) {
  if (output.empty()) throw InputError("name the file to write with -o");
  return output;
}

void print(ByteView bytes) {
  if (!bytes.empty()) std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

}  // namespace ratoon
