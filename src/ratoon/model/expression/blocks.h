#pragma once

// What each building block of an expression does. This is C99, which the library compiles and the
// C export embeds; blocks.py says the same in Python. An export takes only the paragraphs that it
// needs, so each paragraph defines one name, and may use those above it. The includer supplies
// <stdint.h>, <string.h>, block_types.h and the four unicode_ functions.

// NOLINTBEGIN(modernize-use-nullptr,bugprone-casting-through-void)

static inline Value value_of(const void* data, int64_t n) {
  Value value = {data, n};
  return value;
}

static inline Value nothing(void) { return value_of("", 0); }

static inline Value boxed(int64_t number) { return value_of("", number); }

static inline Value text_from(const char* string) {
  return value_of(string, (int64_t)strlen(string));
}

static inline const char* start_of(Value text) { return (const char*)text.data; }

static inline const char* end_of(Value text) { return start_of(text) + text.n; }

static inline const Value* items_of(Value list) { return (const Value*)list.data; }

static inline Value between(const char* start, const char* end) {
  return value_of(start, end - start);
}

static inline Value fail(Work* w) {
  w->failed = 1;
  return nothing();
}

static inline Value miss(Work* w) {
  w->missed = 1;
  return nothing();
}

static inline void put(Work* w, Value text) {
  if (text.n > w->end - w->next) {
    w->failed = 1;
  } else {
    memcpy(w->next, text.data, (size_t)text.n);
    w->next += text.n;
  }
}

/* Room for a list, or null. */
static inline Value* reserve(Work* w, int64_t count) {
  const int64_t gap = (int64_t)(-(uintptr_t)w->next % sizeof(int64_t));
  Value* items;
  if (count >= (w->end - w->next - gap) / (int64_t)sizeof(Value)) {
    w->failed = 1;
    return 0;
  }
  items = (Value*)(void*)(w->next + gap);
  w->next = (char*)(items + count);
  return items;
}

static inline int32_t take_code(const char** at) {
  const unsigned char lead = (unsigned char)*(*at)++;
  int more = lead < 0xC0 ? 0 : lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  int32_t point = more ? lead & (0x3F >> more) : lead;
  for (; more > 0; --more) point = point << 6 | (*(*at)++ & 0x3F);
  return point;
}

static inline void put_code(Work* w, int32_t point) {
  const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  unsigned char bytes[4];
  for (int i = more; i > 0; --i, point >>= 6) bytes[i] = (unsigned char)(0x80 | (point & 0x3F));
  bytes[0] = (unsigned char)(more ? (0xFF80 >> more | point) : point);
  put(w, value_of(bytes, more + 1));
}

/* A character takes in its accents, and an emoji or a flag all its parts. */
static const char* end_of_cluster(const char* at, const char* end) {
  int32_t last = take_code(&at);
  for (int count = 1; at < end; ++count) {
    const char* after = at;
    const int32_t next = take_code(&after);
    const int is_flag =
        count == 1 && last >= 0x1F1E6 && last <= 0x1F1FF && next >= 0x1F1E6 && next <= 0x1F1FF;
    if (!is_flag && !unicode_joins(next) && !(last == 0x200D && next >= 0x80)) break;
    last = next;
    at = after;
  }
  return at;
}

static inline const char* next_character(const char* at, const char* end) {
  if (at + 1 == end || !((at[0] | at[1]) & 0x80)) return at + 1;
  return end_of_cluster(at, end);
}

static inline int kind_at(const char* at) {
  const int32_t point = take_code(&at);
  if (point >= 'a' && point <= 'z') return SMALL;
  if (point >= '0' && point <= '9') return DIGIT;
  if (point >= 'A' && point <= 'Z') return CAPITAL;
  if (point == ' ' || (point >= 9 && point <= 13)) return SPACE;
  if (point < 0x80) return point == '.' ? POINT : SIGN;
  if (point == 0xA0 || point == 0x202F || point == 0x3000) return SPACE;
  return !unicode_is_letter(point) ? SIGN : unicode_lower(point) != point ? CAPITAL : SMALL;
}

static inline int is_ascii(Value text) {
  uint64_t all = 0, word;
  int64_t i = 0;
  for (; i + 8 <= text.n; i += 8, all |= word) memcpy(&word, start_of(text) + i, 8);
  for (; i < text.n; ++i) all |= (unsigned char)start_of(text)[i];
  return (all & 0x8080808080808080) == 0;
}

static inline int64_t length(Value text) {
  int64_t count = 0;
  const char* end = end_of(text);
  if (is_ascii(text)) return text.n;
  for (const char* at = start_of(text); at < end; at = next_character(at, end)) ++count;
  return count;
}

/* Where a character starts. A negative index counts from the end. */
static const char* place(Work* w, Value text, int64_t index) {
  const char *at = start_of(text), *end = end_of(text);
  if (index < 0) index += length(text);
  if (index >= 0 && index <= text.n && is_ascii(text)) return at + index;
  for (; index > 0 && at < end; --index) at = next_character(at, end);
  if (index != 0) w->missed = 1;
  return at;
}

static inline int starts_with(Value text, Value part) {
  const char *at = start_of(text), *end = end_of(text);
  if (part.n > text.n || memcmp(at, part.data, (size_t)part.n) != 0) return 0;
  while (at < start_of(text) + part.n) at = next_character(at, end);
  return at == start_of(text) + part.n;
}

/* Where the part next occurs, or the end. An empty part occurs nowhere. */
static inline const char* seek(const char* at, const char* end, Value part) {
  if (part.n == 0) return end;
  for (; at < end; at = next_character(at, end)) {
    if (*at == *start_of(part) && starts_with(between(at, end), part)) break;
  }
  return at;
}

static int64_t count(Value text, Value part) {
  int64_t found = 0;
  const char* end = end_of(text);
  for (const char* at = start_of(text); (at = seek(at, end, part)) < end; at += part.n) ++found;
  return found;
}

static int contains(Value text, Value part) {
  return seek(start_of(text), end_of(text), part) < end_of(text);
}

static int64_t find(Work* w, Value text, Value part) {
  const char* at = seek(start_of(text), end_of(text), part);
  return at < end_of(text) ? length(between(start_of(text), at)) : miss(w).n - 1;
}

static int ends_with(Value text, Value part) {
  const char *at = start_of(text), *end = end_of(text);
  while (end - at > part.n) at = next_character(at, end);
  return starts_with(between(at, end), part);
}

static Value concat(Work* w, Value left, Value right) {
  const char* start = w->next;
  if (end_of(left) == start) {
    start = start_of(left);
  } else {
    put(w, left);
  }
  put(w, right);
  return between(start, w->next);
}

/* Where a field starts, or null. */
static const char* field_start(Value text, Value separator, int64_t index) {
  const char *at = start_of(text), *end = end_of(text);
  if (index < 0) index += count(text, separator) + 1;
  for (; index > 0 && (at = seek(at, end, separator)) < end; --index) at += separator.n;
  return index == 0 ? at : 0;
}

static Value field(Work* w, Value text, Value separator, int64_t index) {
  const char* at = field_start(text, separator, index);
  const Value found = at ? between(at, seek(at, end_of(text), separator)) : miss(w);
  if (found.n == text.n) w->missed = 1;
  return found;
}

static Value fields_from(Work* w, Value text, Value separator, int64_t index) {
  const char* at = field_start(text, separator, index);
  if (at == start_of(text)) w->missed = 1;
  return at ? between(at, end_of(text)) : miss(w);
}

static Value fields_before(Work* w, Value text, Value separator, int64_t index) {
  const char* at = field_start(text, separator, index);
  if (!at || at == start_of(text)) w->missed = 1;
  if (!at && index > 0) return text;
  return at && at > start_of(text) ? between(start_of(text), at - separator.n) : nothing();
}

/* The next run of characters of a kind, which is empty if there is none. */
static inline Value next_run(const char* at, const char* end, int64_t kind) {
  const char* start;
  while (at < end && !(kind_at(at) & kind)) at = next_character(at, end);
  for (start = at; at < end && (kind_at(at) & kind);) at = next_character(at, end);
  return between(start, at);
}

static int64_t count_runs(Value text, int64_t kind) {
  int64_t found = 0;
  Value last = value_of(text.data, 0);
  while ((last = next_run(end_of(last), end_of(text), kind)).n > 0) ++found;
  return found;
}

/* A run that is not there is empty, and at the text's end. */
static Value run(Work* w, Value text, int64_t kind, int64_t index) {
  Value found = value_of(text.data, 0);
  if (index < 0) index += count_runs(text, kind);
  for (; index >= 0 && (found = next_run(end_of(found), end_of(text), kind)).n > 0; --index) {
    if (index == 0) return found;
  }
  return value_of(end_of(text), miss(w).n);
}

static Value before_run(Work* w, Value text, int64_t kind, int64_t index) {
  return between(start_of(text), start_of(run(w, text, kind, index)));
}

static Value through_run(Work* w, Value text, int64_t kind, int64_t index) {
  return between(start_of(text), end_of(run(w, text, kind, index)));
}

static Value from_run(Work* w, Value text, int64_t kind, int64_t index) {
  return between(start_of(run(w, text, kind, index)), end_of(text));
}

static Value after_run(Work* w, Value text, int64_t kind, int64_t index) {
  return between(end_of(run(w, text, kind, index)), end_of(text));
}

static Value keep(Work* w, Value text, int64_t kind) {
  const char* start = w->next;
  Value last = value_of(text.data, 0);
  while ((last = next_run(end_of(last), end_of(text), kind)).n > 0) put(w, last);
  return between(start, w->next);
}

static Value discard(Work* w, Value text, int64_t kind) { return keep(w, text, ~kind); }

static int is_all(Value text, int64_t kind) {
  return text.n > 0 && next_run(start_of(text), end_of(text), kind).n == text.n;
}

static Value sift(Work* w, Value text, Value set, int wanted) {
  const char *start = w->next, *end = end_of(text);
  for (const char *at = start_of(text), *next; at < end; at = next) {
    next = next_character(at, end);
    if (contains(set, between(at, next)) == wanted) put(w, between(at, next));
  }
  return between(start, w->next);
}

static Value only(Work* w, Value text, Value set) { return sift(w, text, set, 1); }

static Value without(Work* w, Value text, Value set) { return sift(w, text, set, 0); }

static Value trim(Value text) {
  const Value first = next_run(start_of(text), end_of(text), ~SPACE);
  Value last = first, next;
  while ((next = next_run(end_of(last), end_of(text), ~SPACE)).n > 0) last = next;
  return between(start_of(first), end_of(last));
}

static Value take(Work* w, Value text, int64_t index) {
  return between(start_of(text), place(w, text, index));
}

static Value drop(Work* w, Value text, int64_t index) {
  return between(place(w, text, index), end_of(text));
}

static Value part(Work* w, Value text, int64_t index, int64_t characters) {
  return take(w, drop(w, text, index), characters);
}

static Value character_at(Work* w, Value text, int64_t index) {
  return index < 0 && index < -length(text) ? miss(w) : part(w, text, index, 1);
}

static void put_in_case(Work* w, Value text, int is_upper) {
  for (const char* at = start_of(text); at < end_of(text);) {
    const int32_t point = take_code(&at);
    if (is_upper && point == 0xDF) {
      put(w, value_of("SS", 2));
    } else {
      put_code(w, is_upper ? unicode_upper(point) : unicode_lower(point));
    }
  }
}

static Value upper(Work* w, Value text) {
  const char* start = w->next;
  put_in_case(w, text, 1);
  return between(start, w->next);
}

static Value lower(Work* w, Value text) {
  const char* start = w->next;
  put_in_case(w, text, 0);
  return between(start, w->next);
}

static Value capitalize(Work* w, Value text) {
  const char *start = w->next, *end = end_of(text);
  const char* second = text.n > 0 ? next_character(start_of(text), end) : end;
  put_in_case(w, between(start_of(text), second), 1);
  put_in_case(w, between(second, end), 0);
  return between(start, w->next);
}

static Value title(Work* w, Value text) {
  const char *start = w->next, *end = end_of(text);
  for (const char* at = start_of(text); at < end;) {
    const Value word = next_run(at, end, CAPITAL | SMALL);
    put(w, between(at, start_of(word)));
    capitalize(w, word);
    at = end_of(word);
  }
  return between(start, w->next);
}

static Value reverse(Work* w, Value text) {
  const char *start = w->next, *end = end_of(text);
  put(w, text);
  for (const char *at = start_of(text), *next; at < end && !w->failed; at = next) {
    next = next_character(at, end);
    memcpy(w->next - (next - start_of(text)), at, (size_t)(next - at));
  }
  return between(start, w->next);
}

static Value replace(Work* w, Value text, Value old, Value substitute) {
  const char *start = w->next, *at = start_of(text), *end = end_of(text);
  for (const char* found; (found = seek(at, end, old)) < end; at = found + old.n) {
    put(w, between(at, found));
    put(w, substitute);
  }
  put(w, between(at, end));
  return between(start, w->next);
}

static Value repeat(Work* w, Value text, int64_t times) {
  const char* start = w->next;
  if (text.n > 0 && times > (w->end - w->next) / text.n) return fail(w);
  for (; times > 0 && text.n > 0; --times) put(w, text);
  return between(start, w->next);
}

static Value pad_left(Work* w, Value text, int64_t width, Value filler) {
  return concat(w, repeat(w, filler, width > 0 ? width - length(text) : 0), text);
}

static Value pad_right(Work* w, Value text, int64_t width, Value filler) {
  return concat(w, text, repeat(w, filler, width > 0 ? width - length(text) : 0));
}

static inline int same(Value left, Value right) {
  if (left.n != right.n || left.n == 0) return left.n == right.n;
  return *start_of(left) == *start_of(right) && memcmp(left.data, right.data, (size_t)left.n) == 0;
}

/* A table is a list of the rest of the table, a key and a value. */
static Value entry(Work* w, Value rest, Value key, Value value) {
  Value* items = reserve(w, 3);
  if (!items) return nothing();
  items[0] = rest, items[1] = key, items[2] = value;
  return value_of(items, 3);
}

static Value look_up(Work* w, Value text, Value table) {
  for (; table.n > 0; table = items_of(table)[0]) {
    if (same(items_of(table)[1], text)) return items_of(table)[2];
  }
  w->missed = 1;
  return text;
}

static Value number_entry(Work* w, Value rest, Value key, int64_t value) {
  return entry(w, rest, key, boxed(value));
}

static int64_t look_up_number(Value text, Value table, int64_t otherwise) {
  for (; table.n > 0; table = items_of(table)[0]) {
    if (same(items_of(table)[1], text)) return items_of(table)[2].n;
  }
  return otherwise;
}

static inline int64_t add(Work* w, int64_t a, int64_t b) {
  return (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b) ? fail(w).n : a + b;
}

static inline int64_t subtract(Work* w, int64_t a, int64_t b) {
  return (b < 0 ? a > INT64_MAX + b : a < INT64_MIN + b) ? fail(w).n : a - b;
}

static inline uint64_t magnitude(int64_t a) { return a < 0 ? 0 - (uint64_t)a : (uint64_t)a; }

static inline int64_t multiply(Work* w, int64_t a, int64_t b) {
  const uint64_t x = magnitude(a), y = magnitude(b);
  return (x | y) >> 31 && y > 0 && x > INT64_MAX / y ? fail(w).n : a * b;
}

/* It rounds down, as Python does. */
static inline int64_t divide(Work* w, int64_t a, int64_t b) {
  if (b == 0 || (b == -1 && a == INT64_MIN)) return fail(w).n;
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline int64_t modulo(Work* w, int64_t a, int64_t b) {
  if (b == 0 || b == -1) return b == 0 ? fail(w).n : 0;
  return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
}

static inline int64_t absolute(Work* w, int64_t a) { return a < 0 ? subtract(w, 0, a) : a; }

static inline int64_t minimum(int64_t a, int64_t b) { return a < b ? a : b; }

static inline int64_t maximum(int64_t a, int64_t b) { return a > b ? a : b; }

static inline int less(int64_t a, int64_t b) { return a < b; }

static inline int greater(int64_t a, int64_t b) { return a > b; }

static Value thousands(Work* w, int64_t integer, Value mark) {
  char figures[20];
  const char* start = w->next;
  int used = 0;
  for (uint64_t left = magnitude(integer); used == 0 || left > 0; left /= 10) {
    figures[used++] = (char)('0' + left % 10);
  }
  if (integer < 0) put(w, value_of("-", 1));
  while (used-- > 0) {
    put(w, value_of(figures + used, 1));
    if (used > 0 && used % 3 == 0) put(w, mark);
  }
  return between(start, w->next);
}

static Value decimal(Work* w, int64_t integer) { return thousands(w, integer, nothing()); }

static Value padded(Work* w, int64_t integer, int64_t width) {
  const Value text = decimal(w, integer), zero = value_of("0", 1);
  if (integer >= 0 || width < 1 || w->failed) return pad_left(w, text, width, zero);
  return concat(w, value_of("-", 1), pad_left(w, drop(w, text, 1), width - 1, zero));
}

static inline int is_figure(char c) { return c >= '0' && c <= '9'; }

/* The next digits, with a minus sign unless a letter or a digit is before that. */
static Value next_number(Value text, const char* at) {
  const char *start, *end = end_of(text);
  while (at < end && !is_figure(*at)) ++at;
  for (start = at; at < end && is_figure(*at);) ++at;
  if (start < end && start > start_of(text) && start[-1] == '-') {
    const char before = start - 1 > start_of(text) ? start[-2] : ' ';
    start -= !is_figure(before) && !((before | 32) >= 'a' && (before | 32) <= 'z');
  }
  return between(start, at);
}

static int64_t read_number(Work* w, Value text) {
  const int sign = *start_of(text) == '-' ? -1 : 1;
  int64_t integer = 0;
  for (const char* at = start_of(text) + (sign < 0); at < end_of(text); ++at) {
    integer = add(w, multiply(w, integer, 10), sign * (*at - '0'));
  }
  return integer;
}

static int64_t number(Work* w, Value text, int64_t index) {
  Value found = value_of(text.data, 0);
  if (index < 0) {
    while ((found = next_number(text, end_of(found))).n > 0) ++index;
    found = value_of(text.data, 0);
  }
  for (; index >= 0 && (found = next_number(text, end_of(found))).n > 0; --index) {
    if (index == 0) return read_number(w, found);
  }
  return miss(w).n;
}

/* The first number, with so many decimals. Halves go away from zero. */
static Value rounded(Work* w, Value text, int64_t places) {
  const Value whole = next_number(text, start_of(text));
  const char *at = end_of(whole), *end = end_of(text);
  int64_t units, unit = 1;
  Value result;
  if (places < 0 || places > 17) return fail(w);
  if (whole.n == 0) return miss(w);
  units = absolute(w, read_number(w, whole));
  at = at < end && *at == '.' ? at + 1 : end;
  for (int64_t i = 0; i < places; ++i, unit *= 10) {
    units = add(w, multiply(w, units, 10), at < end && is_figure(*at) ? *at++ - '0' : 0);
  }
  units = add(w, units, at < end && is_figure(*at) && *at >= '5');
  result = concat(w, value_of("-", *start_of(whole) == '-' && units > 0), decimal(w, units / unit));
  if (places == 0) return result;
  return concat(w, concat(w, result, value_of(".", 1)), padded(w, units % unit, places));
}

static const char months[12][10] = {"January",   "February", "March",    "April",
                                    "May",       "June",     "July",     "August",
                                    "September", "October",  "November", "December"};

static Value month_name(Work* w, int64_t month) {
  return month >= 1 && month <= 12 ? text_from(months[month - 1]) : miss(w);
}

/* Of the first word that is three or more of a month's first letters. */
static int64_t month_number(Work* w, Value text) {
  Value word = value_of(text.data, 0);
  while ((word = next_run(end_of(word), end_of(text), CAPITAL | SMALL)).n > 0) {
    for (int64_t month = 1; month <= 12 && word.n >= 3 && word.n <= 9; ++month) {
      const char* name = months[month - 1];
      int64_t i = 0;
      while (i < word.n && name[i] && (start_of(word)[i] | 32) == (name[i] | 32)) ++i;
      if (i == word.n) return month;
    }
  }
  return miss(w).n;
}

static int64_t code(Work* w, Value text) {
  const char* at = start_of(text);
  return text.n > 0 ? take_code(&at) : miss(w).n;
}

static Value character(Work* w, int64_t point) {
  const char* start = w->next;
  if (point < 1 || point > 0x10FFFF || (point >= 0xD800 && point < 0xE000)) return miss(w);
  put_code(w, (int32_t)point);
  return between(start, w->next);
}

static Value split(Work* w, Value text, Value separator) {
  const int64_t total = count(text, separator) + 1;
  const char* at = start_of(text);
  Value* items = reserve(w, total);
  if (!items) return nothing();
  for (int64_t i = 0; i < total; ++i) {
    if (i > 0) at = end_of(items[i - 1]) + separator.n;
    items[i] = between(at, seek(at, end_of(text), separator));
  }
  return value_of(items, total);
}

static Value runs(Work* w, Value text, int64_t kind) {
  const int64_t total = count_runs(text, kind);
  Value* items = reserve(w, total);
  if (!items) return nothing();
  for (int64_t i = 0; i < total; ++i) {
    items[i] = next_run(i > 0 ? end_of(items[i - 1]) : start_of(text), end_of(text), kind);
  }
  return value_of(items, total);
}

static Value characters(Work* w, Value text) {
  Value* items = reserve(w, text.n);
  int64_t total = 0;
  for (const char* at = start_of(text); items && at < end_of(text); at = end_of(items[total++])) {
    items[total] = between(at, next_character(at, end_of(text)));
  }
  return items ? value_of(items, total) : nothing();
}

static Value codes(Work* w, Value text) {
  Value* items = reserve(w, text.n);
  int64_t total = 0;
  for (const char* at = start_of(text); items && at < end_of(text);) {
    items[total++] = boxed(take_code(&at));
  }
  return items ? value_of(items, total) : nothing();
}

static Value digits(Work* w, int64_t integer) {
  int64_t total = 1;
  uint64_t left;
  Value* items;
  for (left = magnitude(integer); left > 9; left /= 10) ++total;
  items = reserve(w, total);
  left = magnitude(integer);
  for (int64_t i = total; items && i > 0; left /= 10) items[--i] = boxed((int64_t)(left % 10));
  return items ? value_of(items, total) : nothing();
}

static Value join(Work* w, Value list, Value separator) {
  const char* start = w->next;
  for (int64_t i = 0; i < list.n; ++i) {
    if (i > 0) put(w, separator);
    put(w, items_of(list)[i]);
  }
  return between(start, w->next);
}

/* Of values inside `depth` lists, which are texts or numbers. */
static int equal(Value left, Value right, int depth, int is_text) {
  if (depth == 0) return is_text ? same(left, right) : left.n == right.n;
  for (int64_t i = 0; left.n == right.n && i < left.n; ++i) {
    if (!equal(items_of(left)[i], items_of(right)[i], depth - 1, is_text)) return 0;
  }
  return left.n == right.n;
}

static inline int64_t size_of(Value list) { return list.n; }

static Value item(Work* w, Value list, int64_t index) {
  if (index < 0) index += list.n;
  return index >= 0 && index < list.n ? items_of(list)[index] : miss(w);
}

static Value items_before(Value list, int64_t index) {
  return value_of(list.data, index < 0 ? maximum(list.n + index, 0) : minimum(index, list.n));
}

static Value items_from(Value list, int64_t index) {
  const int64_t before = items_before(list, index).n;
  return before == 0 ? list : value_of(items_of(list) + before, list.n - before);
}

static Value chain(Work* w, Value first, Value second) {
  Value* items = reserve(w, first.n + second.n);
  if (!items) return nothing();
  memcpy(items, first.data, (size_t)first.n * sizeof(Value));
  memcpy(items + first.n, second.data, (size_t)second.n * sizeof(Value));
  return value_of(items, first.n + second.n);
}

static Value single(Work* w, Value value) { return chain(w, value_of(&value, 1), nothing()); }

static Value backwards(Work* w, Value list) {
  Value* items = reserve(w, list.n);
  for (int64_t i = 0; items && i < list.n; ++i) items[i] = items_of(list)[list.n - 1 - i];
  return items ? value_of(items, list.n) : nothing();
}

/* Shell's sort needs no more memory. */
static Value in_order(Work* w, Value list) {
  Value* items = reserve(w, list.n);
  if (!items) return nothing();
  memcpy(items, list.data, (size_t)list.n * sizeof(Value));
  for (int64_t gap = list.n / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
    for (int64_t i = gap, j; i < list.n; ++i) {
      const Value moved = items[i];
      for (j = i; j >= gap && items[j - gap].n > moved.n; j -= gap) items[j] = items[j - gap];
      items[j] = moved;
    }
  }
  return value_of(items, list.n);
}

static Value interval(Work* w, int64_t low, int64_t high) {
  const int64_t total = high > low ? subtract(w, high, low) : 0;
  Value* items = reserve(w, total);
  for (int64_t i = 0; items && i < total; ++i) items[i] = boxed(low + i);
  return items ? value_of(items, total) : nothing();
}

static int64_t total_of(Work* w, Value list) {
  int64_t total = 0;
  for (int64_t i = 0; i < list.n; ++i) total = add(w, total, items_of(list)[i].n);
  return total;
}

static Value running_totals(Work* w, Value list) {
  Value* items = reserve(w, list.n);
  for (int64_t i = 0; items && i < list.n; ++i) {
    items[i] = boxed(add(w, i > 0 ? items[i - 1].n : 0, items_of(list)[i].n));
  }
  return items ? value_of(items, list.n) : nothing();
}

static int64_t place_of_lowest(Work* w, Value list) {
  int64_t best = 0;
  for (int64_t i = 1; i < list.n; ++i)
    best = items_of(list)[i].n < items_of(list)[best].n ? i : best;
  return list.n > 0 ? best : miss(w).n;
}

static int64_t place_of_highest(Work* w, Value list) {
  int64_t best = 0;
  for (int64_t i = 1; i < list.n; ++i)
    best = items_of(list)[i].n > items_of(list)[best].n ? i : best;
  return list.n > 0 ? best : miss(w).n;
}

static int64_t lowest(Work* w, Value list) { return item(w, list, place_of_lowest(w, list)).n; }

static int64_t highest(Work* w, Value list) { return item(w, list, place_of_highest(w, list)).n; }

// NOLINTEND(modernize-use-nullptr,bugprone-casting-through-void)
