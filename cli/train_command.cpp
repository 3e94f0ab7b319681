#include <atomic>
#include <csignal>

#include "command.h"
#include "evaluation_text.h"
#include "progress_line.h"
#include "ratoon/data/load.h"
#include "ratoon/run/history.h"
#include "ratoon/run/train.h"

namespace ratoon {
namespace {

std::atomic<bool> interrupted = false;

// The search then ends after the generation in hand, and its best is saved.
void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
}

std::string_view ending_text(Ending ending) {
  switch (ending) {
    case Ending::kLimit: return "budget";
    case Ending::kNoImprovement: return "no improvement";
    case Ending::kInterrupted: break;
  }
  return "interrupted";
}

class Train final : public Command {
 public:
  Train()
      : Command("train", "Evolve a classifier and save it.",
                "/usr/share/datasets/fashion-mnist -o fashion.model --time 30s") {
    takes_recipe = true;
    arguments = {
        {"DATA",
         "An IDX images file, or a folder of the four MNIST files, whose train part is used.",
         &data_}};
    options.add("output", output_,
                "Where to save the model. Required. Its history goes in the folder MODEL.run.");
    declare_labels(labels_);
    options.add("validation", validation_,
                "Data that chooses the model and stops the search, in place of held-out training "
                "data. Of a folder, the test part.");
    options.add("validation-labels", validation_labels_, "The labels file for --validation.");
    options.add("test", test_,
                "Data on which the saved model is scored. It has no effect on the model.");
    options.add("test-labels", test_labels_, "The labels file for --test.");
    declare_threads(threads_);
    declare_json(json_);
    settings_.declare(options);
  }

  ExitStatus run() override {
    check_output(output_, {});
    if (!validation_.empty() && settings_.validation_share) {
      throw InputError("give either --validation or --validation-share, not both");
    }
    const Dataset data = load(data_, labels_, Part::kTrain);
    const std::optional<Dataset> validation =
        load_if_given(validation_, validation_labels_, "validation");
    const std::optional<Dataset> test = load_if_given(test_, test_labels_, "test");
    const Task task = make_task(data, validation ? &*validation : nullptr, settings_);
    const auto test_examples = test ? std::optional(match(task.schema, *test)) : std::nullopt;
    describe_task(task);

    Workers workers(threads_);
    const Trained trained = train_and_save(task, workers);
    std::optional<Evaluation> tested;
    if (test_examples && trained.ending != Ending::kInterrupted) {
      tested = evaluate(trained.model, *test_examples, workers);
      warn_of_unknown_labels(*tested, test->name);
    }
    print_result(trained, task, tested);
    return trained.ending == Ending::kInterrupted ? kInterrupted : kSuccess;
  }

 private:
  Dataset load(const Path& data, const Path& labels, Part part) const {
    const DataFiles files = locate_data(data, labels, part);
    check_distinct(output_, files.examples);
    check_distinct(output_, files.labels);
    return load_labelled(files);
  }

  std::optional<Dataset> load_if_given(const Path& data, const Path& labels,
                                       std::string_view flag) const {
    if (!data.empty()) return load(data, labels, Part::kTest);
    if (!labels.empty()) throw InputError("--{0}-labels needs --{0}", flag);
    return std::nullopt;
  }

  static bool holds_out(const Task& task) { return task.validation.inputs != task.training.inputs; }

  static void describe_task(const Task& task) {
    fmt::print(stderr, "training on {} examples of {} bytes in {} classes; accuracy is on {}\n",
               task.training.size(), describe(task.schema.shape), task.schema.classes.size(),
               holds_out(task) ? fmt::format("{} validation examples", task.validation.size())
                               : "those same examples, as none are held out");
  }

  Trained train_and_save(const Task& task, Workers& workers) const {
    std::optional<History> history;
    ProgressLine line(settings_.kind == Kind::kNetwork ? "members" : "mutants", settings_.limits);
    catch_interrupts();
    Trained trained =
        train(task, settings_, workers, [&](const Progress& progress, const Learner& learner) {
          // Only now is it sure that this run starts, and may replace an earlier one's history.
          if (progress.generations == 0 && !is_device_or_pipe(output_))
            history.emplace(run_folder(output_));
          if (history) history->record(progress, learner);
          line.update(progress);
          return !interrupted;
        });
    const Bytes bytes = serialize(trained.model);
    write_file(output_, bytes);
    line.finish(trained.progress);
    fmt::print(stderr, "stopped ({}); saved {} ({} bytes)\n", ending_text(trained.ending),
               output_.string(), bytes.size());
    if (trained.progress.invalid_losses > 0) {
      fmt::print(stderr, "ratoon: {} of {} losses were NaN or infinite, and ranked last\n",
                 trained.progress.invalid_losses, trained.progress.evaluations);
    }
    if (history) history->close();
    return trained;
  }

  void print_result(const Trained& trained, const Task& task,
                    const std::optional<Evaluation>& tested) const {
    const Progress& progress = trained.progress;
    if (!json_) {
      if (tested) print("test " + accuracy_text(*tested));
      return;
    }
    Json result = {{"generations", progress.generations},
                   {"evaluations", progress.evaluations},
                   {"invalid_losses", progress.invalid_losses},
                   {"seconds", progress.elapsed.count()},
                   {"ranks", 1},
                   {"stopped", ending_text(trained.ending)}};
    if (holds_out(task)) {
      result["validation"] = {{"examples", task.validation.size()},
                              {"accuracy", progress.best.accuracy},
                              {"loss", progress.best.loss}};
    }
    if (tested) result["test"] = evaluation_json(*tested);
    print(result.dump() + '\n');
  }

  Path data_, labels_, output_, validation_, validation_labels_, test_, test_labels_;
  std::optional<size_t> threads_;
  bool json_ = false;
  TrainOptions settings_;
};

}  // namespace

void add_train_command(Commands& commands) { commands.push_back(std::make_unique<Train>()); }

}  // namespace ratoon
