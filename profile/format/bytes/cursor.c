#include "profile/format/bytes/cursor.h"

#include <string.h>

struct cursor cursor_over(const void *data, size_t size) {
  const uint8_t *start = data ? data : "";
  return (struct cursor){.start = start, .at = start, .end = start + size};
}

struct cursor cursor_over_bytes(GBytes *bytes) {
  return cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

bool cursor_fail(struct cursor *in, const char *problem) {
  if (cursor_ok(in)) {
    in->problem = problem;
    in->problem_offset = cursor_offset(in);
  }
  in->at = in->end;
  return false;
}

bool cursor_check(const struct cursor *in, const char *origin, const char *part, GError **error) {
  return cursor_ok(in) || fail(error, "%s: offset %zu%s%s: %s", origin, in->problem_offset,
                               part ? " of " : "", part ? part : "", in->problem);
}

const void *cursor_bytes(struct cursor *in, uint64_t size) {
  if (size > cursor_remaining(in))
    cursor_fail(in, "the data is truncated");
  if (!cursor_ok(in))
    return NULL;
  in->at += size;
  return in->at - size;
}

struct cursor cursor_take(struct cursor *in, uint64_t size) {
  const uint8_t *bytes = cursor_bytes(in, size);
  return bytes ? (struct cursor){.start = in->start, .at = bytes, .end = in->at} : *in;
}

bool cursor_join(struct cursor *in, const struct cursor *part) {
  if (cursor_ok(in) && !cursor_ok(part)) {
    cursor_fail(in, part->problem);
    in->problem_offset = part->problem_offset;
  }
  return cursor_ok(in);
}

static inline uint64_t little_endian(struct cursor *in, size_t size) {
  uint64_t value = 0;
  const void *bytes = cursor_bytes(in, size);
  if (bytes)
    memcpy(&value, bytes, size);
  return GUINT64_FROM_LE(value);
}

uint8_t cursor_u8(struct cursor *in) {
  return little_endian(in, 1);
}

uint16_t cursor_u16(struct cursor *in) {
  return little_endian(in, 2);
}

uint32_t cursor_u32(struct cursor *in) {
  return little_endian(in, 4);
}

uint64_t cursor_u64(struct cursor *in) {
  return little_endian(in, 8);
}

uint64_t cursor_long_uleb(struct cursor *in) {
  uint64_t value = 0;
  for (unsigned shift = 0; in->at < in->end; shift += 7) {
    const uint64_t byte = *in->at++;
    if (shift == 63 && byte > 1)
      return cursor_fail(in, "a number does not fit 64 bits");
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  return cursor_fail(in, "the data is truncated");
}

int64_t cursor_sleb(struct cursor *in) {
  uint64_t value = 0;
  for (unsigned shift = 0; in->at < in->end; shift += 7) {
    const uint64_t byte = *in->at++;
    if (shift == 63 && byte != 0 && byte != 0x7f)
      return cursor_fail(in, "a number does not fit 64 bits");
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80)
      return (int64_t)(byte & 0x40 && shift < 63 ? value | UINT64_MAX << (shift + 7) : value);
  }
  return cursor_fail(in, "the data is truncated");
}

uint32_t cursor_uleb32(struct cursor *in) {
  const uint64_t value = cursor_uleb(in);
  return value <= UINT32_MAX ? value : cursor_fail(in, "a number does not fit 32 bits");
}

uint32_t cursor_index(struct cursor *in, uint32_t count) {
  const uint64_t index = cursor_uleb(in);
  return index < count ? index : cursor_fail(in, "an index is out of range");
}

uint32_t cursor_count(struct cursor *in, size_t item_size) {
  const uint32_t count = cursor_uleb32(in);
  return count_multiply(count, item_size) <= cursor_remaining(in)
             ? count
             : cursor_fail(in, "more items are announced than there are bytes for");
}

const char *cursor_string(struct cursor *in) {
  const uint8_t *end = memchr(in->at, 0, cursor_remaining(in));
  if (end)
    return cursor_bytes(in, end + 1 - in->at);
  cursor_fail(in, "a string has no end");
  return "";
}
