#include "ratoon/search/with_choices.h"

#include <algorithm>
#include <numeric>

#include "ratoon/search/selection.h"

namespace ratoon {
namespace {

// The share of members that try some other category once the choices have settled. They are mostly
// among the worse half, which moves nothing.
constexpr double kStrayShare = 0.2;
// The probabilities move by this share in a generation, if there is one choice of two categories.
constexpr double kChoiceRate = 0.2;

}  // namespace

WithChoices::WithChoices(Space space, std::vector<double> start, uint64_t seed, const Maker& make)
    : Optimizer(std::move(space)), seed_(seed), start_(std::move(start)) {
  std::vector<double> inner_start;
  for (size_t i = 0; i < start_.size(); ++i) {
    (this->space().is_choice(i) ? choices_ : ordered_).push_back(i);
    if (!this->space().is_choice(i)) inner_start.push_back(start_[i]);
  }
  // With choices alone, a variable that is fixed stands in.
  inner_ = ordered_.empty() ? make(Space(1, {0}, {0}), {0})
                            : make(this->space().part(ordered_), std::move(inner_start));
  forget();
  sample();
}

void WithChoices::forget() {
  probabilities_.clear();
  for (const size_t variable : choices_) {
    const double count = space().upper(variable) + 1;
    probabilities_.emplace_back(static_cast<size_t>(count), 1 / count);
  }
}

size_t WithChoices::draw(size_t choice, Random& random) const {
  const std::vector<double>& own = probabilities_[choice];
  size_t category = 0;
  for (double left = random.uniform(); category + 1 < own.size(); ++category) {
    left -= own[category];
    if (left < 0) break;
  }
  return category;
}

void WithChoices::sample() {
  Random random(seed_, "choices", generation());
  drawn_.resize(population() * choices_.size());
  for (size_t i = 0; i < drawn_.size(); ++i) {
    const bool is_start = generation() == 0 && i < choices_.size();
    drawn_[i] = is_start ? start_[choices_[i]] : draw(i % choices_.size(), random);
  }
}

void WithChoices::compose(std::span<double> point,
                          const std::function<void(std::span<double>)>& fill,
                          const std::function<size_t(size_t)>& category) const {
  std::vector<double> part(inner_->space().dimensions());
  fill(part);
  for (size_t i = 0; i < ordered_.size(); ++i) point[ordered_[i]] = part[i];
  for (size_t i = 0; i < choices_.size(); ++i) point[choices_[i]] = category(i);
}

void WithChoices::ask(size_t member, std::span<double> point) {
  compose(
      point, [&](std::span<double> part) { inner_->ask(member, part); },
      [&](size_t choice) { return drawn_[member * choices_.size() + choice]; });
}

void WithChoices::draw_spare(Random& random, std::span<double> point) {
  compose(
      point, [&](std::span<double> part) { inner_->draw_spare(random, part); },
      [&](size_t choice) { return draw(choice, random); });
}

double WithChoices::recommend(std::span<double> point) {
  compose(
      point, [&](std::span<double> part) { inner_->recommend(part); },
      [&](size_t choice) -> size_t {
        return std::ranges::max_element(probabilities_[choice]) - probabilities_[choice].begin();
      });
  return NAN;
}

void WithChoices::adopt(size_t member, std::span<const double> point) {
  std::vector<double> part(inner_->space().dimensions());
  for (size_t i = 0; i < ordered_.size(); ++i) part[i] = point[ordered_[i]];
  inner_->adopt(member, part);
  for (size_t i = 0; i < choices_.size(); ++i) {
    drawn_[member * choices_.size() + i] = point[choices_[i]];
  }
}

void WithChoices::expect_noise() {
  Optimizer::expect_noise();
  inner_->expect_noise();
}

void WithChoices::learn(std::span<const double> losses) {
  // The better half pulls, in proportion to its ranks. Equal losses pull alike, or not at all.
  std::vector<double> pulls = centred_ranks(losses);
  for (double& pull : pulls) pull = std::max(0.0, -pull);
  const double total = std::accumulate(pulls.begin(), pulls.end(), 0.0);
  if (total == 0) return;
  size_t freedom = 0;
  for (const std::vector<double>& own : probabilities_) freedom += own.size() - 1;
  const double rate = kChoiceRate / std::sqrt(std::max<size_t>(freedom, 1));
  for (size_t choice = 0; choice < choices_.size(); ++choice) {
    std::vector<double>& own = probabilities_[choice];
    if (own.size() == 1) continue;
    for (double& probability : own) probability *= 1 - rate;
    for (size_t member = 0; member < pulls.size(); ++member) {
      own[drawn_[member * choices_.size() + choice]] += rate * pulls[member] / total;
    }
    const double margin = kStrayShare / (choices_.size() * (own.size() - 1));
    double above = 0;
    for (double& probability : own) above += probability = std::max(0.0, probability - margin);
    for (double& probability : own) {
      probability = margin + probability * (1 - margin * own.size()) / above;
    }
  }
}

void WithChoices::advance(const ScoreTable& scores, double spent) {
  ScoreTable ranked = scores;
  ranked.merits = losses_of(scores);
  const size_t former_descents = descents();
  inner_->tell(ranked, spent);
  descents() == former_descents ? learn(ranked.merits) : forget();
  sample();
}

void WithChoices::transfer_search(State& state) {
  state(*inner_);
  for (std::vector<double>& own : probabilities_) state.same_size(own);
  sample();
}

}  // namespace ratoon
