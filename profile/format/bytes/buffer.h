/* Writing what cursor.h reads.  A buffer is a GString, which holds any bytes, past 4 GB too. */
#ifndef CSSPGO_FORMAT_BYTES_BUFFER_H
#define CSSPGO_FORMAT_BYTES_BUFFER_H

#include "profile/model/base.h"

static inline GString *buffer_new(void) {
  return g_string_new(NULL);
}

static inline void buffer_u8(GString *out, uint8_t value) {
  g_string_append_c(out, (char)value);
}

static inline void buffer_uleb(GString *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    buffer_u8(out, (uint8_t)(value | 0x80));
  buffer_u8(out, (uint8_t)value);
}

void buffer_sleb(GString *out, int64_t value);
void buffer_u16(GString *out, uint16_t value);
void buffer_u32(GString *out, uint32_t value);
void buffer_u64(GString *out, uint64_t value);
void buffer_bytes(GString *out, const void *data, size_t size);
/* With its NUL. */
void buffer_string(GString *out, const char *text);

/* Overwrite what buffer_u64 wrote at OFFSET. */
void buffer_patch_u64(GString *out, size_t offset, uint64_t value);

#endif
