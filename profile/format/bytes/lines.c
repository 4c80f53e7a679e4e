#include "profile/format/bytes/lines.h"

struct lines lines_over(const void *data, size_t size) {
  return (struct lines){.rest = cursor_over(data, size)};
}

bool lines_next(struct lines *lines) {
  struct cursor *rest = &lines->rest;
  while (cursor_ok(&lines->line) && cursor_remaining(rest)) {
    scan_literal(rest, "\xEF\xBB\xBF");
    const uint8_t *start = rest->at, *end = memchr(start, '\n', cursor_remaining(rest));
    rest->at = end ? end + 1 : rest->end;
    end = rest->at;
    while (end > start && g_ascii_isspace(end[-1]))
      end--;
    lines->number++;
    lines->line = (struct cursor){.start = start, .at = start, .end = end};
    if (end > start)
      return true;
  }
  return false;
}

static const char *likely_cause(const struct cursor *line) {
  const size_t size = line->end - line->start;
  struct cursor whole = cursor_over(line->start, size);
  if (scan_literal(&whole, "<<<<<<< "))
    return " (the line marks a merge conflict)";
  if (memmem(line->start, size, "\xC2\xA0", 2))
    return " (the line has a non-breaking space)";
  return memchr(line->start, '\033', size) ? " (the line has a terminal's escape code)" : "";
}

bool lines_check(const struct lines *lines, const char *origin, GError **error) {
  const struct cursor *line = &lines->line;
  return cursor_ok(line) || fail(error, "%s:%zu:%zu: %s%s", origin, lines->number,
                                 line->problem_offset + 1, line->problem, likely_cause(line));
}

uint64_t scan_number(struct cursor *in, uint64_t limit, const char *missing) {
  if (!scan_sees_digit(in))
    return cursor_fail(in, missing);
  uint64_t number = 0;
  const uint8_t *at = in->at;
  for (; at < in->end && g_ascii_isdigit(*at); at++)
    if (__builtin_mul_overflow(number, 10, &number) ||
        __builtin_add_overflow(number, *at - '0', &number) || number > limit)
      return cursor_fail(in, "this number is too large");
  in->at = at;
  return number;
}

bool scan_end(struct cursor *in, const char *problem) {
  return cursor_remaining(in) ? cursor_fail(in, problem) : cursor_ok(in);
}
