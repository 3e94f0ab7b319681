#include "ratoon/data/prepare/one_class.h"

#include <cmath>

#include "ratoon/data/schema.h"

namespace ratoon {

NormalRows normal_rows(const Dataset& data, const std::vector<std::string>& wanted) {
  NormalRows normal{data, {}};
  Bytes is_normal(data.size(), 1);
  if (data.target || !wanted.empty()) {
    normal.labels = find_labels(data, wanted);
    const Column target = data.target->as_text(data.size());
    std::vector<bool> is_wanted;
    is_wanted.reserve(target.texts.size());
    for (const std::string& text : target.texts) {
      is_wanted.push_back(std::ranges::binary_search(normal.labels, text) ||
                          (!wanted.empty() && find_class(normal.labels, text)));
    }
    for (size_t row = 0; row < data.size(); ++row) is_normal[row] = is_wanted[target.code(row)];
  }
  normal.data.target = {.name = data.target ? data.target->name : "",
                        .kind = ColumnKind::kText,
                        .cells = numbers_from(std::move(is_normal)),
                        .texts = {"", std::string(kNormalClass)},
                        .meanings = {NAN, NAN},
                        .is_declared = true};
  // One label for each file is no more than its name.
  if (normal.labels.size() > kMaxClasses) normal.labels.clear();
  return normal;
}

}  // namespace ratoon
