#pragma once

#include "ratoon/model/program_classifier.h"
#include "ratoon/network/fitness.h"
#include "ratoon/network/input_coding.h"
#include "ratoon/network/rounding.h"

namespace ratoon {

// One network, or several of one shape that decide by majority vote.
struct NetworkClassifier {
  static constexpr std::string_view kKind = "network";

  Network network;
  InputCoding coding;
  WeightType weight_type = WeightType::kFloat;
  Buffer<float> weights;  // One member after another, already rounded.

  size_t member_count() const { return weights.size() / network.weight_count(); }

  Predictions predict(const Schema& schema, std::span<const uint8_t* const> inputs,
                      Workers& workers) const;
  // `labels` are padded, or empty if only picks are wanted. A vote has no probabilities, so its
  // losses are errors whatever the fitness. A tied vote goes to the class that got there first.
  Verdicts judge(std::span<const uint8_t* const> inputs, std::span<const int32_t> labels,
                 Fitness fitness, Workers& workers) const;

  void store(Archive& archive) const;
  static NetworkClassifier restore(const Archive& archive, const Schema& schema);
};

}  // namespace ratoon
