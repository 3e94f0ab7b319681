#include "ratoon/data/recordings/recording_files.h"

#include <algorithm>
#include <regex>
#include <set>

#include "ratoon/base/text.h"
#include "ratoon/data/read/array.h"
#include "ratoon/data/read/folder_files.h"

namespace ratoon {
namespace {

// Without a count such as those of walk_01 and "walk (2)".
std::string without_count(const std::string& name) {
  const size_t digits = name.find_last_not_of(')') + 1;
  const size_t start = digits == 0 ? 0 : name.find_last_not_of("0123456789", digits - 1) + 1;
  return start == digits || start == 0
             ? name
             : name.substr(0, name.find_last_not_of(" _-(#", start - 1) + 1);
}

}  // namespace

bool RecordingFiles::are_in_sub_folders() const {
  return std::ranges::all_of(paths,
                             [](const std::string& path) { return Path(path).has_parent_path(); });
}

std::vector<std::string> RecordingFiles::classes(const std::vector<std::string>& known) const {
  std::vector<std::string> names, short_names;
  const bool by_folder = are_in_sub_folders();
  for (const std::string& path : paths) {
    if (!is_utf8(path)) throw InputError("a file's name is not UTF-8");
    if (!by_folder && Path(path).has_parent_path()) {
      throw InputError(
          "{} is in a sub-folder, but others are not; put each in a sub-folder named for its class",
          shown(path));
    }
    names.push_back(tidied(path.substr(0, path.find(by_folder ? '/' : '.'))));
    short_names.push_back(without_count(names.back()));
  }
  if (by_folder) {
    refuse_stray_parts(folder, {paths.begin(), paths.end()});
    return names;
  }
  if (!known.empty()) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (std::ranges::count(known, names[i]) == 0 && std::ranges::count(known, short_names[i]) > 0)
        names[i] = short_names[i];
    }
    return names;
  }
  // In fan1, fan2 and idle, or in class1 and class2, the numbers tell classes apart.
  const std::set<std::string> whole(names.begin(), names.end()),
      cut(short_names.begin(), short_names.end());
  const auto has_counts = [&](const std::string& name) {
    return !whole.contains(name) || std::ranges::count(short_names, name) > 1;
  };
  return cut.size() > 1 && std::ranges::all_of(cut, has_counts) ? short_names : names;
}

RecordingFiles list_recordings(const Path& folder) {
  const FolderFiles all(folder);
  // Text files beside tables are notes.
  FileKind kind = all.count(FileKind::kTable) >= all.count(FileKind::kText) / 2 + 1
                      ? FileKind::kTable
                      : FileKind::kText;
  if (all.count(FileKind::kSound) >= all.count(kind)) kind = FileKind::kSound;
  const std::vector<Path> paths = all.of(kind);
  if (paths.empty()) throw InputError("the folder has no CSV logs or WAV files");
  return {
      folder, {paths.begin(), paths.end()}, kind == FileKind::kSound, all.size() - paths.size()};
}

Column groups_by_pattern(const std::vector<std::string>& paths, const std::string& pattern) try {
  if (paths.empty())
    throw InputError(
        "--group-by is for a folder of files; for a table, give --split group --split-by COLUMN");
  const std::regex expression(pattern);
  Array groups{{paths.size()}};
  for (size_t i = 0; i < paths.size(); ++i) {
    std::smatch match;
    if (i > 0 && paths[i] == paths[i - 1]) {
      groups.texts.push_back(groups.texts.back());
    } else if (std::regex_search(paths[i], match, expression) && !match.str().empty()) {
      groups.texts.push_back(match.str());
    } else {
      throw InputError("--group-by {} matches nothing in {}", shown(pattern), shown(paths[i]));
    }
  }
  return labels_in(groups);
} catch (const std::regex_error& error) {
  throw InputError("--group-by {} is no regular expression: {}", shown(pattern), error.what());
}

}  // namespace ratoon
