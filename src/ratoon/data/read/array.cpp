#include "ratoon/data/read/array.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ratoon/base/error.h"
#include "ratoon/base/memory.h"

namespace ratoon {
namespace {

constexpr size_t kFirstReadBytes = size_t{1} << 16;

void check_extents(const Shape& extents) {
  if (extents.empty() || std::ranges::count(extents, 0) > 0) {
    throw InputError("holds no data: it has a dimension of 0, or none");
  }
  if (extents[0] > kMaxExamples) throw InputError("over {} examples, the limit", kMaxExamples);
  double width = 1;
  for (const size_t extent : std::span(extents).subspan(1)) width *= static_cast<double>(extent);
  if (width > kMaxExampleBytes) {
    throw InputError("its examples have over {} values, the limit", kMaxExampleBytes);
  }
}

Column one_hot_labels(const Array& array) {
  const size_t rows = array.extents[0], classes = element_count(array.extents) / rows;
  std::vector<uint32_t> labels(rows);
  std::vector<double> row(classes);
  for (size_t i = 0; i < rows; ++i) {
    array.numbers.read(i * classes, row);
    labels[i] = std::ranges::find(row, 1) - row.begin();
    if (labels[i] == classes || std::cmp_not_equal(std::ranges::count(row, 0), classes - 1)) {
      throw InputError("holds examples of {} values, not labels", classes);
    }
  }
  return {.name = "label", .cells = numbers_from(std::move(labels))};
}

}  // namespace

Buffer<uint8_t> read_array_body(const Reader& read, const Shape& extents, size_t item_size,
                                size_t swapped_size) {
  check_extents(extents);
  require_memory(static_cast<double>(element_count(extents)) * static_cast<double>(item_size),
                 "the data that its header gives");
  // A small file that claims much ends before the room is reserved. The room then takes up memory
  // only as it is filled.
  const size_t size = element_count(extents) * item_size;
  Buffer<uint8_t> body(std::min(size, kFirstReadBytes));
  size_t got = read(body);
  if (got == body.size() && got < size) {
    body.resize(size);
    got += read(std::span(body).subspan(got));
  }
  if (got < size) {
    throw InputError("truncated: its header gives {} bytes of data, but it ends after {}", size,
                     got);
  }
  if (std::array<uint8_t, 1> extra{}; read(extra) > 0) {
    throw InputError("holds more than the {} bytes of data that its header gives", body.size());
  }
  for (size_t at = 0; swapped_size > 1 && at < body.size(); at += swapped_size) {
    std::reverse(&body[at], &body[at] + swapped_size);
  }
  return body;
}

Dataset examples_in(const Array& array) {
  check_extents(array.extents);
  if (!array.texts.empty())
    throw InputError("holds text, but examples in an array must be numbers");
  if (array.extents.size() == 1)
    throw InputError("has one dimension, so it holds labels, not examples");
  Dataset data;
  data.shape.assign(array.extents.begin() + 1, array.extents.end());
  data.table.rows = array.extents[0];
  data.values = array.numbers;
  if (!data.holds_bytes()) data.table = data.as_table();
  return data;
}

Column labels_in(const Array& array) {
  check_extents(array.extents);
  if (element_count(array.extents) > array.extents[0]) {
    if (!array.texts.empty()) throw InputError("holds several texts for each example, not labels");
    return one_hot_labels(array);
  }
  if (array.texts.empty()) return {.name = "label", .cells = array.numbers};
  Column column{.name = "label"};
  std::unordered_map<std::string_view, uint32_t> code_of;
  std::vector<uint32_t> codes;
  for (const std::string& text : array.texts) {
    const auto [found, is_new] = code_of.try_emplace(text, code_of.size());
    if (is_new) column.texts.push_back(text);
    codes.push_back(found->second);
  }
  column.cells = numbers_from(std::move(codes));
  return column;
}

}  // namespace ratoon
