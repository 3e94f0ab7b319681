#pragma once

#include "ratoon/run/job.h"

namespace ratoon {

// How a finished run's model does on the validation examples, beside one that ignores its inputs.
std::string validation_text(const nlohmann::ordered_json& summary);

// Commands that a user may want once a model is saved. `program` is the name we were called by.
std::string next_steps_text(std::string_view program, const Path& model, const JobResult& result,
                            const TrainOptions& options);

}  // namespace ratoon
