#include "ratoon/run/sweep_summary.h"

#include <cmath>
#include <numeric>
#include <set>

#include "ratoon/data/read/csv.h"
#include "ratoon/run/sweep.h"

namespace ratoon {
namespace {

using Json = nlohmann::ordered_json;

bool header_has(ByteView opening, std::string_view columns) {
  const std::string_view text = text_of(opening);
  return text.find(columns) < text.find('\n');
}

constexpr const char *kResultsFile = "results.csv", *kRankingFile = "summary.csv";
constexpr OutputKind kResultsOutput{
    "a sweep's results", [](ByteView opening) { return header_has(opening, "seed,model,"); }};
constexpr OutputKind kRankingOutput{
    "a sweep's summary", [](ByteView opening) { return header_has(opening, ",runs,failed"); }};
constexpr OutputKind kSweepOutput{"a sweep's record", [](ByteView opening) {
                                    const std::string_view text = text_of(opening);
                                    return text.starts_with("{\n \"title\": ") &&
                                           text.find("\n \"cells\": [") < text.size();
                                  }};

// The 97.5th percentile. Past the table, the expansion of Abramowitz and Stegun 26.7.5.
double students_t(size_t freedom) {
  constexpr double kFirst[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306};
  const auto n = static_cast<double>(freedom);
  return freedom <= std::size(kFirst)
             ? kFirst[freedom - 1]
             : 1.959964 + 2.37227 / n + 2.8225 / (n * n) + 2.5558 / (n * n * n);
}

// Where none are held out, the training examples stand in.
Json figures_of(const SweepRun& run) {
  Json figures = Json::object();
  if (!run.failure.empty()) return figures;
  figures["validation"] =
      run.summary.at(run.summary.contains("validation") ? "validation" : "training")
          .value(run.metric, Json());
  if (run.summary.contains("test")) figures["test"] = run.summary["test"].value(run.metric, Json());
  for (const char* key : {"seconds", "generations"}) figures[key] = run.summary.at(key);
  figures.update(run.summary.value("figures", Json::object()));
  return figures;
}

// Objects as CSV, with a column for each key that any has.
void write_csv(const Path& path, const OutputKind& kind, const std::vector<Json>& rows) {
  Json columns = Json::object();
  for (const Json& row : rows) columns.update(row);
  std::string text;
  for (const auto& column : columns.items()) text += csv_cell(column.key()) + ',';
  text.back() = '\n';
  for (const Json& row : rows) {
    for (const auto& column : columns.items()) {
      const Json value = row.value(column.key(), Json());
      const std::string cell =
          value.is_string() ? csv_cell(value.get<std::string>()) : value.dump();
      text += (cell == "null" ? "" : cell) + ',';
    }
    text.back() = '\n';
  }
  write_output(path, kind, bytes_of(text));
}

Json settings_json(const Settings& cell, Json json = Json::object()) {
  for (const auto& [name, text] : cell) json[name] = text;
  return json;
}

Json cell_json(const Settings& cell, const std::vector<const SweepRun*>& runs) {
  Json json = {{"name", cell_text(cell)},
               {"settings", settings_json(cell)},
               {"models", Json::array()},
               {"failures", Json::array()},
               {"figures", Json::object()}};
  Json samples = Json::object();
  for (const SweepRun* run : runs) {
    json[run->failure.empty() ? "models" : "failures"].push_back(
        run->failure.empty() ? run->model.string() : run->failure);
    const Json figures = figures_of(*run);
    for (const auto& [name, value] : figures.items()) {
      if (value.is_number() && std::isfinite(value.get<double>())) samples[name].push_back(value);
    }
  }
  for (const auto& [name, values] : samples.items())
    json["figures"][name] = mean_and_margin(values.get<std::vector<double>>());
  return json;
}

}  // namespace

std::string cell_text(const Settings& cell) {
  std::string text;
  for (const auto& [name, value] : cell)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  return text.empty() ? "as given" : text;
}

std::pair<double, double> mean_and_margin(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  return {std::accumulate(values.begin(), values.end(), 0.0) / count,
          count > 1 ? students_t(values.size() - 1) * std::sqrt(variance_of(values) / (count - 1))
                    : NAN};
}

void check_sweep_outputs(const SweepPlan& plan, const Path& folder) {
  std::set<Path> distinct;
  for (const Settings& cell : plan.cells) try {
      TrainingFiles files;
      TrainOptions options;
      plan.configure(cell, files, options);
      for (const Path& path : files.paths()) distinct.insert(path);
    } catch (const InputError&) {
      continue;  // Its runs will fail, and say why.
    }
  const std::vector<Path> inputs(distinct.begin(), distinct.end());
  check_output(folder / kResultsFile, kResultsOutput, inputs);
  check_output(folder / kRankingFile, kRankingOutput, inputs);
  check_output(folder / kSweepFile, kSweepOutput, inputs);
}

Json summarise_sweep(const SweepPlan& plan, std::span<const SweepRun> runs, const Path& folder) {
  // Cells that serve different metrics are compared by one that all classifiers have.
  std::vector<SweepRun> judged(runs.begin(), runs.end());
  std::string metric;
  for (const SweepRun& run : runs) {
    if (run.failure.empty())
      metric = metric.empty() || metric == run.metric ? run.metric : "accuracy";
  }
  std::vector<std::vector<const SweepRun*>> by_cell(plan.cells.size());
  // Every row has every option, so that their columns all come before the figures.
  Json unset = Json::object();
  for (const Settings& cell : plan.cells) unset = settings_json(cell, std::move(unset));
  for (Json& value : unset) value = nullptr;
  std::vector<Json> results;
  for (SweepRun& run : judged) {
    run.metric = metric;
    by_cell[run.cell].push_back(&run);
    Json& row = results.emplace_back(settings_json(plan.cells[run.cell], unset));
    row.update({{"seed", run.seed}, {"model", run.model.string()}});
    row.update(run.failure.empty() ? figures_of(run) : Json{{"failure", run.failure}});
  }

  std::vector<Json> cells, summary;
  for (size_t i = 0; i < by_cell.size(); ++i) cells.push_back(cell_json(plan.cells[i], by_cell[i]));
  const double sign = metric == "rmse" || metric == "cost" ? 1 : -1;
  std::ranges::stable_sort(cells, {}, [&](const Json& cell) {
    return cell["figures"].contains("validation")
               ? sign * cell["figures"]["validation"][0].get<double>()
               : INFINITY;
  });
  for (const Json& cell : cells) {
    Json& row = summary.emplace_back(Json{{"rank", summary.size() + 1}});
    row.update(unset);
    row.update(cell["settings"]);
    row.update({{"runs", cell["models"].size()}, {"failed", cell["failures"].size()}});
    for (const auto& [name, pair] : cell["figures"].items())
      row.update({{name + "_mean", pair[0]}, {name + "_margin", pair[1]}});
  }
  Json sweep = {{"title", plan.title}, {"metric", metric}, {"cells", cells}};
  write_csv(folder / kResultsFile, kResultsOutput, results);
  write_csv(folder / kRankingFile, kRankingOutput, summary);
  write_output(folder / kSweepFile, kSweepOutput,
               bytes_of(sweep.dump(1, ' ', false, Json::error_handler_t::replace)));
  return sweep;
}

}  // namespace ratoon
