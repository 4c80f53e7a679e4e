#include "profile/collect/elf/probe_section.h"

#include "profile/format/bytes/buffer.h"
#include "profile/format/native/native.h"

#include <string.h>
#include <xxhash.h>

static uint32_t hash_prefix(const char *text, size_t length) {
  const uint32_t hash = (uint32_t)XXH3_64bits(text, length);
  return hash ? hash : 1;
}

uint32_t symbol_hash(const char *symbol) {
  return hash_prefix(symbol, strlen(symbol));
}

uint32_t function_name_hash(const char *symbol) {
  return hash_prefix(symbol, strcspn(symbol, "."));
}

void call_positions_encode(GString *table, const struct function *function,
                           const struct source_position *positions) {
  buffer_u64(table, function_id(function));
  buffer_uleb(table, function->shape->call_count);
  for (uint32_t i = 0; i < function->shape->call_count; i++) {
    buffer_uleb(table, positions[i].line);
    buffer_uleb(table, positions[i].column);
  }
}

GBytes *unit_record_encode(const struct profile *description, const GString *call_positions) {
  g_autoptr(GBytes) native = native_encode(description);
  g_autoptr(GString) content = buffer_new();
  buffer_uleb(content, g_bytes_get_size(native));
  buffer_bytes(content, g_bytes_get_data(native, NULL), g_bytes_get_size(native));
  buffer_bytes(content, call_positions->str, call_positions->len);

  GString *record = buffer_new();
  buffer_u8(record, PROBE_SECTION_VERSION);
  buffer_u32(record, content->len);
  buffer_bytes(record, content->str, content->len);
  return g_string_free_to_bytes(record);
}
