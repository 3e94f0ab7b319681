#include "ratoon/run/history.h"

#include <cerrno>
#include <cstring>

namespace ratoon {

Path run_folder(const Path& model) { return model.string() + ".run"; }

History::History(const Path& folder) : path_(folder / "history.csv") {
  std::error_code shows_when_opening;
  std::filesystem::create_directory(folder, shows_when_opening);
  file_.open(path_);
  if (!file_) throw InputError("{}: cannot write: {}", path_.string(), std::strerror(errno));
}

void History::record(const Progress& progress, const Learner& learner) {
  const std::vector<Figure> figures = learner.figures();
  if (progress.generations == 0) {
    file_ << "generation,seconds,evaluations,validation_loss,validation_accuracy";
    for (const Figure& figure : figures) file_ << ',' << figure.name;
    file_ << '\n';
  }
  const auto& score = progress.latest;
  file_ << fmt::format("{},{:.4f},{},{}", progress.generations, progress.elapsed.count(),
                       progress.evaluations,
                       score ? fmt::format("{:.6g},{:.6g}", score->loss, score->accuracy) : ",");
  for (const Figure& figure : figures) file_ << fmt::format(",{:.8g}", figure.value);
  file_ << '\n';
  if (score) file_.flush();
}

void History::close() {
  file_.close();
  if (!file_) throw std::runtime_error(path_.string() + ": could not be written in full");
}

}  // namespace ratoon
