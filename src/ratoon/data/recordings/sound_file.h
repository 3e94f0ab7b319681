#pragma once

// Sound files, through libsndfile. Faults throw InputError without the file's name.

#include "ratoon/base/files.h"
#include "ratoon/data/recordings/recording.h"

namespace ratoon {

// By a file's first bytes.
bool is_sound(std::string_view opening);

double sound_rate(const Path& path);

// Its channels are mixed and resampled, and then become log-mel levels.
Recording read_sound(const Path& path, double rate);

}  // namespace ratoon
