#include "ratoon/report/report.h"

#include "ratoon/language/decompiler.h"
#include "ratoon/model/evaluation.h"
#include "ratoon/report/views.h"
#include "ratoon/run/run_folder.h"
#include "ratoon/run/sweep.h"

namespace ratoon {
namespace {

namespace fs = std::filesystem;

// The page, its style and script, and Chart.js.
constexpr std::pair<std::string_view, std::string_view> kParts[] = {
#include "page_parts.inc"
};

constexpr size_t kHistoryRows = 1200, kMemberPoints = 3000;
constexpr size_t kMostCellsDrawn = 12, kMostReplicatesDrawn = 8, kComparedRows = 100;

Json model_report(const Path& path, const Path& data_path, const LabelledSource& source,
                  Workers& workers) {
  const Saved saved = load_saved(path);
  const Path folder = run_folder(path);
  Json report = {{"name", path.filename().string()},
                 {"summary", summary_view(folder)},
                 {"history", history_view(folder, kHistoryRows)},
                 {"members", members_view(folder, kMemberPoints)},
                 {"population", population_view(folder)}};
  if (const auto* function = std::get_if<Function>(&saved)) {
    report.update({{"kind", function->kKind},
                   {"settings", function->settings},
                   {"signature", describe(function->signature)},
                   {"source", decompile(function->bytecode)}});
    return report;
  }
  const Model& model = std::get<Model>(saved);
  report.update({{"settings", model.settings},
                 {"classes", model.schema.classes},
                 {"shape", model.schema.shape}});
  MatchedExamples examples;
  if (!data_path.empty()) {
    const Dataset data =
        source.load_for(model.schema, locate_data(data_path, source.labels, Part::kTest), workers);
    examples = match(model.schema, data, workers);
    report["evaluation"] = evaluate_on(model, data, examples, workers);
    report["data"] = Path(data.name).filename().string();
    report["mistakes"] = mistakes_view(model, data, examples.known, workers);
  }
  std::visit(
      [&](const auto& kind) {
        report.update(
            {{"kind", kind.kKind}, {"evolved", evolved_view(kind, model.schema, examples.known)}});
      },
      model.evolved);
  return report;
}

// Models that no sweep made stand as the cells of one.
Json as_sweep(const Path& folder) {
  std::vector<Path> models;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_regular_file() && exists(run_folder(entry.path())))
      models.push_back(entry.path().filename());
  }
  if (models.empty())
    throw InputError("{}: the folder has neither a finished sweep nor models with run folders",
                     folder.string());
  std::ranges::sort(models);
  Json sweep = {{"title", ""}};
  for (const Path& model : models)
    sweep["cells"].push_back({{"name", model.string()}, {"models", {model.string()}}});
  return sweep;
}

Json folder_report(const Path& folder) try {
  Json sweep = exists(folder / kSweepFile)
                   ? Json::parse(read_file(folder / kSweepFile, kMaxModelBytes))
                   : as_sweep(folder);
  for (size_t drawn = 0; Json & cell : sweep.at("cells")) {
    const std::vector<std::string> models = cell.at("models");
    cell["runs"] = Json::array();
    for (size_t i = 0; i < std::min(models.size(), kMostReplicatesDrawn) && drawn < kMostCellsDrawn;
         ++i) {
      const Path run = run_folder(folder / models[i]);
      cell["runs"].push_back({{"history", history_view(run, kComparedRows)},
                              {"members", members_view(run, kMemberPoints / 10)}});
    }
    cell["models"] = models.size();
    ++drawn;
  }
  return {{"name", canonical(folder).filename().string()}, {"kind", "sweep"}, {"sweep", sweep}};
} catch (const Json::exception& error) {
  throw InputError("{}: damaged: {}", (folder / kSweepFile).string(), error.what());
}

// Without any "<", nothing in it can end the element that holds it.
std::string embeddable(const Json& report) {
  std::string text;
  for (const char c : report.dump(-1, ' ', false, Json::error_handler_t::replace))
    c == '<' ? text += "\\u003c" : text += c;
  return text;
}

}  // namespace

constinit const OutputKind kReportOutput{"a report", [](ByteView opening) {
                                           const std::string_view text = text_of(opening);
                                           return text.starts_with("<!DOCTYPE html>") &&
                                                  text.find("<title>Ratoon report</title>") <
                                                      text.size();
                                         }};

std::string report_page(const Path& subject, const Path& data, const LabelledSource& source,
                        Workers& workers) {
  Path path = subject.has_filename() ? subject : subject.parent_path();
  if (path.extension() == ".run" && is_directory(path)) path.replace_extension();
  const bool is_folder = is_directory(path);
  if (is_folder && !data.empty()) throw InputError("--data is for one model, not a folder");
  const Json report = is_folder ? folder_report(path) : model_report(path, data, source, workers);

  const auto part = [](std::string_view name) {
    return std::ranges::find(kParts, name, [](const auto& p) { return p.first; })->second;
  };
  return fmt::format(fmt::runtime(part("page")), fmt::arg("style", part("style")),
                     fmt::arg("library", part("chart")),
                     fmt::arg("script", std::string(part("widgets")) += part("sections")),
                     fmt::arg("data", embeddable(report)));
}

}  // namespace ratoon
