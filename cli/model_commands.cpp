// eval, predict and export.

#include "command.h"
#include "evaluation_text.h"
#include "ratoon/data/load.h"

namespace ratoon {
namespace {

constexpr const char* kModelHelp = "A model file.";
constexpr const char* kDataHelp =
    "An IDX images file, or a folder of the four MNIST files, whose test part is used.";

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
    const Model model = load_model(model_);
    const Dataset data = load_labelled(locate_data(data_, labels_, Part::kTest));
    Workers workers(threads_);
    const Evaluation evaluation = evaluate(model, match(model.schema, data), workers);
    warn_of_unknown_labels(evaluation, data.name);
    print(json_ ? evaluation_json(evaluation).dump() + '\n'
                : accuracy_text(evaluation) + class_tables_text(evaluation));
    return kSuccess;
  }

 private:
  Path model_, data_, labels_;
  std::optional<size_t> threads_;
  bool json_ = false;
};

class Predict final : public Command {
 public:
  Predict()
      : Command("predict", "Print a model's label for each example, as CSV.",
                "fashion.model /usr/share/datasets/fashion-mnist") {
    arguments = {{"MODEL", kModelHelp, &model_}, {"DATA", kDataHelp, &data_}};
    declare_threads(threads_);
  }

  ExitStatus run() override {
    const Model model = load_model(model_);
    const Dataset data = load_unlabelled(locate_data(data_, {}, Part::kTest));
    check_shape(model.schema, data);
    Workers workers(threads_);
    std::string csv = "prediction\n";
    for (const auto& index : model.predict(inputs_of(data), workers)) {
      (csv += index ? model.schema.classes[*index] : "\"\"") += '\n';
    }
    print(csv);
    return kSuccess;
  }

 private:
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
    const Model model = load_model(model_);
    const Bytes& bytecode = bytecode_of(model, model_.string());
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
