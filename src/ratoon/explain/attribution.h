#pragma once

// The two questions that every explanation puts to a model: how its scores divide among the
// features, and how they change when some inputs do. All scores are in points.

#include "ratoon/explain/features.h"
#include "ratoon/explain/terms.h"

namespace ratoon::explain {

// What is worked out once about a model.
struct Subject {
  const Model& model;
  const Features features{model};
  const std::vector<InputGroup> groups = input_groups(features);
  const std::optional<Terms> terms = Terms::of(model);
  // Medians and the commonest categories, or for a program on bytes 0.
  const Bytes typical_row = find_typical_row(model);

  size_t outputs() const { return model.schema.outputs(); }
  static Bytes find_typical_row(const Model& model);
};

// A row of points for each row. A program that never looks at its tallies gets them for its answer.
Answers points_of(const Model& model, Rows rows, Workers& workers);

// A change to every row: some of a group's bytes get given values, or else all of them a donor's.
struct Trial {
  size_t group;
  std::vector<std::pair<uint32_t, uint8_t>> settings{};

  // Calls set(byte, value) for each that is given, or else take(byte).
  template <class Set, class Take>
  void apply(const Subject& subject, Set set, Take take) const {
    for (const auto& [byte, value] : settings) set(byte, value);
    if (settings.empty()) std::ranges::for_each(subject.groups[group].bytes, take);
  }
  // On a block of lanes.
  void apply(const Subject& subject, const uint8_t* donors, uint8_t* block) const;
};

// By itself it answers for any model, by running all of it once for each feature or trial. Those
// that derive from it know a model's structure, and are far quicker.
class Attribution {
 public:
  // Gets the shares of `count` rows from `first` on: for each feature and then each output, a row
  // at steps of `stride`. It is called from any thread.
  using Receiver =
      std::function<void(size_t first, size_t count, const float* shares, size_t stride)>;

  explicit Attribution(const Subject& subject) : subject_(subject) {}
  virtual ~Attribution() = default;

  // The points that no feature has a share in.
  virtual std::vector<float> base(Workers& workers) const;
  virtual void share(Rows rows, Workers& workers, const Receiver& receive) const;
  // For each trial, then each output, then each row.
  virtual std::vector<float> changes(Rows rows, Rows donors, std::span<const Trial> trials,
                                     Workers& workers) const;
  // Whether a trial runs only the part of the model that reads its group.
  virtual bool is_local() const { return false; }

 protected:
  const Subject& subject_;
};

// The subject must outlive these.
std::unique_ptr<Attribution> make_attribution(const Subject& subject);
std::unique_ptr<Attribution> voter_attribution(const Subject& subject);
std::unique_ptr<Attribution> network_attribution(const Subject& subject);

// Shares each reading of a picture or a signal among the places where it was pooled.
void share_pooled(const Subject& subject, Rows rows, Workers& workers,
                  const Attribution::Receiver& receive);

}  // namespace ratoon::explain
