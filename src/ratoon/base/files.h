#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

#include "ratoon/base/bytes.h"

namespace ratoon {

using Path = std::filesystem::path;

// Reads a file or stream to its end. Throws InputError if it is unreadable or over `limit` bytes.
Bytes read_file(const Path& path, size_t limit);
Bytes read_stream(std::FILE* stream, const std::string& name, size_t limit);

bool is_device_or_pipe(const Path& path);

// Replaces the file in one step: after a crash or a full disk it holds the old bytes or the new.
// A symbolic link is followed, and a device or pipe such as /dev/stdout is written in place.
void write_file(const Path& path, ByteView bytes, ByteView more = {});

// Makes renames in a folder survive a loss of power.
void sync_folder(const Path& folder);

// Whether this is the name of what write_file leaves behind if it is killed.
bool is_temporary(const Path& path);

// A kind of file that Ratoon writes. An output replaces only an earlier one of its kind.
struct OutputKind {
  std::string_view name;                 // Such as "a model".
  bool (*recognises)(ByteView opening);  // By up to kOpeningBytes of the file.

  static constexpr size_t kOpeningBytes = size_t{1} << 16;
};

// Throws InputError if `path` is one of the inputs, by any name.
void check_distinct(const Path& path, std::span<const Path> inputs);
// Throws InputError unless write_file could write to `path`, and would replace neither one of the
// `inputs` nor a file that holds anything but that kind of output. Changes nothing.
void check_output(const Path& path, const OutputKind& kind, std::span<const Path> inputs = {});
// That check, and then write_file.
void write_output(const Path& path, const OutputKind& kind, ByteView bytes);

}  // namespace ratoon
