#include <algorithm>

#include "ratoon/model/expression/evaluator.h"

namespace ratoon::synth {
namespace {

bool encode_item(Datum datum, Type type, bool in_list, size_t limit, Bytes& out) {
  if (type.is_number() || (type.depth > 0 && in_list)) append_integer(datum.n, out);
  if (type.depth > 0) {
    return std::ranges::all_of(items_in(datum), [&](Datum item) {
      return encode_item(item, type.item(), true, limit, out);
    });
  }
  if (type == kTextType) {
    std::ranges::copy(text_in(datum), std::back_inserter(out));
    if (in_list) out.push_back(kStringEnd);
  }
  return out.size() <= limit;
}

}  // namespace

Datum DatumStore::add(ByteView bytes, ValueType type) { return take(bytes, type, false); }

Datum DatumStore::take(ByteView& bytes, ValueType type, bool in_list) {
  const auto skip = [&](size_t count) { bytes = bytes.subspan(std::min(count, bytes.size())); };
  const auto integer = [&] {
    const int64_t value = integer_at(bytes);
    skip(kIntegerBytes);
    return value;
  };
  if (type.depth > 0) {
    const int64_t length = in_list ? integer() : INT64_MAX;
    std::vector<Datum> items;
    while (!bytes.empty() && std::ssize(items) < length)
      items.push_back(take(bytes, {type.base, type.depth - 1}, true));
    if (items.empty()) return {"", 0};
    const std::vector<Datum>& list = lists_.emplace_back(std::move(items));
    return {list.data(), std::ssize(list)};
  }
  if (type.base == ValueType::kBoolean) return {"", integer() != 0};
  if (type.base != ValueType::kString) return {"", integer()};
  const ByteView text(bytes.begin(), in_list ? std::ranges::find(bytes, kStringEnd) : bytes.end());
  skip(text.size() + 1);
  return text.empty() ? Datum{"", 0} : Datum{text.data(), std::ssize(text)};
}

bool encode_datum(Datum datum, Type type, size_t limit, Bytes& out) {
  return encode_item(datum, type, false, limit, out);
}

}  // namespace ratoon::synth
