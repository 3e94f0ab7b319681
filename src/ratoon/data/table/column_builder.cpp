#include "ratoon/data/table/column_builder.h"

#include <charconv>
#include <cmath>
#include <utility>

#include "ratoon/base/text.h"
#include "ratoon/data/table/cell_text.h"
#include "ratoon/data/table/column_kinds.h"

namespace ratoon {
namespace {

// So many distinct numbers take five digits, and then a double is less than twice their text.
constexpr size_t kMostNumberTexts = 12'000;
// A wide table's columns together must not outgrow the caches.
constexpr size_t kNumberTextsInAll = 600'000, kLeastNumberTexts = 300;
constexpr uint64_t kHashed = uint64_t{1} << 63;

uint64_t key_of(std::string_view text) {
  if (text.size() >= 8) return std::hash<std::string_view>()(text) | kHashed;
  uint64_t key = 1;
  for (const char c : text) key = key << 8 | static_cast<uint8_t>(c);
  return key;
}

template <class Wide, class Narrow>
void widen(std::vector<Narrow>& from, std::vector<Wide>& to) {
  to.assign(from.begin(), from.end());
  from = std::vector<Narrow>();
}

}  // namespace

ColumnBuilder::ColumnBuilder(const ReadOptions& options, bool keeps_texts, Decimal usual_mark,
                             size_t table_columns)
    : options_(options),
      keeps_texts_(keeps_texts),
      most_number_texts_(
          std::clamp(kNumberTextsInAll / table_columns, kLeastNumberTexts, kMostNumberTexts)),
      slots_(4),
      mark_(usual_mark) {}

inline ColumnBuilder::Slot& ColumnBuilder::slot_for(uint64_t key, std::string_view text) {
  for (size_t at = key * 0x9E3779B97F4A7C15 >> 32;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.key == key && (key < kHashed || texts_[slot.code] == text)) return slot;
    if (slot.key == 0) return slot;
  }
}

void ColumnBuilder::add(std::string_view text) {
  if (!numbers_.empty()) return add_number(text);
  const uint64_t key = key_of(text);
  const Slot slot = slot_for(key, text);
  const uint32_t code = slot.key != 0 ? slot.code : add_text(key, text);
  if (!codes32_.empty()) return codes32_.push_back(code);
  // GCC inlines push_back for a named value, and not for a temporary.
  const auto byte = static_cast<uint8_t>(code);
  const auto pair = static_cast<uint16_t>(code);
  if (codes16_.empty()) return codes8_.push_back(byte);
  codes16_.push_back(pair);
  if (code == most_number_texts_ && slot.key == 0 && !keeps_texts_) switch_to_numbers_if_plain();
}

uint32_t ColumnBuilder::add_text(uint64_t key, std::string_view text) {
  if (!is_utf8(text)) {
    throw InputError("the text is not UTF-8; name its encoding, as in --encoding windows-1252");
  }
  const auto code = static_cast<uint32_t>(texts_.size());
  if (code == 1U << 8) widen(codes8_, codes16_);
  if (code == 1U << 16) widen(codes16_, codes32_);
  if (2 * texts_.size() >= slots_.size()) {
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (old.key != 0) slot_for(old.key, texts_[old.code]) = old;
    }
  }
  slot_for(key, text) = {key, code};
  texts_.emplace_back(text);
  return code;
}

void ColumnBuilder::add_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end() && mark_ == Decimal::kPoint &&
      options_.missing.empty()) {
    return numbers_.push_back(value);
  }
  std::optional<double> number = parse_number(text, mark_);
  if (!number || !options_.missing.empty()) {
    const std::string tidy = tidied(text);
    number = means_missing_number(tidy, options_.missing) ? NAN : parse_number(tidy, mark_);
  }
  if (!number && !oddity_) oddity_ = {numbers_.size(), stray_text(text, ColumnKind::kNumber)};
  numbers_.push_back(number.value_or(NAN));
}

void ColumnBuilder::switch_to_numbers_if_plain() {
  const size_t rows = codes16_.size();
  Table table{rows, {{.name = {}, .cells = numbers_from(codes16_), .texts = texts_}}};
  for (std::string& text : table.columns[0].texts) text = tidied(text);
  table.separator = '\t';  // It hints at no mark.
  ReadOptions alone = options_;
  alone.trained.reset();
  settle_kinds(table, alone, Decimal::kAuto);
  const Column& column = table.columns[0];
  if (column.kind != ColumnKind::kNumber || column.oddity || !column.notation.unit.empty()) return;
  shown_ = column.notation;
  if (shown_.decimal != Decimal::kAuto) mark_ = shown_.decimal;
  numbers_.resize(rows);
  column.read(0, numbers_);
  slots_ = std::vector<Slot>();
  texts_ = std::vector<std::string>();
  codes16_ = std::vector<uint16_t>();
}

Numbers ColumnBuilder::take_codes() {
  if (!codes32_.empty()) return numbers_from(std::move(codes32_));
  return codes16_.empty() ? numbers_from(std::move(codes8_)) : numbers_from(std::move(codes16_));
}

Column ColumnBuilder::finish() {
  if (!numbers_.empty()) {
    return {.name = {},
            .cells = numbers_from(std::move(numbers_)),
            .oddity = oddity_,
            .notation = shown_};
  }
  slots_ = std::vector<Slot>();
  for (std::string& text : texts_) text = tidied(text);
  return {.name = {}, .cells = take_codes(), .texts = std::move(texts_)};
}

}  // namespace ratoon
