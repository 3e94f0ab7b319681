#pragma once

#include "ratoon/model/program_model.h"
#include "ratoon/network/fitness.h"
#include "ratoon/network/input_coding.h"
#include "ratoon/network/rounding.h"

namespace ratoon {

// Rounded weights as they are stored. Each list runs through every layer of every member.
struct PackedWeights {
  std::vector<int8_t> multiples;
  std::vector<float> steps, biases;
};

// One network, or several of one shape that decide by majority vote.
struct NetworkModel {
  static constexpr std::string_view kKind = "network";

  Network network;
  InputCoding coding;
  WeightType weight_type = WeightType::kFloat;
  Buffer<float> weights;  // One member after another, already rounded.

  size_t member_count() const { return weights.size() / network.weight_count(); }

  // Several members' scores are their votes for each class.
  Answers answer(const Schema& schema, std::span<const uint8_t* const> inputs, Scores scores,
                 Workers& workers) const;
  // `labels` are padded. A vote has no probabilities, so its losses are errors whatever the
  // fitness.
  Verdicts judge(std::span<const uint8_t* const> inputs, std::span<const int32_t> labels,
                 Fitness fitness, Workers& workers) const;

  PackedWeights pack() const;
  // Only the weights change in a run.
  void transfer(State& state) { state(weights); }
  void store(Archive& archive) const;
  static NetworkModel restore(const Archive& archive, const Schema& schema);
};

}  // namespace ratoon
