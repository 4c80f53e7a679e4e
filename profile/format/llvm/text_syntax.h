/* The pieces of a line of LLVM's text, for its reader and for cutting an excerpt. */
#ifndef CSSPGO_FORMAT_LLVM_TEXT_SYNTAX_H
#define CSSPGO_FORMAT_LLVM_TEXT_SYNTAX_H

#include "profile/format/bytes/lines.h"
#include "profile/format/llvm/text.h"

#define FRAME_SEPARATOR " @ "

static inline const uint8_t *text_last_colon(const struct cursor *in, const uint8_t *end) {
  return end && end > in->at ? memrchr(in->at, ':', end - in->at) : NULL;
}

static inline uint32_t text_read_discriminator(struct cursor *in) {
  return scan_literal(in, ".") ? scan_number(in, UINT32_MAX, "expected a discriminator after \".\"")
                               : 0;
}

static inline struct location text_read_location(struct cursor *in) {
  const struct cursor start = *in;
  struct location location = {
      .offset = scan_number(in, UINT32_MAX, "expected a line offset or probe id, or \"!\"")};
  if (location.offset > TEXT_MAX_OFFSET && cursor_remaining(in) && *in->at != '.') {
    *in = start;
    cursor_fail(in, "an offset is at most 65535");
  }
  location.discriminator = text_read_discriminator(in);
  if (!scan_literal(in, ":"))
    cursor_fail(in, "expected \":\" after the offset");
  scan_spaces(in);
  return location;
}

/* An inlinee whose name is a GUID starts with digits too, but a colon follows them. */
static inline bool text_sees_count(struct cursor in) {
  const bool has_digit = scan_sees_digit(&in);
  while (scan_sees_digit(&in))
    in.at++;
  return has_digit && !scan_literal(&in, ":");
}

/* The first FRAME_SEPARATOR from AT to END, or NULL. */
static inline const uint8_t *text_find_separator(const uint8_t *at, const uint8_t *end) {
  const ptrdiff_t length = sizeof FRAME_SEPARATOR - 1;
  for (; end - at >= length && (at = memchr(at, ' ', end - at - length + 1)); at++)
    if (memcmp(at, FRAME_SEPARATOR, length) == 0)
      return at;
  return NULL;
}

/* FRAME is "NAME:OFFSET" or a bare name, which itself may hold colons.  Returns the name's end. */
static inline const uint8_t *text_split_frame(const struct cursor *frame,
                                              struct location *callsite) {
  const uint8_t *colon = text_last_colon(frame, frame->end);
  *callsite = (struct location){0, 0};
  if (!colon)
    return frame->end;
  struct cursor place = cursor_over(colon + 1, frame->end - colon - 1);
  const bool is_negative = scan_literal(&place, "-");
  const uint32_t offset = scan_number(&place, UINT32_MAX, "");
  const struct location location = {is_negative ? -offset : offset,
                                    text_read_discriminator(&place)};
  if (!scan_end(&place, ""))
    return frame->end;
  *callsite = location;
  return colon;
}

#endif
