#pragma once

// How recordings are cut into examples.

#include <nlohmann/json_fwd.hpp>

#include "ratoon/base/options.h"

namespace ratoon {

// As a model stores it.
struct Windowing {
  size_t window = 0, hop = 0;  // In samples.
  double rate = 0;             // Samples in a second, or 0 if the logs do not tell.
  bool is_sound = false;
  bool takes_clips = false;  // Whether a recording about as long as a window is one example.
  // These three are for logs. Without a header, a column's name is its number.
  bool has_names = false;
  std::vector<std::string> channels{};
  std::string target{};  // Empty if labels come from the names of folders or files.

  // Such as "windows of 128 samples every 64, at 50 Hz, of 'x', 'y'".
  std::string describe() const;
};

void to_json(nlohmann::json& json, const Windowing& windowing);
// Throws InputError if it is inconsistent.
void from_json(const nlohmann::json& json, Windowing& windowing);

// A number of samples, or a time.
struct Duration {
  size_t samples = 0;
  double seconds = 0;

  // Throws InputError, which names `option`, for a time without a rate.
  size_t samples_at(double rate, std::string_view option) const;
};

struct RecordingOptions {
  std::optional<Duration> window, hop;
  std::optional<double> rate;
  std::string group_by;

  void declare(OptionTable& table);

  // What is known of the data beforehand, from other options or from a model.
  std::string target, group_column;
  std::vector<std::string> drop, keep, classes;
  bool regress = false;
  bool one_class = false;       // Labels are then not needed.
  bool ignores_labels = false;  // Windows then cover all of a recording.
  bool has_model = false;
  std::optional<Windowing> trained;

  // Equal for equal options.
  std::string text() const;
};

}  // namespace ratoon
