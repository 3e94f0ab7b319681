#include "ratoon/run/member_history.h"
#include "ratoon/run/training_files.h"
#include "run_watcher.h"

namespace ratoon {
namespace {

class Train final : public Command {
 public:
  Train()
      : Command("train", "Evolve a classifier or a regressor, and save it.",
                "/usr/share/datasets/fashion-mnist -o fashion.model --time 30s") {
    takes_recipe = true;
    arguments = {{"DATA",
                  kDataHelp + std::string(" Where it has two parts, the train part is used."),
                  &files_.data}};
    declare_model_output(output_);
    declare_threads(threads_);
    declare_json(json_);
    files_.declare(options);
    settings_.declare(options);
  }

  ExitStatus run() override {
    check_output(output_, files_.paths());
    Workers workers(threads_);
    const TrainingData data = files_.load(settings_, workers);
    for (const std::string& note : data.task.notes) fmt::print(stderr, "{}\n", note);

    const Trained trained = train_and_save(data, workers);
    Json result = search_json(trained.progress, trained.ending);
    std::string text;
    const auto score = [&](const char* key, const char* title, const MatchedExamples& examples) {
      const Evaluation evaluation = evaluate(trained.model, examples, workers);
      warn_of_unscored(evaluation, files_.test.string());
      result[key] = evaluation;
      text += fmt::format("{} {}", title, summary_text(evaluation));
    };
    if (data.task.holds_out && json_) {
      score("validation", "validation", {data.task.held_out});
      result["validation"]["loss"] = trained.progress.best.loss;
    }
    if (data.member_test.size() > 0) score("member_test", "member-test", {data.member_test});
    if (data.test && trained.ending != Ending::kInterrupted) score("test", "test", *data.test);
    print(json_ ? result.dump() + '\n' : text);
    return exit_status(trained.ending);
  }

 private:
  Trained train_and_save(const TrainingData& data, Workers& workers) const {
    const bool is_whole = settings_.evolves_whole_programs();
    RunWatcher watcher(output_,
                       settings_.kind == Kind::kNetwork ? "members"
                       : is_whole                       ? "offspring"
                                                        : "mutants",
                       settings_.limits, settings_.regress);
    std::optional<MemberHistory> members;
    Trained trained =
        train(data.task, settings_, workers, [&](const Progress& progress, const Learner& learner) {
          const bool goes_on = watcher.observe(progress, learner);
          if (is_whole && !members && watcher.folder()) {
            members.emplace(*watcher.folder(), data.member_test, data.task.schema.classes.size());
          }
          if (members) members->record(progress.generations, learner, workers);
          return goes_on;
        });
    watcher.save(serialize(trained.model), trained.progress, trained.ending);
    if (members) members->close();
    return trained;
  }

  Path output_;
  std::optional<size_t> threads_;
  bool json_ = false;
  TrainingFiles files_;
  TrainOptions settings_;
};

}  // namespace

void add_train_command(Commands& commands) { commands.push_back(std::make_unique<Train>()); }

}  // namespace ratoon
