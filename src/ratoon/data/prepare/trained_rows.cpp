#include "ratoon/data/prepare/trained_rows.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

constexpr size_t kKeyDigits = 8;

}  // namespace

void TrainedRows::add(std::span<const uint64_t> keys, std::span<const uint32_t> rows) {
  count_ += rows.size() - count_among(keys, rows);
  std::set<uint32_t> lowest(lowest_.begin(), lowest_.end());
  for (const uint32_t row : rows) {
    const uint32_t key = short_key(keys[row]);
    if (lowest.size() == kMostKeys && key >= *lowest.rbegin()) continue;
    lowest.insert(key);
    if (lowest.size() > kMostKeys) lowest.erase(std::prev(lowest.end()));
  }
  lowest_.assign(lowest.begin(), lowest.end());
}

double TrainedRows::known_share() const { return is_complete() ? 1 : lowest_.back() * 0x1p-32; }

bool TrainedRows::contains(uint64_t key) const {
  return knows(key) && std::ranges::binary_search(lowest_, short_key(key));
}

size_t TrainedRows::matches(std::span<const uint64_t> keys, std::span<const uint32_t> rows) const {
  std::set<uint32_t> found;
  for (const uint32_t row : rows) {
    if (contains(keys[row])) found.insert(short_key(keys[row]));
  }
  return found.size();
}

size_t TrainedRows::count_among(std::span<const uint64_t> keys,
                                std::span<const uint32_t> rows) const {
  if (is_complete())
    return std::ranges::count_if(rows, [&](uint32_t row) { return contains(keys[row]); });
  // One match may be a common row, or two short keys that are equal by chance.
  const size_t found = matches(keys, rows);
  return found < 2 ? 0 : std::min(rows.size(), count_ * found / kMostKeys);
}

void to_json(nlohmann::json& json, const TrainedRows& trained) {
  json = {{"count", trained.count_},
          {"ignored", trained.ignored_columns},
          {"keys", fmt::format("{:08x}", fmt::join(trained.lowest_, ""))}};
}

void from_json(const nlohmann::json& json, TrainedRows& trained) {
  json.at("count").get_to(trained.count_);
  json.at("ignored").get_to(trained.ignored_columns);
  const std::string digits = json.at("keys");
  bool is_sound = digits.size() % kKeyDigits == 0;
  trained.lowest_.resize(digits.size() / kKeyDigits);
  for (const char* next = digits.data(); uint32_t& key : trained.lowest_) {
    is_sound &= std::from_chars(next, next + kKeyDigits, key, 16).ptr == next + kKeyDigits;
    next += kKeyDigits;
  }
  if (!is_sound || trained.lowest_.size() > TrainedRows::kMostKeys ||
      !std::ranges::is_sorted(trained.lowest_) ||
      !std::ranges::is_sorted(trained.ignored_columns)) {
    throw InputError("damaged: its record of the training rows is impossible");
  }
}

}  // namespace ratoon
