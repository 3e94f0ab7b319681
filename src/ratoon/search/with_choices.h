#pragma once

// Gives any optimizer of ordered variables the choices that have no order. Each choice is drawn
// from probabilities of its own, which move towards the better members but keep a margin, so that
// every category is still tried (after CatCMA: Hamano and others, 2024).

#include <functional>
#include <memory>

#include "ratoon/search/optimizer.h"

namespace ratoon {

class WithChoices final : public Optimizer<double> {
 public:
  using Maker = std::function<std::unique_ptr<Optimizer<double>>(Space, std::vector<double> start)>;

  // `make` makes the optimizer of the other variables.
  WithChoices(Space space, std::vector<double> start, uint64_t seed, const Maker& make);

  size_t population() const override { return inner_->population(); }
  void ask(size_t member, std::span<double> point) override;
  void draw_spare(Random& random, std::span<double> point) override;
  void adopt(size_t member, std::span<const double> point) override;
  void expect_noise() override;
  double recommend(std::span<double> point) override;
  std::string_view ending() const override { return inner_->ending(); }
  bool has_converged() const override { return inner_->has_converged(); }
  size_t descents() const override { return inner_->descents(); }

 private:
  void advance(const ScoreTable& scores, double spent) override;
  void transfer_search(State& state) override;
  void forget();
  void learn(std::span<const double> losses);
  void sample();
  size_t draw(size_t choice, Random& random) const;
  // Writes the ordered variables by `fill`, and each choice by `category`.
  void compose(std::span<double> point, const std::function<void(std::span<double>)>& fill,
               const std::function<size_t(size_t choice)>& category) const;

  const uint64_t seed_;
  const std::vector<double> start_;
  std::vector<size_t> ordered_, choices_;  // Variables.
  std::unique_ptr<Optimizer<double>> inner_;
  std::vector<std::vector<double>> probabilities_;  // For each choice.
  std::vector<size_t> drawn_;                       // For each member, a category of each choice.
};

}  // namespace ratoon
