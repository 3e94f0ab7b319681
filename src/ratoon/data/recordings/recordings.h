#pragma once

// Logs and sound as a data set of windows. docs/recordings.md gives the rules.
//
// Each file becomes a Recording at one rate, in takes without gaps, and these are cut into windows.
// A window is made from its own samples alone, so a stream can be given the same answers.

#include "ratoon/base/files.h"
#include "ratoon/base/parallel.h"
#include "ratoon/data/dataset.h"

namespace ratoon {

// Of a folder or a single file. Faults throw InputError with the name of a file in the folder.
Dataset read_recordings(const Path& path, const ReadOptions& options, Workers& workers);

}  // namespace ratoon
