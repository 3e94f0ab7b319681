#include "ratoon/learn/program/program_learner.h"

#include "ratoon/learn/program/maps/map_search.h"
#include "ratoon/learn/program/rules/scorecard.h"
#include "ratoon/learn/program/rules/scorecard_search.h"
#include "ratoon/learn/program/voter_search.h"
#include "ratoon/learn/start_program.h"

namespace ratoon {
namespace {

// Searches for maps or a scorecard where they suit the data and the limits, and otherwise for short
// voters. A run that resumes goes on with the kind of strand that it has.
class ProgramLearner final : public Learner {
 public:
  ProgramLearner(const Task& task, const ProgramOptions& options, Workers& workers)
      : task_(task),
        options_(options),
        workers_(workers),
        start_(start_program(task, options.start_from)) {
    if (!options.lineages && !options.max_rules)
      take(Strands::kMaps, make_map_search(task, options, start_, workers));
    if (!search_) take(Strands::kRules, make_scorecard_search(task, options, start_, workers));
    if (!search_) take(Strands::kVoters, make_voter_search(task, options, start_, workers));
  }

  void step(std::optional<double> spent) override { search_->step(spent); }
  Score validate() override { return search_->validate(); }
  Evolved candidate() const override { return search_->candidate(); }
  std::optional<Estimate> estimate() const override { return search_->estimate(); }
  size_t evaluations() const override { return search_->evaluations(); }
  std::vector<Figure> figures() const override { return search_->figures(); }
  StoppingRule stopping_rule() const override {
    StoppingRule rule = search_->stopping_rule();
    rule.examples_per_loss = examples_per_loss_;
    return rule;
  }

  void transfer(State& state) override {
    Strands saved = state.version(2) >= 2 ? strands_ : Strands::kVoters;
    if (state.version(2) >= 2) state(saved);
    if (saved != strands_) {
      State::require(saved == Strands::kVoters);
      take(saved, make_voter_search(task_, options_, start_, workers_));
    }
    state(*search_);
  }

 private:
  enum class Strands : uint8_t { kVoters, kMaps, kRules };

  void take(Strands strands, std::unique_ptr<Learner> search) {
    strands_ = strands;
    search_ = std::move(search);
  }

  const Task& task_;
  const ProgramOptions options_;
  Workers& workers_;
  const std::optional<Bytes> start_;
  const double examples_per_loss_ = examples_per_loss(task_);
  std::unique_ptr<Learner> search_;
  Strands strands_ = Strands::kVoters;
};

}  // namespace

void ProgramOptions::declare(OptionTable& table) {
  table.add(
      "size-price", size_price, {0.0, 1e6},
      "Scales what each instruction must earn to stay. Higher gives a smaller, faster program.");
  table.add("max-bytes", max_bytes, {1, kMaxProgramBytes},
            "The bytecode never has more bytes than this. Up to 500, a table gets a scorecard.");
  table.add("max-steps", max_steps, {1, size_t{1} << 40},
            "A prediction never takes more steps of the machine than this.");
  table.add("max-rules", max_rules, {1, Scorecard::kMaxRules},
            "Evolve a scorecard of at most this many plain rules, each of which gives points.");
  table.add("lineages", lineages, {1, 16},
            "Programs of short voters that evolve apart and are added up: 1, 2, 4, 8 or 16. By "
            "default up to 4 for a table. A signal or a photo then gets no planes or maps.");
}

std::unique_ptr<Learner> make_program_learner(const Task& task, const ProgramOptions& options,
                                              Workers& workers) {
  return std::make_unique<ProgramLearner>(task, options, workers);
}

}  // namespace ratoon
