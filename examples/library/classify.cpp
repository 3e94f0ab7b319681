// classify DATA: evolves a program, and prints its accuracy on the examples that were held out.

#include <ratoon/model/evaluation.h>
#include <ratoon/run/training_files.h>

int main(int argc, char** argv) try {
  ratoon::TrainingFiles files;
  files.data = argc > 1 ? argv[1] : "";
  ratoon::TrainOptions options;
  options.limits.generations = 20;
  ratoon::Workers workers;
  const ratoon::Task task = files.load(options, workers).task;

  const auto go_on = [](const ratoon::Progress&, const ratoon::Learner&) { return true; };
  const ratoon::Model model = ratoon::train(task, options, workers, {go_on}).model;
  std::printf("%.3f\n", ratoon::evaluate(model, {task.held_out}, workers).confusion.accuracy());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
