// Where examples are few, a great many maps are drawn at random and only their weights evolve:
// selecting among them would fit the noise. Where examples are many, or size is limited, each new
// map must also beat other candidates, and those that the scores lean on least die.

#include "ratoon/learn/program/maps/map_search.h"

#include <numeric>
#include <set>

#include "ratoon/learn/program/cached_scores.h"
#include "ratoon/learn/program/genome.h"
#include "ratoon/learn/program/maps/map_capacity.h"
#include "ratoon/learn/program/maps/map_ensemble.h"
#include "ratoon/learn/program/maps/map_variation.h"
#include "ratoon/learn/program/maps/pilot.h"
#include "ratoon/learn/program/maps/plane_choice.h"
#include "ratoon/learn/program/maps/tuning.h"

namespace ratoon {
namespace {

// Fewer would not repay the making of the planes.
constexpr size_t kFewestBirths = 16;
// With limits, this many generations fill the program, so that later maps suit the earlier.
constexpr size_t kFillingGenerations = 8;

class MapSearch final : public Learner {
 public:
  MapSearch(const Task& task, const ProgramOptions& options, PlaneStack stack,
            std::unique_ptr<const ChipBudget> chip, Workers& workers)
      : task_(task),
        workers_(workers),
        stack_(std::move(stack)),
        chip_(std::move(chip)),
        is_tight_(options.is_tight()),
        is_small_(task.training.size() <= map_tuning::kFewExamples),
        maker_(stack_.strands, task.schema.width()),
        runner_(maker_, workers),
        variation_(stack_, maker_, task.training),
        capacity_(task, options, stack_, chip_.get(), selects()),
        folds_(task, is_small_),
        validated_(folds_.examples.at(folds_.validated)),
        ensemble_(task.schema, folds_, variation_.cells(),
                  selects() && !task.schema.is_regression(), workers) {
    Random random(task.seed, "usual map");
    for (size_t i = 0; i < map_tuning::kFewestMaps; ++i) {
      const Sensor map = variation_.new_map(random);
      usual_cost_.add(capacity_.cost_of(map));
      usual_steps_ += static_cast<double>(map.cells() * map.passes() * (map.length + 1)) /
                      map_tuning::kFewestMaps;
    }
  }

  bool has_room() const {
    return !is_tight_ ||
           capacity_.admits(usual_cost_, std::min(map_tuning::kFewestMaps, capacity_.most_maps()));
  }

  void adopt(const MapProgram& program) {
    std::vector<Sensor> maps;
    maps.reserve(program.maps.size());
    for (const WeightedMap& weighted : program.maps) maps.push_back(weighted.map);
    admit(maps);
    if (is_tight_ &&
        !capacity_.admits(cost_of_living(), std::min(maps.size(), capacity_.most_maps())))
      throw InputError("its maps may take more than the limits allow");
    ensemble_.take_weights(program);
  }

  void step(std::optional<double> /*spent*/) override {
    Random random(task_.seed, "maps", generation_);
    const size_t before = ensemble_.size();
    if (selects() && is_full_) remove_weakest();
    died_ = before - ensemble_.size();
    give_births(random);
    born_ = ensemble_.size() + died_ - before;

    const double work = static_cast<double>(ensemble_.size() * variation_.cells()) *
                        folds_.examples.size() * ensemble_.score_count();
    const auto sweeps =
        static_cast<size_t>(std::clamp<double>(map_tuning::kSweepWork / std::max(work, 1.0),
                                               map_tuning::kSweeps.low, map_tuning::kSweeps.high));
    for (size_t i = 0; i < sweeps; ++i) mutants_ += ensemble_.climb(random);
    steps_ += sweeps * work + usual_steps_ * born_ * folds_.examples.size();
    sweeps_since_birth_ = (born_ > 0 ? 0 : sweeps_since_birth_) + sweeps;
    ++generation_;
  }

  Score validate() override {
    return score_totals(ensemble_.validation_totals(), ensemble_.goal_tally(), validated_,
                        task_.schema, workers_);
  }

  Evolved candidate() const override {
    Genome genome(task_.schema, is_tight_);
    std::tie(genome.kept_strands, genome.biases) = ensemble_.write(stack_);
    return ProgramModel{genome.program()};
  }

  std::optional<Estimate> estimate() const override {
    if (!folds_.learns_from_all) return std::nullopt;
    Estimate estimate{validated_.labels, validated_.targets, {}};
    for (const int32_t total : ensemble_.validation_totals())
      estimate.scores.push_back(static_cast<float>(total) / kTallyPerScore);
    return estimate;
  }
  StoppingRule stopping_rule() const override {
    if (selects())
      return {.patience = map_tuning::kPatience, .work = map_tuning::kStepWork * steps_};
    // So few examples cannot tell generations apart, and unselected maps hardly overfit with time.
    return {.patience = map_tuning::kSettlingSweeps,
            .prefers_latest = validated_.size() < 2 * map_tuning::kEnoughValidated,
            .has_settled = sweeps_since_birth_ >= map_tuning::kSettlingSweeps};
  }
  size_t evaluations() const override { return mutants_; }

  std::vector<Figure> figures() const override {
    return {{"maps", static_cast<double>(ensemble_.size())},
            {"maps_born", static_cast<double>(born_)},
            {"maps_died", static_cast<double>(died_)}};
  }

  // Readings follow from the maps, so they are read again instead of being stored.
  void transfer(State& state) override {
    std::vector<Bytes> strands(ensemble_.size());
    for (size_t i = 0; i < strands.size(); ++i) strands[i] = encode_map(ensemble_.map(i));
    Bytes planes = stack_.strands;
    state(planes, strands);
    State::require(planes == stack_.strands);
    if (state.is_loading()) {
      std::vector<size_t> adopted(ensemble_.size());
      std::iota(adopted.begin(), adopted.end(), 0);
      ensemble_.remove(adopted);
      std::vector<Sensor> maps;
      maps.reserve(strands.size());
      for (const Bytes& strand : strands)
        maps.push_back(decode_map(strand, stack_, variation_.cells()));
      admit(maps);
    }
    state(ensemble_, birthdays_, generation_, mutants_, sweeps_since_birth_, born_, died_,
          is_full_);
    if (state.version(2) >= 2) state(steps_);
    State::require(birthdays_.size() == ensemble_.size());
  }

 private:
  bool selects() const { return is_tight_ || !is_small_; }

  MapCapacity::Cost cost_of_living() const {
    MapCapacity::Cost total;
    for (size_t i = 0; i < ensemble_.size(); ++i) total.add(capacity_.cost_of(ensemble_.map(i)));
    return total;
  }

  double per_share_of_limits(int64_t worth, const Sensor& map) const {
    return static_cast<double>(worth) / capacity_.share_of_limits(capacity_.cost_of(map));
  }

  void admit(std::span<const Sensor> maps) {
    ensemble_.add(runner_.read(maps, folds_.examples.inputs));
    birthdays_.resize(ensemble_.size(), generation_);
  }

  void remove_weakest() {
    std::vector<std::pair<double, size_t>> grown;
    for (size_t i = 0; i < ensemble_.size(); ++i) {
      if (birthdays_[i] + map_tuning::kYouth <= generation_)
        grown.emplace_back(per_share_of_limits(ensemble_.importance(i), ensemble_.map(i)), i);
    }
    std::ranges::sort(grown);
    const double share = is_tight_ ? map_tuning::kTightDeathShare : map_tuning::kDeathShare;
    grown.resize(std::min(
        {grown.size(), affordable_births(), 1 + static_cast<size_t>(share * ensemble_.size())}));
    std::vector<size_t> numbers;
    for (const auto& [worth, number] : grown) {
      numbers.push_back(number);
      birthdays_[number] = SIZE_MAX;
    }
    std::erase(birthdays_, SIZE_MAX);
    ensemble_.remove(std::move(numbers));
  }

  size_t affordable_births() const {
    const double steps = usual_steps_ * KeptReadings::padded(folds_.examples.size());
    return std::max(kFewestBirths, static_cast<size_t>(map_tuning::kBirthSteps / steps));
  }

  void give_births(Random& random) {
    const size_t places = capacity_.most_maps() - std::min(ensemble_.size(), capacity_.most_maps());
    size_t count = std::min(places, affordable_births());
    if (is_tight_) {
      const double fitting = map_tuning::kFewestMaps / capacity_.share_of_limits(usual_cost_);
      count = std::min({count, 1 + static_cast<size_t>(fitting / kFillingGenerations),
                        1 + capacity_.most_maps() / kFillingGenerations});
    }
    const size_t per_birth = is_tight_   ? map_tuning::kTightCandidates
                             : selects() ? map_tuning::kCandidates
                                         : 1;
    std::vector<Sensor> maps = draw_candidates(count * per_birth, random.bits());
    for (size_t examples = map_tuning::kRaceExamples; maps.size() > count;
         examples *= map_tuning::kRaceFactor) {
      const bool is_last = examples >= task_.training.size();
      race(maps, is_last ? count : std::max(count, maps.size() / map_tuning::kRaceFactor), examples,
           random);
    }
    MapCapacity::Cost total = cost_of_living();
    size_t living = ensemble_.size();
    std::erase_if(maps, [&](const Sensor& map) {
      MapCapacity::Cost with = total;
      with.add(capacity_.cost_of(map));
      if (!capacity_.admits(with, living + 1)) return true;
      total = std::move(with);
      ++living;
      return false;
    });
    is_full_ = count == places || maps.size() < count;
    admit(maps);
  }

  std::vector<Sensor> draw_candidates(size_t count, uint64_t key) {
    std::vector<Sensor> maps(count);
    workers_.for_each(count, [&](size_t i, size_t /*worker*/) {
      Random random(key, "candidate", i);
      if (!selects() || ensemble_.size() == 0 || random.uniform() >= map_tuning::kMutantShare) {
        maps[i] = variation_.new_map(random);
        return;
      }
      // A tournament of two picks the parent.
      const size_t first = random.below(ensemble_.size()), second = random.below(ensemble_.size());
      const size_t parent =
          ensemble_.importance(first) >= ensemble_.importance(second) ? first : second;
      maps[i] = variation_.mutant_of(ensemble_.map(parent), random);
    });
    return maps;
  }

  // Keeps the `winners` on which weights gain most, over a stretch of the examples, best first.
  void race(std::vector<Sensor>& maps, size_t winners, size_t examples, Random& random) {
    const std::span<const uint8_t* const> all = folds_.examples.inputs;
    const bool takes_all = examples >= task_.training.size();
    const size_t first =
        takes_all ? 0 : random.below((task_.training.size() - examples) / kRowUnit + 1) * kRowUnit;
    const auto batch = takes_all ? all : all.subspan(first, examples);
    const std::vector<KeptReadings> kept = runner_.read(maps, batch);
    const uint64_t key = random.bits();
    std::vector<std::pair<double, size_t>> ranked(maps.size());
    workers_.for_each(maps.size(), [&](size_t i, size_t /*worker*/) {
      Random stream(key, "race", i);
      ranked[i] = {
          -per_share_of_limits(ensemble_.gain_of(kept[i], first, batch.size(), stream), maps[i]),
          i};
    });
    mutants_ += maps.size();
    steps_ += usual_steps_ * maps.size() * batch.size();
    std::ranges::sort(ranked);
    maps.resize(winners);
    for (size_t i = 0; i < winners; ++i) maps[i] = kept[ranked[i].second].map();
  }

  const Task& task_;
  Workers& workers_;
  const PlaneStack stack_;
  const std::unique_ptr<const ChipBudget> chip_;
  const bool is_tight_, is_small_;
  const PlaneMaker maker_;
  MapRunner runner_;
  const MapVariation variation_;
  const MapCapacity capacity_;
  const Folds folds_;
  const Examples validated_;
  MapEnsemble ensemble_;
  MapCapacity::Cost usual_cost_;  // Of map_tuning::kFewestMaps random maps.
  double usual_steps_ = 0;        // Of one.
  double steps_ = 0;              // Of all maps and sweeps so far.
  std::vector<size_t> birthdays_;
  size_t generation_ = 0, mutants_ = 0, sweeps_since_birth_ = 0, born_ = 0, died_ = 0;
  bool is_full_ = false;
};

std::vector<int> planes_read(const MapProgram& program, const PlaneStack& stack) {
  std::set<int> planes;
  for (const WeightedMap& weighted : program.maps) {
    for (const Instruction& in : weighted.map.body()) {
      if (in.source == Source::kCell) planes.insert((weighted.map.start + in.a) / stack.area());
    }
  }
  return {planes.begin(), planes.end()};
}

}  // namespace

std::unique_ptr<Learner> make_map_search(const Task& task, const ProgramOptions& options,
                                         const std::optional<Bytes>& start, Workers& workers) {
  std::optional<PlaneStack> stack = find_planes(task);
  if (!stack || (!start && hangs_on_samples(task, *stack, workers))) return nullptr;
  std::optional<MapProgram> program;
  if (start) {
    program = read_maps(*start, *stack, map_cells(*stack), task.schema);
    if (!program) return nullptr;
    stack->strands = program->plane_strands;
  }
  std::unique_ptr<const ChipBudget> chip;
  if (options.chip.chip != nullptr)
    chip = std::make_unique<ChipBudget>(task, options.chip, stack->strands);
  stack->may_skip = options.max_steps || (chip && chip->limits.instructions != kNoLimit);
  if (chip && task.schema.encoding.planes) {
    stack->usable =
        program ? planes_read(*program, *stack) : choose_planes(task, *stack, *chip, workers);
    if (stack->usable.empty()) return nullptr;
  }
  auto search =
      std::make_unique<MapSearch>(task, options, std::move(*stack), std::move(chip), workers);
  if (program) naming_faults("start-from", [&] { search->adopt(*program); });
  if (!program && !search->has_room()) return nullptr;
  return search;
}

}  // namespace ratoon
