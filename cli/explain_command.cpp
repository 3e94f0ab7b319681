#include <numeric>

#include "command.h"
#include "evaluation_text.h"
#include "ratoon/base/text.h"
#include "ratoon/explain/text.h"
#include "ratoon/run/training_files.h"

namespace ratoon {
namespace {

// Such as 3, 10-12 or all, counted from 1.
std::vector<uint32_t> rows_named(const std::vector<std::string>& items, size_t count) {
  constexpr size_t kUsualRows = 3;
  std::vector<uint32_t> rows(items.empty() ? std::min(count, kUsualRows) : 0);
  std::iota(rows.begin(), rows.end(), 0);
  for (const std::string_view item : items) {
    size_t first = 1, last = count;
    const size_t dash = item.find('-');
    if (item != "all" &&
        !(parse_value(item.substr(0, dash), first) && parse_value(item.substr(dash + 1), last) &&
          first >= 1 && first <= last && last <= count)) {
      throw InputError("rows has {}, but takes all, or numbers and ranges from 1 to {}",
                       shown(item), count);
    }
    for (size_t row = first; row <= last; ++row) rows.push_back(row - 1);
  }
  return rows;
}

class Explain final : public Command {
 public:
  Explain()
      : Command("explain", "Say what a model relies on, and why it answers some rows as it does.",
                "fashion.model /usr/share/datasets/fashion-mnist --rows 7") {
    arguments = {{"MODEL", kModelHelp, &model_},
                 {"DATA",
                  kDataHelp + std::string(" Where it has two parts, the test part is used. Without "
                                          "it, the summary is the one from training."),
                  nullptr, &data_}};
    options.add("rows", rows_,
                "The rows of DATA to account for, from 1, such as 7,20-25 or all. By default the "
                "first three.");
    options.add("rules", rules_, {0, kMostRules},
                "How many rules to show. Without DATA, at most 10.");
    declare_threads(threads_);
    declare_json(json_);
    source_.declare(options);
  }

  ExitStatus run() override {
    if (data_.size() > 1) throw InputError("explain takes one DATA, but got {}", data_.size());
    if (data_.empty() && !rows_.empty()) throw InputError("--rows needs DATA");
    Workers workers(threads_);
    const Model model = parse_model(read_file(model_, kMaxModelBytes), model_.string());
    std::optional<Explainer> explainer;
    naming_faults(model_.string(), [&] { explainer.emplace(model); });
    if (data_.empty()) {
      const Summary overview = explainer->summary(workers, rules_);
      print(json_ ? json_text(summary_json(model, overview)) + '\n'
                  : summary_text(model, overview));
      return kSuccess;
    }
    Dataset data = load(model.schema, workers);
    const Examples inputs = new_inputs_of(model.schema, data, workers, data.notes);
    const std::vector<uint32_t> rows = rows_named(rows_, inputs.size());
    const Summary overview = explainer->summarize(data, inputs, workers, rules_);
    print_notes(data.notes, data.name);

    const size_t per_row = explainer->features().size() * model.schema.outputs();
    const size_t at_once = std::max(kFewestRowsAtOnce, kNumbersAtOnce / per_row);
    for (size_t first = 0; first < rows.size(); first += at_once) {
      const auto some = std::span(rows).subspan(first, std::min(at_once, rows.size() - first));
      std::vector<const uint8_t*> chosen;
      for (const uint32_t row : some) chosen.push_back(inputs.inputs[row]);
      const Contributions contributions = explainer->contributions(chosen, workers);
      if (first == 0) print_opening(model, overview, explainer->features(), contributions);
      print_rows(RowWriter(explainer->features(), data, contributions, some), some.size(),
                 first == 0, workers);
    }
    if (json_) print("]}\n");
    return kSuccess;
  }

 private:
  static constexpr size_t kMostRules = 10'000;
  // These bound the memory of contributions, and of their text.
  static constexpr size_t kNumbersAtOnce = 10'000'000, kFewestRowsAtOnce = 256, kRowsPerTask = 64;

  // In ASCII, so that a terminal obeys none of it.
  static std::string json_text(const Json& json) { return json.dump(-1, ' ', true); }

  // With its target, if it has one. Its rows are numbered as those of predict.
  Dataset load(const Schema& schema, Workers& workers) const {
    DataFiles files = locate_data(data_[0], source_.labels, Part::kTest);
    ReadOptions reading = schema.informed(source_.reading);
    reading.keeps_empty_rows = true;
    reading.recordings.target = source_.target;
    Dataset data;
    try {
      data = load_data(files, reading, workers);
    } catch (const InputError&) {
      if (!schema.windowing || !source_.target.empty()) throw;
      reading.recordings.ignores_labels = true;
      return load_data(files, reading, workers);
    }
    if (!source_.target.empty())
      naming_faults(data.name, [&] { choose_target(data, source_.target); });
    const Encoding& encoding = schema.encoding;
    if (encoding.target_column
            ? encoding.places_in(data.table)[*encoding.target_column].has_value()
            : encoding.empty() && data.table.columns.size() == schema.width() + 1) {
      find_target(schema, data);
    }
    return data;
  }

  void print_opening(const Model& model, const Summary& overview, const Features& features,
                     const Contributions& contributions) const {
    if (!json_) return print(summary_text(model, overview));
    Json json = summary_json(model, overview);
    json.update(contributions_json(features, contributions));
    std::string text = json_text(json);
    text.back() = ',';
    print(text + R"("explained":[)");
  }

  void print_rows(const RowWriter& writer, size_t count, bool opens, Workers& workers) const {
    std::vector<std::string> texts(4 * workers.count());
    for (size_t first = 0; first < count; first += texts.size() * kRowsPerTask) {
      workers.for_each(texts.size(), [&](size_t task, size_t /*worker*/) {
        std::string& text = texts[task];
        text.clear();
        const size_t own = first + task * kRowsPerTask;
        for (size_t row = own; row < std::min(own + kRowsPerTask, count); ++row) {
          if (json_ && (row > 0 || !opens)) text += ',';
          json_ ? writer.write_json(row, text) : writer.write_text(row, text);
        }
      });
      for (const std::string& text : texts) print(text);
    }
  }

  Path model_;
  std::vector<Path> data_;
  std::vector<std::string> rows_;
  size_t rules_ = kUsualRules;
  LabelledSource source_;
  std::optional<size_t> threads_;
  bool json_ = false;
};

}  // namespace

void add_explain_command(Commands& commands) { commands.push_back(std::make_unique<Explain>()); }

}  // namespace ratoon
