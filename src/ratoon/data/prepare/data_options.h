#pragma once

#include "ratoon/data/encode/learn_encoding.h"
#include "ratoon/data/resample.h"

namespace ratoon {

enum class SplitRule { kRandom, kOrder, kGroup, kRows };

// Which rows and columns of a data set are learned from, and which rows are held out.
struct DataOptions {
  size_t seed = 0;
  bool regress = false;
  ColumnOptions columns;
  std::optional<double> validation_share;
  SplitRule split = SplitRule::kRandom;
  std::string split_by;
  std::vector<std::string> classes;
  std::optional<size_t> subset;
  bool balanced = false;
  std::optional<double> reject;
  bool one_class = false;
  Augmentation augmentation;
  std::vector<bool> set_aside;      // Empty, or for each row whether the run must do without it.
  std::vector<double> row_weights;  // Empty, or for each row how many times it counts.

  DataOptions() = default;
  DataOptions(const DataOptions&) = default;
  DataOptions& operator=(const DataOptions&) = default;
  virtual ~DataOptions() = default;

  // Whether the learner can read a signal's planes.
  virtual bool wants_planes() const { return false; }
  bool wants_detector() const { return reject || one_class; }
  double false_alarm_share() const { return reject.value_or(0.01); }
  virtual std::optional<ChipRoom> chip_room() const { return std::nullopt; }

  // Begins its own groups, and leaves that of the classes open. The seed is the search's.
  void declare(OptionTable& table);
  // `columns`, with the one that names the groups dropped too. Windows have none, as the reader of
  // recordings has chosen their channels.
  ColumnOptions input_columns(const Dataset& data) const;
};

}  // namespace ratoon
