#include "ratoon/data/load.h"
#include "ratoon/run/member_history.h"
#include "ratoon/run/train.h"
#include "run_watcher.h"

namespace ratoon {
namespace {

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
    declare_model_output(output_);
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
    if (!validation_.empty() && settings_.validation_share > 0) {
      throw InputError("give either --validation or --validation-share, not both");
    }
    const Dataset data = load(data_, labels_, Part::kTrain);
    const std::optional<Dataset> validation =
        load_if_given(validation_, validation_labels_, "validation");
    const std::optional<Dataset> test = load_if_given(test_, test_labels_, "test");
    const Task task = make_task(data, validation ? &*validation : nullptr, settings_);
    const auto test_examples =
        test ? std::optional(match_to_task(task, *test, settings_)) : std::nullopt;
    const Examples member_test = draw_member_test(task, data, settings_);
    describe_task(task);

    Workers workers(threads_);
    const Trained trained = train_and_save(task, member_test, workers);
    std::optional<Evaluation> tested;
    if (test_examples && trained.ending != Ending::kInterrupted) {
      tested = evaluate(trained.model, *test_examples, workers);
      warn_of_unknown_labels(*tested, test->name);
    }
    std::optional<Evaluation> member_tested;
    if (member_test.size() > 0) member_tested = evaluate(trained.model, {member_test, {}}, workers);
    print_result(trained, task, tested, member_tested);
    return exit_status(trained.ending);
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

  Trained train_and_save(const Task& task, const Examples& member_test, Workers& workers) const {
    const bool is_whole = settings_.evolves_whole_programs();
    RunWatcher watcher(output_,
                       settings_.kind == Kind::kNetwork ? "members"
                       : is_whole                       ? "offspring"
                                                        : "mutants",
                       settings_.limits);
    std::optional<MemberHistory> members;
    Trained trained =
        train(task, settings_, workers, [&](const Progress& progress, const Learner& learner) {
          const bool goes_on = watcher.observe(progress, learner);
          if (is_whole && !members && watcher.folder())
            members.emplace(*watcher.folder(), member_test, task.schema.classes.size());
          if (members) members->record(progress.generations, learner, workers);
          return goes_on;
        });
    watcher.save(serialize(trained.model), trained.progress, trained.ending);
    if (members) members->close();
    return trained;
  }

  void print_result(const Trained& trained, const Task& task,
                    const std::optional<Evaluation>& tested,
                    const std::optional<Evaluation>& member_tested) const {
    const Progress& progress = trained.progress;
    if (!json_) {
      if (member_tested) print("member-test " + accuracy_text(*member_tested));
      if (tested) print("test " + accuracy_text(*tested));
      return;
    }
    Json result = search_json(progress, trained.ending);
    if (member_tested) result["member_test"] = evaluation_json(*member_tested);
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
