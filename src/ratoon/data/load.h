#pragma once

#include "ratoon/base/files.h"
#include "ratoon/data/dataset.h"

namespace ratoon {

// Which half of a folder with the four standard MNIST files is meant.
enum class Part { kTrain, kTest };

struct DataFiles {
  Path examples;
  Path labels;  // Empty if none was given or found.
};

// The files that a user's DATA and --labels mean. Without --labels, the labels are the file
// beside the examples whose name has "labels" for "images" and "idx1" for "idx3".
DataFiles locate_data(const Path& data, const Path& labels, Part part);

Dataset load_unlabelled(const DataFiles& files);
Dataset load_labelled(const DataFiles& files);

}  // namespace ratoon
