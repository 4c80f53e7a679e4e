/* Bounded reading of bytes that we did not write.  After the first failure every read gives zero
   or the empty string, so a reader may check cursor_ok once a loop. */
#ifndef CSSPGO_FORMAT_BYTES_CURSOR_H
#define CSSPGO_FORMAT_BYTES_CURSOR_H

#include "profile/model/base.h"

struct cursor {
  const uint8_t *start, *at, *end; /* Offsets count from START. */
  const char *problem;             /* The first one, or NULL. */
  size_t problem_offset;
};

struct cursor cursor_over(const void *data, size_t size);
struct cursor cursor_over_bytes(GBytes *bytes);

static inline bool cursor_ok(const struct cursor *in) {
  return !in->problem;
}

static inline size_t cursor_offset(const struct cursor *in) {
  return in->at - in->start;
}

/* 0 after a failure. */
static inline size_t cursor_remaining(const struct cursor *in) {
  return in->end - in->at;
}

/* Keep PROBLEM, which must outlive IN, unless there is one already.  Returns false. */
bool cursor_fail(struct cursor *in, const char *problem);

/* Return cursor_ok; if false, set ERROR to "ORIGIN: offset N of PART: problem".  PART may be NULL
   when offsets count from the start of the file. */
bool cursor_check(const struct cursor *in, const char *origin, const char *part, GError **error);

/* The next SIZE bytes, or NULL. */
const void *cursor_bytes(struct cursor *in, uint64_t size);

/* Skip the next SIZE bytes and return a cursor over them, with IN's offsets. */
struct cursor cursor_take(struct cursor *in, uint64_t size);
/* Hand the problem of PART, if any, back to IN.  Returns cursor_ok (IN). */
bool cursor_join(struct cursor *in, const struct cursor *part);

/* Little-endian. */
uint8_t cursor_u8(struct cursor *in);
uint16_t cursor_u16(struct cursor *in);
uint32_t cursor_u32(struct cursor *in);
uint64_t cursor_u64(struct cursor *in);

uint64_t cursor_long_uleb(struct cursor *in);
static inline uint64_t cursor_uleb(struct cursor *in) {
  return in->at < in->end && *in->at < 0x80 ? *in->at++ : cursor_long_uleb(in);
}
int64_t cursor_sleb(struct cursor *in);

/* A ULEB128 that fits 32 bits. */
uint32_t cursor_uleb32(struct cursor *in);
/* A ULEB128 below COUNT.  The 0 of a failure is no index when COUNT is 0: check cursor_ok. */
uint32_t cursor_index(struct cursor *in, uint32_t count);
/* A ULEB128 number of items, each of at least ITEM_SIZE of the remaining bytes. */
uint32_t cursor_count(struct cursor *in, size_t item_size);

/* A NUL-terminated string, in place. */
const char *cursor_string(struct cursor *in);

#endif
