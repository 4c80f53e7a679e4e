/* Reading text a line at a time, each through a cursor. */
#ifndef CSSPGO_FORMAT_BYTES_LINES_H
#define CSSPGO_FORMAT_BYTES_LINES_H

#include "profile/format/bytes/cursor.h"

#include <string.h>

struct lines {
  struct cursor rest;
  struct cursor line; /* Without its ending and trailing blanks. */
  size_t number;
};

/* A byte order mark is skipped on any line, because files get concatenated. */
struct lines lines_over(const void *data, size_t size);

/* Move to the next line that is not blank.  False at the end, and once a line has a problem. */
bool lines_next(struct lines *lines);

/* Return whether the current line is free of problems; if not, set ERROR to
   "ORIGIN:LINE:COLUMN: problem". */
bool lines_check(const struct lines *lines, const char *origin, GError **error);

/* Skip TEXT if it comes next. */
static inline bool scan_literal(struct cursor *in, const char *text) {
  const size_t length = strlen(text);
  if (cursor_remaining(in) < length || memcmp(in->at, text, length) != 0)
    return false;
  in->at += length;
  return true;
}

/* Returns how many there were. */
static inline size_t scan_spaces(struct cursor *in) {
  const uint8_t *first = in->at;
  while (in->at < in->end && *in->at == ' ')
    in->at++;
  return in->at - first;
}

static inline bool scan_sees_digit(const struct cursor *in) {
  return in->at < in->end && g_ascii_isdigit(*in->at);
}

/* A decimal number up to LIMIT.  MISSING is the problem if there is no digit. */
uint64_t scan_number(struct cursor *in, uint64_t limit, const char *missing);

/* Fail with PROBLEM unless all has been read. */
bool scan_end(struct cursor *in, const char *problem);

#endif
