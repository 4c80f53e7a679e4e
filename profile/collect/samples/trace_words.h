/* The words and numbers of a line of a trace. */
#ifndef CSSPGO_COLLECT_SAMPLES_TRACE_WORDS_H
#define CSSPGO_COLLECT_SAMPLES_TRACE_WORDS_H

#include "profile/model/base.h"

enum { MAX_DIGITS = 16 };

static inline bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

static inline char *skip_blanks(char *at) {
  while (is_blank(*at))
    at++;
  return at;
}

static inline char *skip_word(char *at) {
  while ((uint8_t)*at > ' ' || (*at && !is_blank(*at)))
    at++;
  return at;
}

static inline bool has_hex_prefix(const char *at) {
  return at[0] == '0' && at[1] == 'x';
}

/* Append the digits at AT to *VALUE, and return where they end.  strtoull is too slow for this. */
static inline char *read_digits(char *at, uint64_t *value) {
  static const uint8_t digit_plus_one[256] = {
      ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
      12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
  uint64_t number = *value;
  for (uint8_t digit; (digit = digit_plus_one[(uint8_t)*at]); at++)
    number = number << 4 | (digit - 1U);
  *value = number;
  return at;
}

/* Where the number at AT ends, or NULL. */
static inline char *read_hex(char *at, uint64_t *value) {
  char *const start = at + (has_hex_prefix(at) ? 2 : 0);
  *value = 0;
  at = read_digits(start, value);
  return at > start && at - start <= MAX_DIGITS ? at : NULL;
}

#endif
