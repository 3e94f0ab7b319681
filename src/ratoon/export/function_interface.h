#pragma once

// C99 that only the export of a function embeds, as it does blocks.h: the way from a caller's
// values to those of the blocks, and back.

/* Text that is not UTF-8 fails. */
static Value checked_text(Work* w, const char* string) {
  for (const char* at = string; *at;) {
    const unsigned char lead = (unsigned char)*at++;
    if (lead >= 0x80 && (lead < 0xC2 || lead > 0xF4)) return fail(w);
    for (int more = (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0); more > 0; --more) {
      if ((*at++ & 0xC0) != 0x80) return fail(w);
    }
  }
  return text_from(string);
}

static Value list_of_texts(Work* w, const char* const* strings, size_t total) {
  Value* items = reserve(w, (int64_t)total);
  for (size_t i = 0; items && i < total; ++i) items[i] = checked_text(w, strings[i]);
  return items ? value_of(items, (int64_t)total) : nothing();
}

static Value list_of_numbers(Work* w, const int64_t* numbers, size_t total) {
  Value* items = reserve(w, (int64_t)total);
  for (size_t i = 0; items && i < total; ++i) items[i] = boxed(numbers[i]);
  return items ? value_of(items, (int64_t)total) : nothing();
}

/* Returns how many bytes it has written. */
static size_t give_text(Work* w, Value text, char* output, size_t room) {
  if (w->failed || (size_t)text.n >= room) text = fail(w);
  if (room == 0) return 0;
  memmove(output, text.data, (size_t)text.n);
  output[text.n] = 0;
  return (size_t)text.n + 1;
}

static size_t give_texts(Work* w, Value list, char* output, size_t room) {
  for (size_t i = 0, used = 0; i < (size_t)list.n && !w->failed; ++i) {
    used += give_text(w, items_of(list)[i], output + used, room - used);
  }
  return w->failed ? 0 : (size_t)list.n;
}

static size_t give_numbers(Work* w, Value list, int64_t* output, size_t room) {
  if (w->failed || (size_t)list.n > room) list = fail(w);
  for (int64_t i = 0; i < list.n; ++i) output[i] = items_of(list)[i].n;
  return (size_t)list.n;
}
