#pragma once

// Small networks, trained from recipes whose lines are joined by semicolons.

#include "ratoon/run/recipe.h"
#include "ratoon/run/train.h"
#include "support/support.h"

namespace ratoon {

inline TrainOptions options_from(const std::string& recipe) {
  TrainOptions options;
  OptionTable table;
  options.declare(table);
  apply_recipe_text("kind = 'network'\nhidden = 9\nbatch = 70\n", "test.toml", table);
  std::string lines = recipe;
  std::ranges::replace(lines, ';', '\n');
  apply_recipe_text(lines, "test.toml", table);
  table.check_conditions();
  return options;
}

inline Trained train_on(const Dataset& data, const TrainOptions& options, size_t threads = 1) {
  Workers workers(threads);
  return train(make_task(data, nullptr, options, workers), options, workers,
               {[](const Progress&, const Learner&) { return true; }});
}

inline Trained train_on(const Dataset& data, const std::string& recipe, size_t threads = 1) {
  return train_on(data, options_from(recipe), threads);
}

inline const NetworkModel& network_of(const Model& model) {
  return std::get<NetworkModel>(model.evolved);
}

inline const Dataset& patterns() {
  static const Dataset data = pattern_images(300, 5, 4, 1);
  return data;
}

}  // namespace ratoon
