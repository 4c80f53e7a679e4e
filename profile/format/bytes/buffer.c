#include "profile/format/bytes/buffer.h"

#include <string.h>

void buffer_sleb(GString *out, int64_t value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7)
    buffer_u8(out, (uint8_t)(value | 0x80));
  buffer_u8(out, value & 0x7f);
}

static void little_endian(GString *out, uint64_t value, size_t size) {
  value = GUINT64_TO_LE(value);
  buffer_bytes(out, &value, size);
}

void buffer_u16(GString *out, uint16_t value) {
  little_endian(out, value, sizeof value);
}

void buffer_u32(GString *out, uint32_t value) {
  little_endian(out, value, sizeof value);
}

void buffer_u64(GString *out, uint64_t value) {
  little_endian(out, value, sizeof value);
}

void buffer_bytes(GString *out, const void *data, size_t size) {
  g_string_append_len(out, data, (gssize)size);
}

void buffer_string(GString *out, const char *text) {
  buffer_bytes(out, text, strlen(text) + 1);
}

void buffer_patch_u64(GString *out, size_t offset, uint64_t value) {
  value = GUINT64_TO_LE(value);
  memcpy(out->str + offset, &value, sizeof value);
}
