#include "ratoon/run/sweep_plan.h"

#include <cmath>

#include "ratoon/run/recipe.h"
#include "ratoon/run/toml_options.h"

namespace ratoon {
namespace {

constexpr size_t kMaxRuns = 1'000'000;

class Planner {
 public:
  Planner(const Path& path, const Path& data) : path_(path) {
    plan_.data = data;
    files_.declare(table_);
    options_.declare(table_);
  }

  SweepPlan plan(const toml::table& file) {
    for (const auto& [key, value] : file) at_key(path_, key, [&] { read_entry(key.str(), value); });
    if (plan_.data.empty())
      throw InputError("{}: name the data, with `data = \"PATH\"` or with --data", path_.string());
    std::vector<Settings> samples(ranges_ != nullptr ? sample_count_ : 1);
    for (size_t i = 0; i < samples.size() && ranges_ != nullptr; ++i) {
      Random random(0, "sweep", i);
      for (const auto& [key, range] : *ranges_) {
        at_key(path_, key, [&] { samples[i].push_back(draw(key.str(), range, random)); });
      }
    }
    naming_faults(path_, [&] { multiply(samples); });
    if (cells_.size() * plan_.replicates > kMaxRuns)
      throw InputError("{}: over {} runs, the limit", path_.string(), kMaxRuns);
    plan_.cells = std::move(cells_);
    return std::move(plan_);
  }

 private:
  // Checks the value, so that a slip stops the sweep before it starts.
  Settings::value_type setting(std::string_view key, const toml::node& value) const {
    if (value.value<std::string>() == "DATA") return {option_name(key), "DATA"};
    return {option_name(key), set_from_toml(key, value, path_, table_)};
  }

  static const toml::table& table_in(const toml::node& value) {
    if (!value.is_table()) throw InputError("this must be a table of options");
    return *value.as_table();
  }

  static const toml::array& list_in(const toml::node& value) {
    if (!value.is_array() || value.as_array()->empty())
      throw InputError("this must be a list of one or more values");
    return *value.as_array();
  }

  static size_t count_in(const toml::node& value) {
    const int64_t count = value.value_or(int64_t{0});
    if (count < 1 || std::cmp_greater(count, kMaxRuns))
      throw InputError("this must be a whole number from 1 to {}", kMaxRuns);
    return count;
  }

  Settings settings_in(const toml::node& value) const {
    Settings settings;
    for (const auto& [key, item] : table_in(value)) {
      at_key(path_, key, [&] { settings.push_back(setting(key.str(), item)); });
    }
    return settings;
  }

  void multiply(const std::vector<Settings>& choices) {
    if (cells_.size() * choices.size() > kMaxRuns)
      throw InputError("over {} runs, the limit", kMaxRuns);
    std::vector<Settings> product;
    for (const Settings& cell : cells_) {
      for (const Settings& choice : choices)
        std::ranges::copy(choice, std::back_inserter(product.emplace_back(cell)));
    }
    cells_ = std::move(product);
  }

  void read_grid(const toml::table& grid) {
    for (const auto& [key, values] : grid) {
      at_key(path_, key, [&] {
        std::vector<Settings> choices;
        for (const toml::node& value : list_in(values))
          choices.push_back({setting(key.str(), value)});
        multiply(choices);
      });
    }
  }

  void read_entry(std::string_view key, const toml::node& value) {
    const std::string text = value.value_or("");
    if (key == "title") {
      plan_.title = text;
    } else if (key == "data") {
      if (plan_.data.empty()) plan_.data = path_.parent_path() / text;
    } else if (key == "recipe") {
      plan_.recipe = Path(text).has_extension() ? path_.parent_path() / text : Path(text);
      apply_recipe(plan_.recipe, table_);
    } else if (key == "replicates" || key == "samples") {
      (key == "samples" ? sample_count_ : plan_.replicates) = count_in(value);
    } else if (key == "grid") {
      read_grid(table_in(value));
    } else if (key == "random") {
      ranges_ = &table_in(value);
    } else if (key == "cases") {
      std::vector<Settings> cases;
      for (const toml::node& entry : list_in(value)) cases.push_back(settings_in(entry));
      multiply(cases);
    } else {
      plan_.fixed.push_back(setting(key, value));
    }
  }

  Settings::value_type draw(std::string_view key, const toml::node& range, Random& random) const {
    if (range.is_array()) return setting(key, random.pick(list_in(range)));
    const toml::table& ends = table_in(range);
    const double low = ends["low"].value_or(double{NAN}), high = ends["high"].value_or(double{NAN});
    const bool is_log = ends["log"].value_or(false),
               is_whole = table_.find(option_name(key)).placeholder.starts_with('N');
    if (!(low <= high) || (is_log && low <= 0))
      throw InputError("a range is {{low = X, high = Y}}, with log = true only above 0");
    const double top = high + is_whole, share = random.uniform();
    const double value = is_log ? low * std::pow(top / low, share) : std::lerp(low, top, share);
    return setting(key, toml::value(is_whole ? fmt::format("{:.0f}", std::floor(value))
                                             : fmt::format("{:.4g}", value)));
  }

  const Path& path_;
  SweepPlan plan_;
  TrainingFiles files_;
  TrainOptions options_;
  OptionTable table_;
  std::vector<Settings> cells_{{}};
  const toml::table* ranges_ = nullptr;
  size_t sample_count_ = 20;
};

}  // namespace

void SweepPlan::configure(const Settings& cell, TrainingFiles& files, TrainOptions& options) const {
  OptionTable table;
  files.declare(table);
  options.declare(table);
  files.data = data;
  if (!recipe.empty()) apply_recipe(recipe, table);
  for (const Settings* settings : {&fixed, &cell}) {
    for (const auto& [name, text] : *settings)
      table.set(name, text == "DATA" ? data.string() : text);
  }
  table.check_conditions();
}

SweepPlan read_sweep(const Path& path, const Path& data) {
  return Planner(path, data).plan(parse_toml(text_of(read_file(path, kMaxTomlBytes)), path));
}

}  // namespace ratoon
