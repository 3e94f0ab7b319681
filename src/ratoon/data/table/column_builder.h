#pragma once

#include "ratoon/data/read/read_options.h"
#include "ratoon/data/table/table.h"

namespace ratoon {

// Collects one column of a text file in little memory: each distinct text once, with a code of as
// few bytes as will do for each row. A column of very many distinct numbers keeps just the numbers.
class ColumnBuilder {
 public:
  // The options must outlive it. `usual_mark` holds if the first numbers show no decimal mark.
  ColumnBuilder(const ReadOptions& options, bool keeps_texts, Decimal usual_mark,
                size_t table_columns);

  // Throws InputError if the text is not UTF-8.
  void add(std::string_view text);
  // Its texts have no meanings yet.
  Column finish();

 private:
  struct Slot {
    uint64_t key = 0;  // A short text itself, or a hash. 0 marks an empty slot.
    uint32_t code = 0;
  };

  Slot& slot_for(uint64_t key, std::string_view text);
  uint32_t add_text(uint64_t key, std::string_view text);
  void add_number(std::string_view text);
  void switch_to_numbers_if_plain();
  Numbers take_codes();

  const ReadOptions& options_;
  bool keeps_texts_;
  size_t most_number_texts_;
  std::vector<Slot> slots_;
  std::vector<std::string> texts_;
  // Only the last of these that is not empty is in use.
  std::vector<uint8_t> codes8_;
  std::vector<uint16_t> codes16_;
  std::vector<uint32_t> codes32_;
  std::vector<double> numbers_;
  Decimal mark_;
  Notation shown_;  // By the numbers that came as texts.
  std::optional<Column::Oddity> oddity_;
};

}  // namespace ratoon
