#pragma once

#include "ratoon/base/random.h"
#include "ratoon/learn/synthesis/problem.h"

namespace ratoon::synth {

// Constants, drawn at random from the examples and from the numbers that any program may need.
class Constants {
 public:
  // The problem must outlive it.
  explicit Constants(const Problem& problem);

  // One variation takes all its constants from one example, since they may belong together.
  // Half of the time each shape of output is as likely as another, however rare it is.
  size_t draw_example(Random& random) const {
    return random.one_in(2) ? random.below(examples_.size()) : random.pick(random.pick(by_shape_));
  }

  // `role` is the letter of the argument that it is for.
  std::string_view text(char role, size_t example, Random& random) const;
  int64_t integer(char role, size_t example, Random& random) const;
  std::string_view output_text(size_t example) const;

  std::string altered(std::string_view text, char role, size_t example, Random& random) const;
  int64_t altered(int64_t integer, Random& random) const;

 private:
  // The texts on one side of an example.
  struct Side {
    std::vector<std::string_view> characters;
    std::vector<std::string_view> marks;    // Each that is no letter or digit, once.
    std::vector<std::string_view> phrases;  // One to three runs of letters, digits or marks.
    std::vector<std::string_view> wholes;
  };
  struct Example {
    Side input, output;
    std::vector<std::string_view> shared;  // Parts of the output that another one has too.
    std::vector<int64_t> numbers;
  };

  static void collect(Datum datum, Type type, Side& side, std::vector<int64_t>& numbers);
  const Side& side_for(char role, size_t example, Random& random) const;

  std::vector<Example> examples_;
  std::vector<std::vector<size_t>> by_shape_;
};

}  // namespace ratoon::synth
