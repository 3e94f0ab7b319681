#pragma once

#include "ratoon/base/parallel.h"
#include "ratoon/data/dataset.h"
#include "ratoon/data/recordings/recording.h"

namespace ratoon {

// An example for each window: time by channels, or for sound a picture of bands by time. None
// crosses a gap, or a change of label or group, and unlabelled samples beside labelled ones are in
// none. `classes` is empty or has a label for each recording. Throws InputError if there is no
// window.
Dataset cut_windows(std::span<const Recording> recordings, std::span<const std::string> files,
                    std::span<const std::string> classes, const Windowing& windowing, bool regress,
                    Workers& workers);

}  // namespace ratoon
