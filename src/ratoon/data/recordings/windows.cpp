#include "ratoon/data/recordings/windows.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "ratoon/base/memory.h"
#include "ratoon/base/text.h"
#include "ratoon/data/read/array.h"
#include "ratoon/data/recordings/log_mel.h"

namespace ratoon {
namespace {

// A model of clips slides over a recording that is longer than this many of them.
constexpr size_t kLongestClip = 3;

struct Cut {
  uint32_t recording, stretch;
  const Take* take;
  size_t first, length;
};

// Where the stretch that starts at `first` ends.
size_t stretch_end(const Take& take, size_t first, size_t length, bool regress) {
  const auto continues = [&](size_t t) {
    if (!take.groups.empty() && take.groups[t] != take.groups[first]) return false;
    if (take.labels.empty()) return true;
    const double label = take.labels[first];
    return regress || std::isnan(label) ? std::isnan(label) == std::isnan(take.labels[t])
                                        : take.labels[t] == label;
  };
  size_t end = first + 1;
  while (end < length && continues(end)) ++end;
  return end;
}

// In samples of a log, or frames of sound.
struct Cutter {
  size_t width, window, hop;
  bool takes_clips, regress;
  std::vector<Cut> cuts{};
  uint32_t stretches = 0;
  size_t takes = 0, longest = 0, unlabelled = 0;

  void add(uint32_t recording, const Take& take) {
    const size_t length = take.values.size() / width;
    ++takes;
    for (size_t first = 0, end = 0; first < length; first = end, ++stretches) {
      end = stretch_end(take, first, length, regress);
      if (!take.labels.empty() && std::isnan(take.labels[first])) {
        unlabelled += end - first;
        continue;
      }
      longest = std::max(longest, end - first);
      if (takes_clips && end - first <= kLongestClip * window) {
        cuts.push_back({recording, stretches, &take, first, end - first});
        continue;
      }
      for (size_t t = first; t + window <= end; t += hop)
        cuts.push_back({recording, stretches, &take, t, window});
    }
  }

  std::span<const float> values(const Cut& cut) const {
    return std::span(cut.take->values).subspan(cut.first * width, cut.length * width);
  }

  Array examples(bool is_sound, Workers& workers) const {
    const size_t size = window * width;
    require_memory(static_cast<double>(cuts.size()) *
                       static_cast<double>(size * (is_sound ? 1 : sizeof(float))),
                   "without a longer --hop, the windows");
    if (is_sound) {
      Buffer<uint8_t> bytes(cuts.size() * size);
      workers.for_each(cuts.size(), [&](size_t i, size_t /*worker*/) {
        LogMel::write_window(values(cuts[i]), window, &bytes[i * size]);
      });
      return {{cuts.size(), width, window}, numbers_from(std::move(bytes))};
    }
    Buffer<float> numbers(cuts.size() * size, NAN);
    for (size_t i = 0; i < cuts.size(); ++i)
      std::copy_n(values(cuts[i]).begin(), std::min(size, cuts[i].length * width),
                  &numbers[i * size]);
    return {{cuts.size(), window, width}, numbers_from(std::move(numbers))};
  }
};

}  // namespace

Dataset cut_windows(std::span<const Recording> recordings, std::span<const std::string> files,
                    std::span<const std::string> classes, const Windowing& windowing, bool regress,
                    Workers& workers) {
  const size_t unit = windowing.is_sound ? LogMel::step_at(windowing.rate) : 1;
  Cutter cutter{windowing.is_sound ? LogMel::kBands : windowing.channels.size(),
                windowing.window / unit, windowing.hop / unit, windowing.takes_clips, regress};
  if (cutter.window * cutter.width > kMaxExampleBytes)
    throw InputError("a window would have over {} values, the limit", kMaxExampleBytes);
  std::vector<std::string> unused;
  for (uint32_t i = 0; i < recordings.size(); ++i) {
    const size_t before = cutter.cuts.size();
    for (const Take& take : recordings[i].takes) cutter.add(i, take);
    if (cutter.cuts.size() == before) unused.push_back(files[i]);
  }
  if (cutter.cuts.empty()) {
    const bool is_parted_by_labels = cutter.stretches > cutter.takes || cutter.unlabelled > 0;
    throw InputError(
        "a window has {} samples, but the longest stretch without a gap{} has {}", windowing.window,
        is_parted_by_labels && !windowing.target.empty()
            ? ", a missing label or a change of label in the column " + shown(windowing.target)
            : "",
        cutter.longest * unit);
  }

  Dataset data = examples_in(cutter.examples(windowing.is_sound, workers));
  data.windowing = windowing;
  // A frame of sound reaches into the next two.
  data.sequence.overlap = (cutter.window - 1 + (windowing.is_sound ? 2 : 0)) / cutter.hop;
  Array labels{{data.size()}}, groups{{data.size()}};
  std::vector<double> targets;
  for (const auto& [index, stretch, take, first, length] : cutter.cuts) {
    const Recording& recording = recordings[index];
    data.files.push_back(files[index]);
    data.starts.push_back(take->start + static_cast<double>(first) * take->step);
    data.sequence.stretches.push_back(stretch);
    if (!take->groups.empty()) groups.texts.push_back(recording.groups[take->groups[first]]);
    if (take->labels.empty()) {
      if (!classes.empty()) labels.texts.push_back(classes[index]);
    } else if (regress) {
      targets.push_back(take->labels[first + length - 1]);
    } else {
      labels.texts.push_back(recording.labels[static_cast<size_t>(take->labels[first])]);
    }
  }
  if (targets.size() == data.size())
    data.target = {.name = windowing.target, .cells = numbers_from(std::move(targets))};
  if (labels.texts.size() == data.size()) data.target = labels_in(labels);
  if (groups.texts.size() == data.size()) data.groups = labels_in(groups);

  std::set<std::string> lost;
  for (const Recording& recording : recordings)
    lost.insert(recording.labels.begin(), recording.labels.end());
  if (data.target)
    for (const std::string& label : data.target->texts) lost.erase(label);
  lost.erase("");
  if (!lost.empty())
    data.notes.push_back("labels that mean a missing one, or never last for a window: " +
                         list_text({lost.begin(), lost.end()}));
  if (cutter.unlabelled > 0)
    data.notes.push_back(
        fmt::format("samples left out, as they have no label: {}", cutter.unlabelled));
  if (!unused.empty())
    data.notes.push_back("recordings that hold no whole window: " + list_text(unused));
  const auto is_cut = [&](const Cut& cut) { return cut.length > cutter.window; };
  if (const auto count = std::ranges::count_if(cutter.cuts, is_cut); count > 0)
    data.notes.push_back(
        fmt::format("clips that are cut to {} samples: {}", windowing.window, count));
  return data;
}

}  // namespace ratoon
