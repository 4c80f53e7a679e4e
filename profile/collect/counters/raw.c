#include "profile/collect/counters/raw.h"

#include "profile/format/bytes/cursor.h"

#include <stdlib.h>
#include <string.h>

bool raw_recognize(const void *data, size_t size) {
  return size >= strlen(RAW_MAGIC) && memcmp(data, RAW_MAGIC, strlen(RAW_MAGIC)) == 0;
}

static int compare_offsets(const void *offset, const void *entry) {
  return COMPARE(*(const uint32_t *)offset, ((const struct raw_entry *)entry)->offset);
}

static struct raw_entry *entry_at(const GArray *entries, uint32_t offset) {
  return entries->len ? bsearch(&offset, entries->data, entries->len, sizeof(struct raw_entry),
                                compare_offsets)
                      : NULL;
}

static uint32_t index_of(const GArray *entries, const struct raw_entry *entry) {
  return entry - &g_array_index(entries, struct raw_entry, 0);
}

static bool is_counted(const struct raw_entry *entry) {
  return entry->kind == RAW_NODE || entry->kind == RAW_LINK;
}

static bool attach_mark(const GArray *entries, const struct raw_entry *mark) {
  struct raw_entry *counted = entry_at(entries, mark->parent);
  if (!counted || !is_counted(counted))
    return !mark->parent;
  counted->mark = entries->len;
  return true;
}

static bool attach(const GArray *entries, struct raw_entry *entry) {
  const struct raw_entry *parent = entry_at(entries, entry->parent);
  if (parent && parent->kind == RAW_THREAD)
    entry->site = 0;
  if (!parent || entry->site >= parent->slot_count)
    return false;
  entry->parent = index_of(entries, parent);
  return entry->kind == RAW_NODE ? parent->kind == RAW_NODE || parent->kind == RAW_THREAD
                                 : parent->kind == RAW_NODE && entry->word_count == 1;
}

static void read_record(struct cursor *in, struct raw_file *file, uint64_t slot_count) {
  GArray *entries = file->entries;
  cursor_bytes(in, count_multiply(slot_count, sizeof(uint64_t)));
  const uint32_t offset = cursor_offset(in);
  const struct raw_record *record = cursor_bytes(in, file->record_size);
  const void *words = record ? cursor_bytes(in, record->word_count * sizeof(uint64_t)) : NULL;
  if (!words)
    return;
  struct raw_entry entry = {record->kind, offset,           record->parent, record->site,
                            record->unit, record->function, slot_count,     record->word_count,
                            NO_INDEX};
  bool is_sound = record->kind == RAW_UNIT || record->kind == RAW_THREAD;
  if (is_counted(&entry))
    is_sound = attach(entries, &entry);
  else if (record->kind == RAW_MARK)
    is_sound = attach_mark(entries, &entry);
  if (is_sound && record->slot_count == slot_count)
    g_array_append_val(entries, entry);
  else
    cursor_fail(in, "the record that ends here is damaged");
}

static void read_block(struct cursor *in, struct raw_file *file) {
  const size_t start = cursor_offset(in);
  const uint64_t word = cursor_u64(in);
  struct raw_block block;
  memcpy(&block, &word, sizeof block);
  const size_t size = block.size & ~RAW_IS_RECORD;
  if (block.size & RAW_IS_RECORD)
    read_record(in, file, block.slot_count);
  else if (size >= sizeof block)
    cursor_bytes(in, size - sizeof block);
  if (cursor_offset(in) != start + size || size % sizeof block)
    cursor_fail(in, "the block that ends here is damaged");
}

/* A link names its target late, so its unit may follow it, or lie past what was copied. */
static bool resolve_units(GArray *entries, const char *origin, GError **error) {
  FOR_EACH_ELEMENT (struct raw_entry, entry, entries) {
    const struct raw_entry *unit = entry_at(entries, entry->unit);
    entry->unit = unit && unit->kind == RAW_UNIT ? index_of(entries, unit) : NO_INDEX;
    if (entry->kind == RAW_NODE && entry->unit == NO_INDEX)
      return fail(error, "%s: offset %u: counters of no unit", origin, entry->offset);
  }
  return true;
}

static size_t header_size(const struct raw_header *header) {
  return header->version > 1 ? sizeof *header : offsetof(struct raw_header, origin);
}

static bool read_header(const void *data, size_t size, const char *origin,
                        struct raw_header *header, GError **error) {
  if (!raw_recognize(data, size))
    return fail(error, "%s: not a raw counter file", origin);
  memcpy(header, data, MIN(size, sizeof *header));
  if (size < header_size(header))
    return fail(error, "%s: truncated at %zu bytes", origin, size);
  if (header->version < RAW_OLDEST_VERSION || header->version > RAW_VERSION)
    return fail(error, "%s: raw format version %u; this profgen-lite reads versions %d to %d",
                origin, header->version, RAW_OLDEST_VERSION, RAW_VERSION);
  if (header->size < header_size(header) || header->size > UINT32_MAX)
    return fail(error, "%s: the header is damaged", origin);
  return header->size <= size || fail(error, "%s: truncated at %zu of %" G_GUINT64_FORMAT " bytes",
                                      origin, size, header->size);
}

bool raw_decode(const void *data, size_t size, const char *origin, struct raw_file *file,
                GError **error) {
  *file = (struct raw_file){.entries = g_array_new(false, false, sizeof(struct raw_entry))};
  struct raw_header header = {0};
  if (!read_header(data, size, origin, &header, error))
    return false;
  file->flags = header.flags;
  file->bytes = data;
  struct cursor in = cursor_over(data, header.size);
  cursor_bytes(&in, header_size(&header));
  if (header.version == 1) {
    file->origin.process_count = 1;
    file->record_size = offsetof(struct raw_record, owner);
    while (cursor_remaining(&in))
      read_record(&in, file, cursor_u64(&in));
  } else {
    file->origin = header.origin;
    file->origin.program[sizeof header.origin.program - 1] = 0;
    file->record_size = sizeof(struct raw_record);
    while (cursor_remaining(&in))
      read_block(&in, file);
  }
  return cursor_check(&in, origin, NULL, error) && resolve_units(file->entries, origin, error);
}

void raw_clear(struct raw_file *file) {
  g_array_unref(file->entries);
}

bool raw_entry_fits(const struct raw_file *file, const struct raw_entry *entry,
                    struct raw_function sizes) {
  return entry->slot_count == sizes.slot_count &&
         entry->word_count == (uint32_t)sizes.counter_count + sizes.promoted_count &&
         (entry->mark == NO_INDEX ||
          raw_entry_at(file, entry->mark)->word_count == 2U * sizes.counter_count);
}

uint64_t raw_entry_count(const struct raw_file *file, const struct raw_entry *entry,
                         struct raw_function sizes, uint32_t counter) {
  const uint64_t discarded =
      entry->mark == NO_INDEX ? 0 : raw_words(file, raw_entry_at(file, entry->mark))[2 * counter];
  return count_subtract(raw_count(sizes, raw_words(file, entry), counter), discarded);
}
