#include "ratoon/learn/synthesis/island.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace ratoon {
namespace {

constexpr size_t kCasesPerGeneration = 16;
constexpr size_t kStalledGenerations = 200;
constexpr double kCrossedShare = 0.1, kRewrittenShare = 0.3, kRewriteRate = 0.09;
constexpr size_t kLongestBody = 256;
// Bodies up to this long are equal on the case that judges size.
constexpr size_t kFreeBytes = 48;
constexpr size_t kMostChecks = 16;
// Scoring the leader on every case is kept to about this many executions a generation.
constexpr size_t kAssessmentBudget = 1000;
constexpr size_t kSimplificationTries = 20'000, kSimplificationBudget = 2'000'000;

}  // namespace

Island::Island(const Problem& problem, const CaseGenes& genes, size_t population, uint64_t seed,
               const Pulse& pulse)
    : problem_(problem),
      genes_(genes),
      population_(population),
      random_(seed, "island"),
      evaluator_(problem, pulse) {}

void Island::run_generation() {
  draw_sample();
  if (!ga_ || generations_ - last_record_ > kStalledGenerations) {
    std::vector<Bytes> founders(population_);
    for (Bytes& body : founders) {
      for (int genes = random_.between(1, 4); genes > 0; --genes) genes_.write_gene(body, random_);
    }
    record_ = {SIZE_MAX, std::numeric_limits<double>::infinity()};
    last_record_ = generations_;
    ++starts_;
    evaluate(founders);
    examine_leaders(founders);
    ga_.emplace(std::move(founders), errors_, breeding(), random_.bits());
  } else {
    Workers this_thread(1);
    const auto& offspring = ga_->ask([&](const Bytes& mother, const Bytes& father,
                                         Random& random) { return breed(mother, father, random); },
                                     this_thread);
    evaluate(offspring);
    examine_leaders(offspring);
    ga_->tell(errors_);
  }
  ++generations_;
}

void Island::transfer(State& state) {
  state(random_, evaluator_, counterexamples_, best_, record_, generations_, last_record_, starts_);
  if (starts_ > 0)
    state(ga_ ? *ga_ : ga_.emplace(std::vector<Bytes>(), ErrorTable(), breeding(), 0));
}

Bytes Island::breed(const Bytes& mother, const Bytes& father, Random& random) const {
  Bytes child = mother;
  const double kind = random.uniform();
  if (kind < kCrossedShare) {
    child = cross_at_a_point(mother, father, random);
  } else if (kind < kCrossedShare + kRewrittenShare) {
    insert_and_delete(child, genes_, kRewriteRate, random);
  }
  while (child == mother || random.one_in(4)) edit_instruction(child, genes_, random);
  return child.size() <= kLongestBody ? child : mother;
}

void Island::draw_sample() {
  const size_t size = kCasesPerGeneration;
  if (problem_.size() <= size) {
    sample_.resize(problem_.size());
    std::iota(sample_.begin(), sample_.end(), 0);
    return;
  }
  if (counterexamples_.size() > size / 3) counterexamples_.erase(counterexamples_.begin());
  sample_ = counterexamples_;
  while (sample_.size() < size) {
    const uint32_t index = random_.below(problem_.size());
    if (std::ranges::count(sample_, index) == 0) sample_.push_back(index);
  }
}

// Each sampled case gives lexicase selection two errors, and the size gives one more.
void Island::evaluate(const std::vector<Bytes>& bodies) {
  errors_.cases = 2 * sample_.size() + 1;
  errors_.errors.resize(bodies.size() * errors_.cases);
  for (size_t member = 0; member < bodies.size(); ++member) {
    const std::span<float> row = errors_.row(member);
    row.back() = std::floor(static_cast<float>(bodies[member].size()) / kFreeBytes);
    evaluator_.load(bodies[member]);
    for (size_t i = 0; i < sample_.size(); ++i) {
      const std::optional<Miss> miss = evaluator_.attempt(sample_[i]);
      if (!miss) {
        row[0] = std::numeric_limits<float>::quiet_NaN();
        break;
      }
      row[2 * i] = miss->edits;
      row[2 * i + 1] = miss->gap;
    }
  }
}

void Island::examine_leaders(const std::vector<Bytes>& bodies) {
  std::vector<double> edits(bodies.size());
  for (size_t member = 0; member < bodies.size(); ++member) {
    for (size_t i = 0; i < sample_.size(); ++i) edits[member] += errors_.row(member)[2 * i];
  }
  const size_t leader =
      std::ranges::min_element(edits, {},
                               [](double sum) { return std::isnan(sum) ? INFINITY : sum; }) -
      edits.begin();
  if (generations_ % divide_rounding_up(problem_.size(), kAssessmentBudget) == 0)
    consider(bodies[leader]);

  for (size_t member = 0, checks = 0; member < bodies.size() && checks < kMostChecks; ++member) {
    if (edits[member] != 0 || best_.errors.failures == 0) continue;
    evaluator_.load(bodies[member]);
    size_t index = random_.below(problem_.size()), passed = 0;
    for (; passed < problem_.size() && evaluator_.attempt(index).value_or(Miss{1, 1}).edits == 0;
         ++passed) {
      index = (index + 1) % problem_.size();
    }
    if (passed == problem_.size()) return consider(bodies[member]);
    if (checks++ == 0) counterexamples_.push_back(index);
  }
}

void Island::consider(const Bytes& body) {
  const CaseErrors errors = evaluator_.assess(body);
  if (errors < best_.errors) best_ = {body, errors};
  if (errors.failures < record_.failures || errors.edits < record_.edits)
    last_record_ = generations_;
  record_ = {std::min(record_.failures, errors.failures), std::min(record_.edits, errors.edits)};
}

void simplify(Solution& solution, const Problem& problem, const CaseGenes& genes, Random& random,
              const Pulse& pulse) {
  CaseEvaluator evaluator(problem, pulse);
  for (size_t tries = 0;
       tries < kSimplificationTries && evaluator.executions() < kSimplificationBudget; ++tries) {
    Bytes body = solution.body;
    // Changes that keep the size let it drift to where more can go.
    if (random.one_in(2)) edit_instruction(body, genes, random);
    while (body.size() > solution.body.size() || body == solution.body || random.one_in(3)) {
      if (body.empty()) break;
      delete_something(body, random);
    }
    const CaseErrors errors = evaluator.assess(body, solution.errors.failures);
    if (errors <= solution.errors) solution = {std::move(body), errors};
  }
}

}  // namespace ratoon
