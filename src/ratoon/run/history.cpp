#include "ratoon/run/history.h"

#include <cerrno>
#include <cstring>

namespace ratoon {

Path run_folder(const Path& model) { return model.string() + ".run"; }

RunFile::RunFile(const Path& folder, const char* name) : path_(folder / name) {
  std::error_code shows_when_opening;
  std::filesystem::create_directory(folder, shows_when_opening);
  file_.open(path_);
  if (!file_) throw InputError("{}: cannot write: {}", path_.string(), std::strerror(errno));
}

void RunFile::close() {
  file_.close();
  if (!file_) throw std::runtime_error(path_.string() + ": could not be written in full");
}

History::History(const Path& folder) : file_(folder, "history.csv") {
  std::error_code ignored;
  std::filesystem::remove(folder / kMembersFile, ignored);
}

void History::record(const Progress& progress, const Learner& learner) {
  const std::vector<Figure> figures = learner.figures();
  if (progress.generations == 0) {
    file_.write("generation,seconds,evaluations,validation_loss,validation_accuracy");
    for (const Figure& figure : figures) file_.write(fmt::format(",{}", figure.name));
    file_.write("\n");
  }
  const auto& score = progress.latest;
  file_.write(fmt::format(
      "{},{:.4f},{},{}", progress.generations, progress.elapsed.count(), progress.evaluations,
      score ? fmt::format("{:.6g},{:.6g}", score->loss, score->accuracy) : ","));
  for (const Figure& figure : figures) file_.write(fmt::format(",{:.8g}", figure.value));
  file_.write("\n");
  if (score) file_.flush();
}

}  // namespace ratoon
