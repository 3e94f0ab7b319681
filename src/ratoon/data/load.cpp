#include "ratoon/data/load.h"

#include <algorithm>
#include <cctype>

#include "ratoon/base/error.h"
#include "ratoon/data/idx.h"

namespace ratoon {
namespace {

namespace fs = std::filesystem;

// Copies of these files are named train-images-idx3-ubyte.gz, Train-Images.idx3-ubyte and so on.
std::string plain_name(const Path& path) {
  std::string name = path.filename().string();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  std::ranges::replace_if(name, [](char c) { return c == '.' || c == '_'; }, '-');
  return name;
}

// The file in `folder` with that plain name, or an empty path. An unpacked copy goes before its
// gzip, since its name sorts first.
Path find_file(const Path& folder, std::string_view name) {
  Path found;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    const Path path = folder / entry.path().filename();
    if (plain_name(path) != name || entry.is_directory(unreadable)) continue;
    if (found.empty() || path < found) found = path;
  }
  return found;
}

Path labels_beside(const Path& examples) {
  std::string name = plain_name(examples);
  const size_t word = name.rfind("images");
  if (word == std::string::npos) return {};
  name.replace(word, std::string_view("labels").size(), "labels");
  if (const size_t idx = name.find("idx", word);
      idx != std::string::npos && idx + 3 < name.size()) {
    if (std::isdigit(static_cast<unsigned char>(name[idx + 3])) != 0) name[idx + 3] = '1';
  }
  return find_file(examples.parent_path(), name);
}

}  // namespace

DataFiles locate_data(const Path& data, const Path& labels, Part part) {
  Path examples = data;
  if (std::error_code missing; fs::is_directory(data, missing)) {
    const auto name = fmt::format("{}-images-idx3-ubyte", part == Part::kTrain ? "train" : "t10k");
    examples = find_file(data, name);
    if (examples.empty())
      throw InputError("{0}: the folder has no {1} or {1}.gz", data.string(), name);
  }
  return {examples, labels.empty() ? labels_beside(examples) : labels};
}

Dataset load_unlabelled(const DataFiles& files) { return read_idx_examples(files.examples); }

Dataset load_labelled(const DataFiles& files) {
  Dataset data = load_unlabelled(files);
  if (files.labels.empty()) {
    throw InputError(
        "{}: no labels file lies beside it; name one with --labels (or --test-labels, "
        "--validation-labels)",
        data.name);
  }
  const std::vector<int64_t> labels = read_idx_labels(files.labels);
  if (labels.size() != data.size()) {
    throw InputError("{} has {} examples, but {} has {} labels", data.name, data.size(),
                     files.labels.string(), labels.size());
  }
  std::vector<int64_t> distinct = labels;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (const int64_t label : distinct) data.classes.push_back(std::to_string(label));
  for (const int64_t label : labels) {
    data.labels.push_back(std::ranges::lower_bound(distinct, label) - distinct.begin());
  }
  return data;
}

}  // namespace ratoon
