// eval, predict and export.

#include "command.h"
#include "function_text.h"
#include "ratoon/data/load.h"

namespace ratoon {
namespace {

constexpr const char* kModelHelp = "A model file.";
constexpr const char* kDataHelp =
    "An IDX images file, or a folder of the four MNIST files, whose test part is used. For a model "
    "from synth, a file of cases.";

class Eval final : public Command {
 public:
  Eval()
      : Command("eval", "Score a model on labelled data.",
                "fashion.model /usr/share/datasets/fashion-mnist") {
    arguments = {{"MODEL", kModelHelp, &model_}, {"DATA", kDataHelp, &data_}};
    declare_labels(labels_);
    declare_threads(threads_);
    declare_json(json_);
  }

  ExitStatus run() override {
    Workers workers(threads_);
    std::visit([&](const auto& model) { score(model, workers); }, load_saved(model_));
    return kSuccess;
  }

 private:
  void score(const Function& function, Workers& workers) const {
    const Cases cases = read_cases(data_, function.signature);
    const std::vector<size_t> failures = function.failures(cases, workers);
    print(json_ ? exactness_json(cases, failures).dump() + '\n' : exactness_text(cases, failures));
  }

  void score(const Model& model, Workers& workers) const {
    const Dataset data = load_labelled(locate_data(data_, labels_, Part::kTest));
    const Evaluation evaluation = evaluate(model, match(model.schema, data), workers);
    warn_of_unknown_labels(evaluation, data.name);
    print(json_ ? evaluation_json(evaluation).dump() + '\n'
                : accuracy_text(evaluation) + class_tables_text(evaluation));
  }

  Path model_, data_, labels_;
  std::optional<size_t> threads_;
  bool json_ = false;
};

class Predict final : public Command {
 public:
  Predict()
      : Command("predict", "Print a model's answer for each example, as CSV.",
                "fashion.model /usr/share/datasets/fashion-mnist") {
    arguments = {{"MODEL", kModelHelp, &model_}, {"DATA", kDataHelp, &data_}};
    declare_threads(threads_);
  }

  ExitStatus run() override {
    Workers workers(threads_);
    std::visit([&](const auto& model) { predict(model, workers); }, load_saved(model_));
    return kSuccess;
  }

 private:
  void predict(const Function& function, Workers& workers) const {
    const Cases cases = read_inputs(data_, function.signature);
    const std::vector<Function::Answer> answers = function.apply(cases, workers);
    const auto cut = std::ranges::find_if(answers, &Function::Answer::hit_budget);
    if (cut != answers.end()) {
      throw std::runtime_error(
          fmt::format("{}:{}: the program runs out of its budget on this input; add it to the "
                      "cases and run synth again",
                      data_.string(), cases.all[cut - answers.begin()].line));
    }
    print(answers_csv(function.signature, answers));
  }

  void predict(const Model& model, Workers& workers) const {
    const Dataset data = load_unlabelled(locate_data(data_, {}, Part::kTest));
    check_shape(model.schema, data);
    std::string csv = "prediction\n";
    for (const auto& index : model.predict(inputs_of(data), workers)) {
      (csv += index ? model.schema.classes[*index] : "\"\"") += '\n';
    }
    print(csv);
  }

  Path model_, data_;
  std::optional<size_t> threads_;
};

class Export final : public Command {
 public:
  Export()
      : Command("export", "Write a model in another form.",
                "fashion.model --format bytecode -o fashion.bin") {
    arguments = {{"MODEL", kModelHelp, &model_}};
    options.add("format", format_, {"bytecode"}, "The form to write.");
    options.add("output", output_, "Where to write it. Required.");
  }

  ExitStatus run() override {
    check_output(output_, {&model_, 1});
    const Saved saved = load_saved(model_);
    const Bytes& bytecode = bytecode_in(saved, model_.string());
    write_file(output_, bytecode);
    fmt::print(stderr, "wrote {} bytes to {}\n", bytecode.size(), output_.string());
    return kSuccess;
  }

 private:
  enum class Format { kBytecode };

  Path model_, output_;
  Format format_ = Format::kBytecode;
};

}  // namespace

void add_model_commands(Commands& commands) {
  commands.push_back(std::make_unique<Eval>());
  commands.push_back(std::make_unique<Predict>());
  commands.push_back(std::make_unique<Export>());
}

}  // namespace ratoon
