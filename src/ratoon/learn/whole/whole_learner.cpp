#include "ratoon/learn/whole/whole_learner.h"

#include <cmath>
#include <unordered_set>

#include "ratoon/base/memory.h"
#include "ratoon/data/split.h"
#include "ratoon/language/assembler.h"
#include "ratoon/learn/start_program.h"
#include "ratoon/learn/whole/classifier_genes.h"
#include "ratoon/learn/whole/mutant_evaluator.h"
#include "ratoon/learn/whole/program_evaluator.h"
#include "ratoon/machine/liveness.h"
#include "ratoon/search/optimizer.h"

namespace ratoon {
namespace {

struct Founder {
  std::string_view name, source;
};
constexpr Founder kFounders[] = {
#include "founders.inc"
};

constexpr size_t kUsualExamplesPerClass = 10;

// Instruction edits lengthen a program as they need. Byte changes have only what it starts with.
Bytes usual_founder(Edits edits) {
  const std::string_view name = edits == Edits::kBytes ? "row_checksum" : "row_hash";
  return assemble(std::ranges::find(kFounders, name, &Founder::name)->source);
}

class WholeLearner final : public Learner {
 public:
  WholeLearner(const Task& task, const WholeOptions& options, const Bytes& start, Workers& workers)
      : task_(task),
        options_(options),
        workers_(workers),
        genes_(task.training, class_count(), Random(task.seed, "genes")),
        validate_(evaluator_on(task.validation)),
        ga_(found_population(start)) {
    crown_champion();
  }

  void step(std::optional<double> /*spent*/) override {
    ++generation_;
    const Evaluate evaluate = draw_batch();
    const auto& offspring = ga_.ask([&](const Bytes& mother, const Bytes& father,
                                        Random& random) { return breed(mother, father, random); },
                                    workers_);
    const ProgramEvaluator::Errors results = evaluate(offspring);
    count_fates(results, evaluate(ga_.members()).table);
    ga_.tell(results.table);
    crown_champion();
  }

  Score validate() override { return {champion_error_, 1 - champion_error_}; }
  Evolved candidate() const override { return ProgramModel{champion_}; }
  size_t evaluations() const override { return generation_ * offspring_count(); }
  StoppingRule stopping_rule() const override { return {.patience = 50}; }

  void transfer(State& state) override {
    state(generation_, ga_, champion_, champion_error_);
    state(fates_.dead, fates_.neutral, fates_.worse, fates_.better, fates_.skipped);
    if (state.version(2) >= 2) return;
    upgrade_bytecode(champion_);
    ga_.change_members(upgrade_bytecode);
  }

  std::vector<Member> members() const override {
    std::vector<Member> all;
    all.reserve(options_.population);
    for (size_t i = 0; i < options_.population; ++i) {
      all.push_back({ga_.members()[i], 1 - ga_.errors().mean(i)});
    }
    return all;
  }

  std::vector<Figure> figures() const override {
    double error = 0, bytes = 0;
    for (size_t i = 0; i < options_.population; ++i) {
      error += ga_.errors().mean(i);
      bytes += static_cast<double>(ga_.members()[i].size());
    }
    std::unordered_set<std::string_view> distinct;
    for (const Bytes& member : ga_.members()) distinct.insert(text_of(member));
    const auto share = [&](size_t count) { return static_cast<double>(count) / offspring_count(); };
    return {{"batch_accuracy", 1 - error / options_.population},
            {"bytes", bytes / options_.population},
            {"diversity", static_cast<double>(distinct.size()) / options_.population},
            {"dead", share(fates_.dead)},
            {"neutral", share(fates_.neutral)},
            {"worse", share(fates_.worse)},
            {"better", share(fates_.better)},
            {"skipped", share(fates_.skipped)}};
  }

 private:
  using Evaluate = std::function<ProgramEvaluator::Errors(std::span<const Bytes> programs)>;

  // Against the mother, on the same batch.
  struct Fates {
    size_t dead = 0, neutral = 0, worse = 0, better = 0;
    size_t skipped = 0;  // Not run, because another had the same live code.
  };

  size_t class_count() const { return task_.schema.classes.size(); }
  size_t offspring_count() const { return options_.breeding.pairs * options_.breeding.brood; }
  size_t batch_size() const {
    return options_.batch.value_or(kUsualExamplesPerClass * class_count());
  }

  Evaluate evaluator_on(Examples examples) const {
    if (options_.edits == Edits::kBytes) {
      return [this, evaluator = MutantEvaluator(std::move(examples), class_count())](
                 std::span<const Bytes> programs) {
        return ProgramEvaluator::Errors{evaluator.evaluate(programs, workers_), programs.size()};
      };
    }
    return [this, evaluator = ProgramEvaluator(std::move(examples), class_count())](
               std::span<const Bytes> programs) { return evaluator.evaluate(programs, workers_); };
  }

  Evaluate draw_batch() const {
    Random random(task_.seed, "batch", generation_);
    return evaluator_on(
        draw_evenly(task_.training, divide_rounding_up(batch_size(), class_count()), random));
  }

  BroodGa<Bytes> found_population(const Bytes& start) const {
    const double genomes = 2.0 * std::max(start.size(), options_.genome_limit);
    const double rows =
        sizeof(float) * std::min(batch_size() + class_count(), task_.training.size());
    require_memory(offspring_count() * (genomes + rows) +
                       options_.population * (genomes + sizeof(float) * task_.validation.size()),
                   fmt::format("a generation of {} offspring", offspring_count()));
    std::vector<Bytes> founders(options_.population, start);
    ErrorTable errors = draw_batch()(founders).table;
    if (!errors.has_survivor()) {
      throw InputError(
          "the starting program is dead: within its budget of steps it must output the magic "
          "number \"RT\" and a class");
    }
    return {std::move(founders), std::move(errors), options_.breeding, task_.seed};
  }

  Bytes breed(const Bytes& mother, const Bytes& father, Random& random) const {
    const bool by_bytes = options_.edits == Edits::kBytes;
    const auto cross = by_bytes ? cross_in_place : cross_strands;
    Bytes child = random.uniform() < options_.crossover ? cross(mother, father, random) : mother;
    for (size_t i = 0; i < options_.mutations; ++i) {
      by_bytes ? edit_byte(child, random) : genes_.mutate(child, random);
    }
    return child.size() <= std::max(options_.genome_limit, mother.size()) ? child : mother;
  }

  void count_fates(const ProgramEvaluator::Errors& offspring, const ErrorTable& members) {
    fates_ = {.skipped = offspring_count() - offspring.programs_run};
    for (size_t child = 0; child < offspring_count(); ++child) {
      const double own = offspring.table.mean(child), mothers = members.mean(ga_.mother_of(child));
      ++(std::isnan(own)  ? fates_.dead
         : own == mothers ? fates_.neutral
         : own > mothers  ? fates_.worse
                          : fates_.better);
    }
  }

  // The saved model is the best member of any generation. It has no part in selection.
  void crown_champion() {
    const ErrorTable errors = validate_(ga_.members()).table;
    for (size_t i = 0; i < errors.rows(); ++i) {
      if (!champion_.empty() && !(errors.mean(i) < champion_error_)) continue;
      champion_error_ = std::isnan(errors.mean(i)) ? 1 : errors.mean(i);
      champion_ = ga_.members()[i];
      // Byte changes cannot grow dead code back, and a run that starts from the model needs it.
      if (options_.edits != Edits::kBytes) champion_ = live_code(Program(champion_)).bytecode;
    }
  }

  const Task& task_;
  const WholeOptions options_;
  Workers& workers_;
  const ClassifierGenes genes_;
  const Evaluate validate_;
  size_t generation_ = 0;
  BroodGa<Bytes> ga_;
  Fates fates_;
  Bytes champion_;
  double champion_error_ = 1;
};

}  // namespace

void WholeOptions::declare(OptionTable& table) {
  table.add("population", population, {2, kMaxPopulation}, "Members of a generation.");
  table.add("batch", batch, {1, size_t{1} << 24},
            "Training examples that score a generation, equally many of each class. By default 10 "
            "of each.");
  breeding.declare(table);
  table.add("crossover", crossover, {0.0, 1.0},
            "The share of offspring that have strands from both parents.");
  table.add("mutations", mutations, {0, 10'000}, "Random changes to each offspring.");
  table.add("edits", edits, {"instructions", "bytes"},
            "Whether a change works on whole instructions, or gives one byte a random value. "
            "Each has its own founder and crossover.");
  table.add("genome-limit", genome_limit, {1, kMaxProgramBytes},
            "Offspring that would grow past this many bytes are copies of their mother.");
}

std::unique_ptr<Learner> make_whole_learner(const Task& task, const WholeOptions& options,
                                            const Path& start_from, Workers& workers) {
  const Bytes start = start_program(task, start_from).value_or(usual_founder(options.edits));
  return std::make_unique<WholeLearner>(task, options, start, workers);
}

}  // namespace ratoon
