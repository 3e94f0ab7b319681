#pragma once

// The types of blocks.h, in C99 like it.

// NOLINTBEGIN(modernize-use-using)

/* UTF-8 text of n bytes, a list of n values, or the number n. */
typedef struct {
  const void* data;
  int64_t n;
} Value;

typedef struct {
  char *next, *end; /* The free memory. */
  int failed;       /* Whether memory ran out, or arithmetic had no result. */
  int missed;       /* Whether something that was sought was not there. */
} Work;

typedef enum { DIGIT = 1, CAPITAL = 2, SMALL = 4, SPACE = 8, POINT = 16, SIGN = 32 } Kind;

// NOLINTEND(modernize-use-using)
