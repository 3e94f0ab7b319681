#include "ratoon/data/prepare/hold_out.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "ratoon/data/prepare/groups.h"
#include "ratoon/data/prepare/row_keys.h"

namespace ratoon {
namespace {

// A tenth of so few distinct rows tells nothing, and would be missed in training.
constexpr size_t kFewDistinctRows = 64;
// A column of numbers with no more values than this is as good as one of categories.
constexpr size_t kFewLevels = 32;
// Luck may give a class this much more or less than its share, before that is corrected.
constexpr double kShareTolerance = 0.5;
// A row is always trained on if its copies would be this share of those held out, and are so many
// times the mean.
constexpr double kDominantShare = 0.1, kDominantCopies = 3;
// A split that holds out none of this many sampled training rows did not do so by luck.
constexpr size_t kConvincingMatches = 64;

struct Entry {
  uint64_t key;
  uint32_t place;  // Among the examples.
  bool must_train = false, is_held = false;
};

// Calls visit(span) for each stretch of equal keys.
template <class Visit>
void for_each_run(std::span<Entry> entries, Visit visit) {
  for (auto first = entries.begin(); first != entries.end();) {
    const auto end = std::find_if(first, entries.end(),
                                  [&](const Entry& entry) { return entry.key != first->key; });
    visit(std::span(first, end));
    first = end;
  }
}

// A tenth of a small data set. On a large one, a few thousand examples tell models apart.
double usual_share(size_t examples) {
  return examples < 10 ? 0 : std::min(0.1, 0.01 + 3000 / static_cast<double>(examples));
}

const Column* split_column(const Dataset& data, const DataOptions& options) {
  const bool is_by_column = !options.split_by.empty();
  if (options.split != SplitRule::kOrder && is_by_column != (options.split == SplitRule::kGroup)) {
    throw InputError(
        "--split group needs --split-by COLUMN, which goes only with --split group or order");
  }
  if (!is_by_column) return nullptr;
  if (data.windowing) {
    if (options.split == SplitRule::kGroup) return &*data.groups;
    throw InputError(
        "the order of recordings is that of their names and times, so --split order takes no "
        "--split-by");
  }
  const Column& column = data.table.columns[data.table.require(options.split_by, "--split-by")];
  if (options.split == SplitRule::kOrder) {
    require_kind(data.table, column,
                 column.kind == ColumnKind::kDate ? column.kind : ColumnKind::kNumber);
  }
  return &column;
}

Grouping grouping_of(const KeyedRows& rows, const Column* by, size_t parts,
                     const DataOptions& options) {
  if (options.split == SplitRule::kGroup) return groups_in(*by, rows.data.size());
  if (options.split != SplitRule::kRandom) return {};
  return find_groups(rows.data, rows.examples, rows.sequence, parts);
}

// How many values a column could take, judging by these rows.
double count_levels(const Column& column, std::span<const uint32_t> rows) {
  std::set<double> values;
  bool has_missing = false, is_whole = true;
  for (const uint32_t row : rows) {
    const double value = column.kind == ColumnKind::kText ? column.cells[row] : column.number(row);
    has_missing |= std::isnan(value);
    if (std::isnan(value)) continue;
    values.insert(value);
    is_whole &= value == std::floor(value);
  }
  if (column.kind == ColumnKind::kText || values.size() <= kFewLevels)
    return static_cast<double>(values.size() + has_missing);
  return is_whole ? *values.rbegin() - *values.begin() + 1 : INFINITY;
}

class Splitter {
 public:
  Splitter(const KeyedRows& rows, double share)
      : rows_(rows), examples_(rows.examples), share_(share), entries_(examples_.size()) {
    for (uint32_t i = 0; i < entries_.size(); ++i) entries_[i] = {key_of(i), i};
    sort(entries_);
    for_each_run(entries_, [&](std::span<Entry> copies) {
      distinct_rows_.push_back(examples_.rows[copies[0].place]);
    });
  }

  size_t distinct() const { return distinct_rows_.size(); }
  bool mostly_repeats() const { return entries_.size() >= 2 * distinct(); }

  // Whether the rows fill the grid of their columns' values, as in a truth table or a survey with a
  // few questions. Equal rows are then separate observations, and new data will repeat them too.
  bool fills_grid() const {
    constexpr size_t kMostColumns = 64;
    const Dataset& data = rows_.data;
    if (!mostly_repeats() && distinct() > kFewDistinctRows) return false;
    if (data.holds_bytes() && element_count(data.shape) > kMostColumns) return false;
    const Table table = data.holds_bytes() ? data.as_table() : Table();
    const std::vector<Column>& columns = (data.holds_bytes() ? table : data.table).columns;
    const auto most_cells = static_cast<double>(mostly_repeats() ? 2 * distinct() : distinct());
    double cells = 1;
    size_t counted = 0;
    for (size_t i = 0; i < columns.size() && cells <= most_cells; ++i) {
      if (i == data.target_column || std::ranges::binary_search(rows_.earlier.ignored_columns, i))
        continue;
      cells *= count_levels(columns[i], distinct_rows_);
      ++counted;
    }
    return cells <= most_cells && (mostly_repeats() || counted > 1);
  }

  // Each copy is drawn by itself, and one of each is trained on.
  void take_observations() {
    std::vector<Entry> drawn = observations();
    take_lowest(drawn, true);
  }

  std::vector<Entry> observations() const {
    std::vector<Entry> observations = entries_;
    for_each_run(observations, [&](std::span<Entry> copies) {
      uint64_t last_answer = 0, repeat = 0;
      for (Entry& copy : copies) {
        const uint64_t answer = answer_key(copy.place);
        repeat = std::exchange(last_answer, answer) == answer ? repeat + 1 : 0;
        copy.key = joined_key(joined_key(copy.key, answer), repeat);
      }
      std::ranges::max_element(copies, {}, &Entry::key)->must_train = true;
    });
    sort(observations);
    return observations;
  }

  // `takes_unknown` allows rows of which the earlier model does not know whether it saw them.
  void take_rows(bool takes_unknown) {
    const auto count = static_cast<double>(entries_.size());
    const double most_copies = std::max(kDominantShare * share_ * count,
                                        kDominantCopies * count / static_cast<double>(distinct()));
    std::vector<Entry> candidates;
    for_each_run(entries_, [&](std::span<Entry> copies) {
      if (static_cast<double>(copies.size()) > most_copies) return;
      const uint64_t key = copies[0].key;
      copies[0].must_train =
          rows_.earlier.knows(key) ? rows_.earlier.contains(key) : !takes_unknown;
      candidates.insert(candidates.end(), copies.begin(), copies.end());
    });
    take_lowest(candidates, true);
  }

  // With the keys of their groups, if there are any.
  std::vector<Entry> members_of(const Grouping& grouping) const {
    std::vector<Entry> members = entries_;
    if (grouping.keys.empty()) return members;
    for (Entry& member : members) member.key = grouping.keys[examples_.rows[member.place]];
    sort(members);
    return members;
  }

  // `takes_unknown` allows groups of which the earlier model does not know whether it saw them.
  void take_groups(const Grouping& grouping, bool is_by_class, bool takes_unknown) {
    std::vector<Entry> members = members_of(grouping);
    if (members.front().key == members.back().key && grouping.units == "groups") {
      throw InputError("{}", is_by_class
                                 ? "all examples are in one group, so none can be held out"
                                 : "--split-by names a column that is the same in every row");
    }
    const auto is_known = [&](const Entry& entry) {
      return rows_.earlier.knows(key_of(entry.place));
    };
    const auto is_seen = [&](const Entry& entry) {
      return rows_.earlier.contains(key_of(entry.place));
    };
    for_each_run(members, [&](std::span<Entry> group) {
      group[0].must_train = std::ranges::any_of(group, is_seen) ||
                            !(takes_unknown || std::ranges::any_of(group, is_known));
    });
    take_lowest(members, is_by_class);
  }

  // Deals the runs of equal keys out, the largest first, each to the fold that has least of its
  // classes. Gives each example's fold.
  std::vector<size_t> deal(std::vector<Entry> members, Bounds<size_t> folds,
                           const std::string& units) const {
    std::vector<std::span<Entry>> groups;
    for_each_run(members, [&](std::span<Entry> group) { groups.push_back(group); });
    if (groups.size() < folds.low)
      throw InputError("it has only {} {}, which is too few {}", groups.size(), units,
                       folds.low == folds.high ? fmt::format("for --folds {}", folds.low)
                                               : "to tell the share of false alarms");
    const size_t count = std::min(folds.high, groups.size());
    std::ranges::stable_sort(groups, std::greater(), &std::span<Entry>::size);
    std::array<double, kMaxClasses> sizes{};
    for (const uint8_t label : examples_.labels) ++sizes[label];
    std::vector<std::array<double, kMaxClasses>> shares(count);
    std::vector<size_t> totals(count), fold_of(examples_.size());
    for (const std::span<Entry> group : groups) {
      std::vector<std::pair<double, size_t>> crowding(count);
      for (size_t fold = 0; fold < count; ++fold) {
        crowding[fold].second = totals[fold];
        for (const Entry& entry : group)
          crowding[fold].first += shares[fold][examples_.labels[entry.place]];
      }
      const size_t fold = std::ranges::min_element(crowding) - crowding.begin();
      totals[fold] += group.size();
      for (const Entry& entry : group) {
        fold_of[entry.place] = fold;
        shares[fold][examples_.labels[entry.place]] += 1 / sizes[examples_.labels[entry.place]];
      }
    }
    return fold_of;
  }

  // Folds of rows that follow each other, in the file or by a column. Equal ranks stay together.
  Grouping periods(const Column* by, size_t count) const {
    const auto rank = [&](uint32_t row) {
      const double value = by != nullptr ? by->number(row) : row;
      return std::isnan(value) ? -HUGE_VAL : value;
    };
    std::vector<uint32_t> order = examples_.rows;
    std::ranges::stable_sort(order, {}, rank);
    Grouping grouping{std::vector<uint64_t>(rows_.data.size()), "periods"};
    for (size_t i = 1; i < order.size(); ++i) {
      grouping.keys[order[i]] = rank(order[i]) == rank(order[i - 1]) ? grouping.keys[order[i - 1]]
                                                                     : i * count / order.size();
    }
    return grouping;
  }

  // Marks the copies of the marked rows too.
  void add_copies(std::vector<bool>& is_marked) {
    for_each_run(entries_, [&](std::span<Entry> copies) {
      if (std::ranges::none_of(copies, [&](const Entry& copy) -> bool {
            return is_marked[examples_.rows[copy.place]];
          }))
        return;
      for (const Entry& copy : copies) is_marked[examples_.rows[copy.place]] = true;
    });
  }

  // Without a column, a copy goes where its row first occurs if `joins_copies`.
  void take_last(const Column* by, bool joins_copies) {
    std::vector<double> ranks(rows_.data.size());
    for_each_run(entries_, [&](std::span<Entry> copies) {
      const uint32_t first = examples_.rows[std::ranges::min(copies, {}, &Entry::place).place];
      for (const Entry& copy : copies) {
        const uint32_t row = examples_.rows[copy.place];
        ranks[row] = by != nullptr ? by->number(row) : joins_copies ? first : row;
      }
    });
    Random unused(0, "validation split");
    take(split_last(
        examples_, std::llround(share_ * static_cast<double>(examples_.size())),
        [&](size_t row) { return ranks[row]; }, unused));
  }

  void take(const Split& split) {
    std::vector<bool> is_taken(rows_.data.size());
    for (const uint32_t row : split.taken.rows) is_taken[row] = true;
    for (Entry& entry : entries_) entry.is_held = is_taken[examples_.rows[entry.place]];
  }

  // Held-out rows that are copies of training rows join them.
  void return_copies() {
    for_each_run(entries_, [&](std::span<Entry> copies) {
      if (std::ranges::all_of(copies, &Entry::is_held)) return;
      for (Entry& copy : copies) copy.is_held = false;
    });
  }

  Split result() const {
    std::array<std::vector<uint32_t>, 2> places;
    for (const Entry& entry : entries_) places[entry.is_held].push_back(entry.place);
    Random random(0, "order of examples");
    for (std::vector<uint32_t>& side : places) random.shuffle(side);
    return {examples_.at(places[0]), examples_.at(places[1])};
  }

 private:
  uint64_t key_of(uint32_t place) const { return rows_.keys[examples_.rows[place]]; }

  uint64_t answer_key(uint32_t place) const {
    return rows_.classes.empty() ? std::bit_cast<uint64_t>(examples_.targets[place])
                                 : text_key(rows_.classes[examples_.labels[place]]);
  }

  void sort(std::vector<Entry>& entries) const {
    std::ranges::sort(entries, [&](const Entry& a, const Entry& b) {
      if (a.key != b.key) return a.key < b.key;
      return std::pair(answer_key(a.place), a.place) < std::pair(answer_key(b.place), b.place);
    });
  }

  // Takes the runs of equal keys that lie in the lowest share of all keys. Where luck gives a small
  // class far too few or too many, its cut moves. Every class keeps a run to train on.
  void take_lowest(std::span<Entry> sorted, bool is_by_class) {
    const auto stratum = [&](const Entry& entry) {
      return is_by_class ? examples_.labels[entry.place] : 0;
    };
    std::array<double, kMaxClasses> sizes{}, held{};
    std::array<Entry*, kMaxClasses> highest{};
    for (Entry& entry : sorted) {
      ++sizes[stratum(entry)];
      highest[examples_.labels[entry.place]] = &entry;
    }
    for (Entry* entry : highest) {
      if (entry != nullptr) entry->must_train = true;
    }
    std::vector<bool> is_held(examples_.size());
    for_each_run(sorted, [&](std::span<Entry> run) {
      if (std::ranges::any_of(run, &Entry::must_train)) return;
      const double size = sizes[stratum(run[0])], due = share_ * size;
      const double least = due < 1 ? 0 : due * (1 - kShareTolerance),
                   most = std::min(due * (1 + kShareTolerance), (due + size) / 2);
      const bool is_low = static_cast<double>(run[0].key) * 0x1p-64 < share_;
      if (held[stratum(run[0])] >= (is_low ? most : least)) return;
      for (const Entry& entry : run) {
        is_held[entry.place] = true;
        ++held[stratum(entry)];
      }
    });
    for (Entry& entry : entries_) entry.is_held = is_held[entry.place];
  }

  const KeyedRows& rows_;
  const Examples& examples_;
  const double share_;
  std::vector<Entry> entries_;           // By the key of the row, and then by its answer.
  std::vector<uint32_t> distinct_rows_;  // One of each key.
};

// A model of release 0.1 does not know its rows, and one that went on from it knows few. If the
// data is the same, the split of that release still holds out rows that neither has seen.
std::optional<Split> inherited_split(Splitter splitter, const KeyedRows& rows,
                                     const DataOptions& options) {
  splitter.take(released_split(rows.data, rows.examples, true, options));
  splitter.return_copies();
  Split split = splitter.result();
  const TrainedRows& earlier = rows.earlier;
  const bool is_clean = earlier.matches(rows.keys, split.taken.rows) == 0 &&
                        earlier.matches(rows.keys, split.rest.rows) >= kConvincingMatches;
  return earlier.empty() || is_clean ? std::optional(std::move(split)) : std::nullopt;
}

void drop_neighbours(Split& split, const KeyedRows& rows) {
  if (rows.sequence.stretches.empty()) return;
  split.rest =
      split.rest.without(with_neighbours(split.taken.rows, rows.sequence, rows.data.size()));
  if (split.rest.size() == 0)
    throw InputError(
        "every window overlaps a held-out one; give a longer --hop, or more recordings");
}

std::string note_on_groups(const Grouping& grouping, const Examples& all, const Examples& held) {
  const auto count = [&](const Examples& examples) {
    std::set<uint64_t> keys;
    for (const uint32_t row : examples.rows) keys.insert(grouping.keys[row]);
    return keys.size();
  };
  return fmt::format(
      "{} held out whole: {} of {}{}", grouping.units, count(held), count(all),
      grouping.units == "stretches" ? "; a new recording may score lower than they do" : "");
}

}  // namespace

double validation_share(size_t examples, const DataOptions& options) {
  return options.validation_share.value_or(usual_share(examples));
}

Split hold_out(const KeyedRows& rows, double share, const DataOptions& options,
               std::vector<std::string>& notes) {
  const Column* const by = split_column(rows.data, options);
  const TrainedRows& earlier = rows.earlier;
  Splitter splitter(rows, share);
  if (share == 0) return splitter.result();
  const bool has_copies = !splitter.fills_grid();
  const bool is_usual = options.split == SplitRule::kRandom && !options.validation_share;
  if (is_usual && has_copies && splitter.mostly_repeats() &&
      splitter.distinct() <= kFewDistinctRows) {
    notes.push_back(fmt::format("none are held out, as the rows are copies of only {} examples",
                                splitter.distinct()));
    return splitter.result();
  }

  const bool knows_too_few = earlier.known_share() < share * (1 - kShareTolerance);
  if (rows.continues && has_copies && (earlier.empty() || knows_too_few)) {
    if (earlier.empty()) {
      notes.emplace_back(
          "the model to start from is too old to know its training rows; unless this is the same "
          "data in the same order, give --validation");
    }
    if (std::optional<Split> split = inherited_split(splitter, rows, options)) return *split;
  }

  constexpr size_t kBlocks = 10;
  const Grouping grouping = grouping_of(rows, by, kBlocks, options);
  const bool is_new_data = earlier.matches(rows.keys, rows.examples.rows) == 0;
  if (options.split == SplitRule::kOrder) {
    splitter.take_last(by, has_copies);
  } else if (!grouping.keys.empty()) {
    splitter.take_groups(grouping, by == nullptr, by != nullptr || is_new_data);
  } else if (!has_copies) {
    splitter.take_observations();
  } else {
    if (knows_too_few && !is_new_data) {
      notes.emplace_back(
          "few rows are known to be new to the model to start from, so few are held out; "
          "--validation gives others");
    }
    splitter.take_rows(knows_too_few && is_new_data);
  }
  if (has_copies) splitter.return_copies();
  Split split = splitter.result();
  if (options.split != SplitRule::kRows) drop_neighbours(split, rows);
  if (!grouping.keys.empty()) notes.push_back(note_on_groups(grouping, rows.examples, split.taken));
  if (!has_copies) return split;
  if (const size_t seen = earlier.count_among(rows.keys, split.taken.rows); seen > 0) {
    throw InputError(
        "the model to start from was trained on about {} of the {} rows that this --split would "
        "hold out; give --validation, or --validation-share 0",
        seen, split.taken.size());
  }
  return split;
}

Partition partition(const KeyedRows& rows, Bounds<size_t> count, const DataOptions& options) {
  const Column* const by = split_column(rows.data, options);
  Splitter splitter(rows, 0);
  const bool has_copies = !splitter.fills_grid();
  const Grouping grouping = options.split == SplitRule::kOrder
                                ? splitter.periods(by, count.high)
                                : grouping_of(rows, by, count.high, options);
  Partition result{{}, grouping.keys.empty() ? "rows" : grouping.units, grouping.keys};
  const std::vector<size_t> fold_of =
      splitter.deal(has_copies || !grouping.keys.empty() ? splitter.members_of(grouping)
                                                         : splitter.observations(),
                    count, result.units);
  const Sequence none;
  for (size_t fold = 0, last = std::ranges::max(fold_of); fold <= last; ++fold) {
    std::vector<uint32_t> places;
    for (uint32_t i = 0; i < fold_of.size(); ++i) {
      if (fold_of[i] == fold) places.push_back(i);
    }
    Examples tested = rows.examples.at(places);
    std::vector<bool> set_aside = with_neighbours(
        tested.rows, options.split == SplitRule::kRows ? none : rows.sequence, rows.data.size());
    if (has_copies) splitter.add_copies(set_aside);
    if (std::ranges::all_of(rows.examples.rows,
                            [&](uint32_t row) -> bool { return set_aside[row]; }))
      throw InputError("all examples are copies or neighbours of those in fold {}", fold + 1);
    result.folds.push_back({std::move(tested), std::move(set_aside)});
  }
  return result;
}

Split released_split(const Dataset& data, const Examples& examples, bool holds_out,
                     const DataOptions& options) {
  const size_t size = examples.size();
  size_t count = std::min(size / 10, 3000 + size / 100);
  if (options.validation_share) count = std::llround(*options.validation_share * size);
  if (!holds_out) count = 0;
  Random random(0, "validation split");
  if (options.split == SplitRule::kRandom || options.split == SplitRule::kRows || count == 0)
    return split_by_class(examples, count, random);
  const Column* const by = split_column(data, options);
  if (options.split == SplitRule::kOrder) {
    const auto rank = [&](size_t row) { return by != nullptr ? by->number(row) : row; };
    return split_last(examples, count, rank, random);
  }
  const Column groups = by->as_text(data.size());
  std::map<std::string_view, double> ranks;
  for (const std::string& text : groups.texts) ranks[text];
  for (auto& [text, rank] : ranks) rank = random.uniform();
  return split_last(
      examples, count, [&](size_t row) { return ranks[groups.texts[groups.code(row)]]; }, random);
}

}  // namespace ratoon
