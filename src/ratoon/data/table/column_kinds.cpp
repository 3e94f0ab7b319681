#include "ratoon/data/table/column_kinds.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "ratoon/base/text.h"
#include "ratoon/data/encode/encoding.h"
#include "ratoon/data/table/cell_text.h"
#include "ratoon/data/table/dates.h"

namespace ratoon {
namespace {

// So far ahead lie due dates and dates of expiry.
constexpr int kYearsAhead = 10;
// Up to so many texts such as 2D and 3D are names, not amounts.
constexpr size_t kMostLetteredNames = 12;

// What a model knows of a column.
struct Known {
  ColumnKind kind;
  Notation notation;
  bool is_truth;  // Whether its numbers were only 0 and 1.
};

// A column's texts, read in one way.
struct Reading {
  Notation notation;
  std::vector<double> meanings{};
  std::vector<bool> is_stray{};
  size_t values = 0, strays = 0;  // Distinct ones.
};

// The two ways to read numbers, or dates.
struct Readings {
  ColumnKind kind;
  std::array<Reading, 2> ways;

  std::optional<size_t> better() const {
    if (ways[0].strays == ways[1].strays) return std::nullopt;
    return ways[1].strays < ways[0].strays;
  }
  size_t values() const { return std::max(ways[0].values, ways[1].values); }
  bool is_sound(size_t way) const { return ways[way].values > 4 * ways[way].strays; }
  bool differ_at(size_t code) const {
    return std::islessgreater(ways[0].meanings[code], ways[1].meanings[code]);
  }
};

// Which of the two ways a notation takes, for that kind of column.
std::optional<size_t> way_of(ColumnKind kind, Decimal decimal, DateOrder dates) {
  const size_t choice =
      kind == ColumnKind::kDate ? static_cast<size_t>(dates) : static_cast<size_t>(decimal);
  return choice > 0 ? std::optional(choice - 1) : std::nullopt;
}

// Years of two digits lie in the past, unless the column runs on from the present into the next few
// years and has none where the century before would put those.
void settle_century(const Column& column, Reading& reading) {
  constexpr int kRecentYears = 2, kGeneration = 30;
  const int present = present_year();
  bool has_future = false, has_recent = false, has_old = false, has_oldest = false;
  for (const double days : reading.meanings) {
    if (std::isnan(days)) continue;
    const int age = present - year_of(days);
    has_future = has_future || age < 0;
    has_recent = has_recent || (age >= 0 && age <= kRecentYears);
    has_old = has_old || age > kGeneration;
    has_oldest = has_oldest || age >= 100 - kYearsAhead - kGeneration;
  }
  if (!has_future || (!has_oldest && (has_recent || !has_old))) return;
  for (size_t i = 0; double& days : reading.meanings) {
    const std::string& text = column.texts[i++];
    if (!std::isnan(days) && year_of(days) > present)
      days = parse_date(text, reading.notation.dates, present).value_or(days);
  }
}

Readings read_both_ways(const Column& column, const Known& as, const ReadOptions& options) {
  const bool are_dates = as.kind == ColumnKind::kDate;
  const int last_year =
      as.notation.last_year > 0 ? as.notation.last_year : present_year() + kYearsAhead;
  Readings readings{as.kind, {}};
  for (size_t way = 1; Reading & reading : readings.ways) {
    Notation& notation = reading.notation;
    if (are_dates) notation.dates = static_cast<DateOrder>(way++);
    if (!are_dates) notation = {.decimal = static_cast<Decimal>(way++), .unit = as.notation.unit};
    for (const std::string& text : column.texts) {
      const bool is_missing = means_missing_number(text, options.missing);
      std::optional<double> value = is_missing  ? std::nullopt
                                    : are_dates ? parse_date(text, notation.dates, last_year)
                                                : parse_quantity(text, notation);
      if (!value && !is_missing && as.is_truth) value = parse_truth(text);
      reading.meanings.push_back(value.value_or(NAN));
      reading.is_stray.push_back(!value && !is_missing);
      reading.values += value.has_value();
      reading.strays += !value && !is_missing;
    }
    if (are_dates && as.notation.last_year == 0) settle_century(column, reading);
  }
  return readings;
}

// The one that most texts have, if nearly all others are bare numbers.
std::string common_unit(const Column& column, const Reading& bare) {
  std::map<std::string_view, size_t> counts;
  for (size_t i = 0; i < column.texts.size(); ++i) {
    if (bare.is_stray[i]) ++counts[split_unit(column.texts[i]).unit];
  }
  counts.erase("");
  if (counts.empty()) return {};
  const std::string_view unit =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  size_t count = 0;
  for (const auto& [other, times] : counts) count += is_same_unit(other, unit) ? times : 0;
  const bool may_be_name = unit.size() == 1 && unit[0] >= 'A' && unit[0] <= 'Z';
  const bool is_common = 10 * count >= 9 * bare.strays && count >= bare.values &&
                         count > (may_be_name ? kMostLetteredNames : 1);
  return std::string(is_common ? unit : "");
}

Readings read_column(const Column& column, const std::optional<Known>& known,
                     const ReadOptions& options) {
  if (known && known->kind != ColumnKind::kText) return read_both_ways(column, *known, options);
  Readings readings = read_both_ways(column, {ColumnKind::kNumber, {}, false}, options);
  if (2 * readings.values() > column.texts.size()) return readings;
  Readings dates = read_both_ways(column, {ColumnKind::kDate, {}, false}, options);
  if (dates.values() > readings.values()) return dates;
  const std::string unit = known ? "" : common_unit(column, readings.ways[0]);
  if (unit.empty()) return readings;
  return read_both_ways(column, {ColumnKind::kNumber, {.unit = unit}, false}, options);
}

std::vector<std::optional<Known>> known_columns(const Table& table, const Encoding* trained) {
  std::vector<std::optional<Known>> known(table.columns.size());
  if (trained == nullptr) return known;
  const std::vector<std::optional<size_t>> places = trained->places_in(table);
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i]) known[*places[i]] = {trained->kinds[i], trained->notation(i), false};
  }
  for (const Input& input : trained->inputs) {
    if (places[input.column] && trained->is_truth(input))
      known[*places[input.column]]->is_truth = true;
  }
  return known;
}

// The first row whose text passes, and how many do.
template <class Test>
std::pair<size_t, size_t> find_rows(const Column& column, size_t rows, Test test) {
  size_t first = 0, count = 0;
  for (size_t row = 0; row < rows; ++row) {
    if (test(column.code(row)) && count++ == 0) first = row;
  }
  return {first, count};
}

bool is_ambiguous(const Readings& readings) {
  for (size_t code = 0; code < readings.ways[0].meanings.size(); ++code) {
    if (readings.differ_at(code)) return true;
  }
  return false;
}

Column::Oddity ambiguity(const Column& column, size_t rows, const Readings& readings) {
  const size_t row =
      find_rows(column, rows, [&](size_t code) { return readings.differ_at(code); }).first;
  return {row, fmt::format("{} can be read in two ways; choose with {}",
                           shown(column.texts[column.code(row)]),
                           readings.kind == ColumnKind::kDate
                               ? "--dates day-first or --dates month-first"
                               : "--decimal point or --decimal comma")};
}

void adopt(Column& column, size_t rows, ColumnKind kind, Reading reading, bool is_known) {
  column.kind = kind;
  const auto is_truth = [&](const std::string& text) {
    return parse_truth(text) || means_missing(text, {});
  };
  if (reading.strays > 0 && !is_known && std::ranges::all_of(column.texts, is_truth)) {
    column.kind = ColumnKind::kText;  // Such as 0 and 1 beside True.
  } else if (reading.strays > 0) {
    const auto [row, cells] =
        find_rows(column, rows, [&](size_t i) { return reading.is_stray[i]; });
    const size_t values =
        find_rows(column, rows, [&](size_t i) { return !std::isnan(reading.meanings[i]); }).second;
    const bool are_slips = (cells == 1 && values > 1) || 10 * cells <= values ||
                           (reading.strays <= 3 && reading.values > 20);
    if (!are_slips) column.kind = ColumnKind::kText;
    if (values > 0 || is_known)
      column.oddity = {row,
                       stray_text(column.texts[column.code(row)], kind, reading.notation.unit)};
  }
  const char group_mark = reading.notation.decimal == Decimal::kComma ? '.' : ',';
  for (size_t i = 0; i < column.texts.size() && column.kind == ColumnKind::kNumber; ++i) {
    if (!std::isnan(reading.meanings[i]) && column.texts[i].find(group_mark) != std::string::npos)
      reading.notation.groups = true;
  }
  column.meanings = std::move(reading.meanings);
  column.notation = std::move(reading.notation);
}

// Chooses for each column one of the two ways to read it.
class WayChooser {
 public:
  WayChooser(const Table& table, const ReadOptions& options)
      : options_(options), separator_(table.separator) {}

  // A column can be read in only that way.
  void add_evidence(ColumnKind kind, size_t way, const std::optional<Known>& known) {
    ++(trained_way(kind, known) == way ? expected_ : evidence_)[static_cast<size_t>(kind)][way];
  }

  std::optional<size_t> way(ColumnKind kind, std::optional<size_t> own,
                            const std::optional<Known>& known) const {
    if (const auto told = way_of(kind, options_.decimal, options_.dates)) return told;
    if (own) return own;
    const std::optional<size_t> trained = trained_way(kind, known);
    if (trained && expected_[static_cast<size_t>(kind)][*trained] > 0) return trained;
    const auto [firsts, seconds] = evidence_[static_cast<size_t>(kind)];
    if ((firsts == 0) != (seconds == 0)) return firsts == 0;
    // A file with another separator than in training was saved in another locale, and marks between
    // thousands that training never had are less likely than that locale's decimal mark.
    const bool is_resaved = known && kind == ColumnKind::kNumber && !known->notation.groups &&
                            separator_ != options_.trained->separator &&
                            (separator_ == ',' || separator_ == ';');
    return is_resaved ? std::nullopt : trained;
  }

 private:
  static std::optional<size_t> trained_way(ColumnKind kind, const std::optional<Known>& known) {
    return known ? way_of(kind, known->notation.decimal, known->notation.dates) : std::nullopt;
  }

  const ReadOptions& options_;
  char separator_;
  // For numbers and for dates, how many columns can be read in only the first or second way: those
  // where the model expects it, and the others.
  std::array<std::array<size_t, 2>, 2> expected_{}, evidence_{};
};

}  // namespace

std::string stray_text(std::string_view cell, ColumnKind kind, std::string_view unit) {
  return fmt::format("{} is not a {}{}", shown(cell), kind == ColumnKind::kDate ? "date" : "number",
                     unit.empty() ? "" : " in " + shown(unit));
}

void settle_kinds(Table& table, const ReadOptions& options, Decimal usual_mark) {
  const std::vector<std::optional<Known>> known = known_columns(table, options.trained.get());
  std::vector<std::optional<Readings>> all(table.columns.size());
  WayChooser chooser(table, options);
  for (size_t i = 0; i < all.size(); ++i) {
    const Column& column = table.columns[i];
    if (!column.texts.empty()) {
      const Readings& readings = all[i].emplace(read_column(column, known[i], options));
      if (const auto way = readings.better(); way && readings.is_sound(*way))
        chooser.add_evidence(readings.kind, *way, known[i]);
    } else if (const auto way = way_of(column.kind, column.notation.decimal, {});
               way && (!options.trained || options.trained->remembers())) {
      chooser.add_evidence(column.kind, *way, known[i]);
    }
  }

  for (size_t i = 0; i < all.size(); ++i) {
    Column& column = table.columns[i];
    const ColumnKind kind = all[i] ? all[i]->kind : column.kind;
    std::optional<size_t> way = chooser.way(
        kind, all[i] ? all[i]->better() : way_of(kind, column.notation.decimal, {}), known[i]);
    const bool is_open = !way && all[i] && is_ambiguous(*all[i]);
    // Whole numbers show no mark, but commas between cells do.
    if (!way && kind == ColumnKind::kNumber && (is_open || table.separator == ','))
      way = way_of(kind, usual_mark, {});
    if (all[i]) {
      if (!way && is_open) column.oddity = ambiguity(column, table.rows, *all[i]);
      adopt(column, table.rows, kind, std::move(all[i]->ways[way.value_or(0)]),
            known[i] && known[i]->kind != ColumnKind::kText);
      if (!way) column.notation = {.unit = column.notation.unit};
    } else if (way && kind == ColumnKind::kNumber) {
      column.notation.decimal = static_cast<Decimal>(*way + 1);
    }
  }
}

}  // namespace ratoon
