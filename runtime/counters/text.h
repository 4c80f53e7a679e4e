/* Paths and messages, made without libc.  SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_TEXT_H
#define CSSPGO_RUNTIME_COUNTERS_TEXT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Too long a text is cut where the kernel refuses it as a path. */
struct text {
  char bytes[PATH_MAX + 256];
  size_t length;
};

static inline void append(struct text *text, const char *tail) {
  while (*tail && text->length < sizeof text->bytes - 1)
    text->bytes[text->length++] = *tail++;
  text->bytes[text->length] = 0;
}

static inline void append_number(struct text *text, uint64_t number) {
  char digits[21], *first = &digits[sizeof digits - 1];
  *first = 0;
  do
    *--first = (char)('0' + number % 10);
  while (number /= 10);
  append(text, first);
}

static inline bool starts_with(const char *string, const char *prefix) {
  while (*prefix && *string == *prefix)
    string++, prefix++;
  return !*prefix;
}

/* Copy as much of STRING as SIZE zeroed bytes hold with a NUL. */
static inline void copy_string(char *to, size_t size, const char *string) {
  for (size_t i = 0; i < size - 1 && string[i]; i++)
    to[i] = string[i];
}

#endif
