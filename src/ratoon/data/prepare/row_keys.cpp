#include "ratoon/data/prepare/row_keys.h"

#include <xxhash.h>
#include "ratoon/data/signal_length.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "ratoon/data/table/cell_text.h"

namespace ratoon {
namespace {

// One task hashes about this much, which stays in a core's cache.
constexpr size_t kHashedBytesPerTask = size_t{1} << 19;

// A key takes what a cell means, however it is written. A fingerprint takes it as it is written,
// since a later reader may understand more of it.
enum class Cells { kByMeaning, kAsWritten };

template <class T>
uint64_t hash_of(std::span<T> values) {
  return XXH3_64bits(values.data(), values.size_bytes());
}

// Fractions that mean the same may have been through a 32-bit float, or printed with fewer digits.
uint64_t number_word(double number, bool rounds) {
  if (std::isnan(number)) return UINT64_MAX;
  constexpr double kAllWholeAbove = 0x1p52;
  if (rounds && std::abs(number) < kAllWholeAbove &&
      number != static_cast<double>(static_cast<int64_t>(number))) {
    number = static_cast<float>(number);
  }
  return std::bit_cast<uint64_t>(number + 0.0);  // The sum makes -0 into 0.
}

// Turns one column's cells into words to hash.
class CellWords {
 public:
  CellWords(const Column& column, Cells cells, const std::vector<std::string>& missing_words)
      : cells_(column.cells),
        rounds_(cells == Cells::kByMeaning && column.kind != ColumnKind::kDate) {
    for (size_t i = 0; const std::string& text : column.texts) {
      double number = NAN;
      bool is_number = false;
      if (cells == Cells::kAsWritten) {
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
        is_number = text.empty() || (error == std::errc() && end == text.data() + text.size());
      } else {
        if (i < column.meanings.size()) number = column.meanings[i++];
        is_number = !std::isnan(number) || column.kind != ColumnKind::kText ||
                    means_missing(text, missing_words);
      }
      of_text_.push_back(is_number ? number_word(number, rounds_) : text_key(text));
    }
  }

  // Writes a word for each number that `room` holds, `stride` words apart.
  void write(size_t first_row, std::span<double> room, uint64_t* words, size_t stride) const {
    cells_.read(first_row, room);
    for (size_t i = 0; i < room.size(); ++i) {
      words[i * stride] =
          of_text_.empty() ? number_word(room[i], rounds_) : of_text_[static_cast<size_t>(room[i])];
    }
  }

 private:
  Numbers cells_;
  bool rounds_;
  std::vector<uint64_t> of_text_;
};

// Calls hash(first row, its keys) for stretches of rows, on all threads.
template <class Hash>
std::vector<uint64_t> hash_rows(size_t rows, size_t row_bytes, Workers& workers, Hash hash) {
  std::vector<uint64_t> keys(rows);
  const size_t step = 1 + kHashedBytesPerTask / std::max<size_t>(row_bytes, 1);
  workers.for_each(divide_rounding_up(rows, step), [&](size_t task, size_t /*worker*/) {
    const size_t first = task * step;
    hash(first, std::span(keys).subspan(first, std::min(step, rows - first)));
  });
  return keys;
}

std::vector<uint64_t> keys_of_bytes(const uint8_t* bytes, size_t rows, size_t width,
                                    Workers& workers) {
  return hash_rows(rows, width, workers, [&](size_t row, std::span<uint64_t> keys) {
    for (uint64_t& key : keys) key = XXH3_64bits(bytes + width * row++, width);
  });
}

std::vector<uint64_t> keys_of_columns(const std::vector<CellWords>& columns, size_t rows,
                                      Workers& workers) {
  const size_t width = columns.size();
  return hash_rows(rows, width * sizeof(uint64_t), workers,
                   [&](size_t first, std::span<uint64_t> keys) {
                     Buffer<double> room(keys.size());
                     Buffer<uint64_t> words(keys.size() * width);
                     for (size_t i = 0; i < width; ++i)
                       columns[i].write(first, room, &words[i], width);
                     for (size_t i = 0; i < keys.size(); ++i)
                       keys[i] = hash_of(std::span(words).subspan(i * width, width));
                   });
}

// `places` says where each column of the training data is in the table.
std::vector<uint64_t> keys_of_table(const Table& table,
                                    std::span<const std::optional<size_t>> places,
                                    std::optional<size_t> target, std::span<const size_t> ignored,
                                    const std::vector<std::string>& missing_words,
                                    Workers& workers) {
  std::vector<CellWords> columns;
  for (size_t i = 0; const std::optional<size_t> place : places) {
    if (place && i != target && !std::ranges::binary_search(ignored, i))
      columns.emplace_back(table.columns[*place], Cells::kByMeaning, missing_words);
    ++i;
  }
  return keys_of_columns(columns, table.rows, workers);
}

}  // namespace

uint64_t text_key(std::string_view text) { return hash_of(std::span(text)); }

uint64_t joined_key(uint64_t first, uint64_t second) {
  return XXH3_64bits_withSeed(&first, sizeof first, second);
}

std::vector<uint64_t> row_keys(const Dataset& data, std::span<const size_t> ignored,
                               Workers& workers) {
  if (data.holds_bytes())
    return keys_of_bytes(data.values.first, data.size(), element_count(data.shape), workers);
  std::vector<std::optional<size_t>> places(data.table.columns.size());
  std::iota(places.begin(), places.end(), size_t{0});
  return keys_of_table(data.table, places, data.target_column, ignored, data.missing_words,
                       workers);
}

std::vector<uint64_t> row_keys(const Dataset& data, const Schema& schema,
                               std::span<const size_t> ignored, Workers& workers) {
  if (std::vector<std::string> notes; const auto fitted = at_trained_length(schema, data, notes))
    return row_keys(*fitted, schema, ignored, workers);
  const Encoding& encoding = schema.encoding;
  if (encoding.empty() && data.holds_bytes()) return row_keys(data, ignored, workers);
  if (encoding.empty()) {
    const Examples all = inputs_of(schema, data, workers);
    return keys_of_bytes(all.inputs.front(), all.size(), all.width, workers);
  }
  const auto keys_of = [&](const Table& table) {
    return keys_of_table(table, encoding.locate(table), encoding.target_column, ignored,
                         data.missing_words, workers);
  };
  return data.holds_bytes() ? keys_of(data.as_table()) : keys_of(data.table);
}

std::vector<size_t> unused_columns(const Encoding& encoding) {
  const std::vector<size_t> used = encoding.used_columns();
  std::vector<size_t> columns;
  for (size_t i = 0; i < encoding.kinds.size(); ++i) {
    if (i != encoding.target_column && !std::ranges::binary_search(used, i)) columns.push_back(i);
  }
  return columns;
}

std::string fingerprint_of(const Dataset& data, Workers& workers) {
  std::vector<CellWords> columns;
  for (size_t i = 0; i < data.table.columns.size(); ++i) {
    if (i != data.target_column)
      columns.emplace_back(data.table.columns[i], Cells::kAsWritten, data.missing_words);
  }
  if (data.target) columns.emplace_back(*data.target, Cells::kAsWritten, data.missing_words);
  std::vector<uint64_t> words = keys_of_columns(columns, data.size(), workers);
  if (data.holds_bytes()) std::ranges::copy(row_keys(data, {}, workers), std::back_inserter(words));
  return fmt::format("{:016x}", hash_of(std::span(words)));
}

}  // namespace ratoon
