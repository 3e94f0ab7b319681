#pragma once

#include "ratoon/base/files.h"
#include "ratoon/base/parallel.h"
#include "ratoon/data/dataset.h"
#include "ratoon/data/read/read_options.h"

namespace ratoon {

// One picture, or all that lie under a folder, in the order of their paths. If each is in a
// sub-folder, that names its class. Hidden files are passed over.
Dataset read_images(const Path& path, const ReadOptions& options, Workers& workers);

}  // namespace ratoon
