#pragma once

#include "ratoon/data/read/load.h"
#include "ratoon/run/train.h"

namespace ratoon {

// How to read labelled data from files.
struct LabelledSource {
  Path labels;
  std::string target;
  ReadOptions reading;
  std::function<Dataset(const DataFiles&, const ReadOptions&, Workers&)> loader = load_data;

  void declare(OptionTable& table);
  // Test or validation data for a model, with its target.
  Dataset load_for(const Schema& schema, const DataFiles& files, Workers& workers) const;
};

// Everything that a training run reads.
struct TrainingData {
  Task task;
  std::optional<MatchedExamples> test;
  Examples member_test;
};

struct TrainingFiles : LabelledSource {
  Path data, validation, validation_labels, test, test_labels;

  // All but `data`.
  void declare(OptionTable& table);
  // The files that are read, as far as they have names of their own.
  std::vector<Path> paths() const;
  TrainingData load(const TrainOptions& options, Workers& workers) const;
};

}  // namespace ratoon
