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

// Whether this is the name of what write_file leaves behind if it is killed.
bool is_temporary(const Path& path);

// Throws InputError unless write_file could write to `path`. Changes nothing.
void check_writable(const Path& path);

// Throws InputError if writing to `output` would overwrite the file `input`.
void check_distinct(const Path& output, const Path& input);

}  // namespace ratoon
