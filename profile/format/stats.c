#include "profile/format/stats.h"

#include "profile/format/bytes/buffer.h"
#include "profile/format/bytes/cursor.h"

#include <string.h>

#define MAGIC "CSST"

enum { MAGIC_SIZE = sizeof MAGIC - 1, VERSION = 2, VERSION_WITHOUT_CAUSE = 1, MIN_ROW_SIZE = 12 };
enum row_flag { IS_SHARED = 1, HIT_SIZE_LIMIT = 2, IS_PAIRED = 4, IS_RENAMED = 8 };

static void put_row(GString *out, const struct record_staleness *row) {
  const bool is_renamed = row->name && strcmp(row->name, row->old_name) != 0;
  buffer_u64(out, row->record_id);
  buffer_uleb(out, (row->is_shared ? IS_SHARED : 0) | (row->hit_size_limit ? HIT_SIZE_LIMIT : 0) |
                       (row->name ? IS_PAIRED : 0) | (is_renamed ? IS_RENAMED : 0));
  buffer_uleb(out, row->state);
  buffer_string(out, row->old_name);
  if (is_renamed)
    buffer_string(out, row->name);
  buffer_uleb(out, STAT_COUNT);
  for (int i = 0; i < STAT_COUNT; i++)
    buffer_uleb(out, row->stats[i]);
}

static const char *get_name(struct cursor *in, GStringChunk *names) {
  return g_string_chunk_insert_const(names, cursor_string(in));
}

static struct record_staleness get_row(struct cursor *in, GStringChunk *names) {
  struct record_staleness row = {.record_id = cursor_u64(in)};
  const uint64_t flags = cursor_uleb(in);
  row.is_shared = flags & IS_SHARED;
  row.hit_size_limit = flags & HIT_SIZE_LIMIT;
  row.state = cursor_index(in, MATCH_ORPHAN + 1);
  row.old_name = get_name(in, names);
  row.name = flags & IS_RENAMED ? get_name(in, names) : flags & IS_PAIRED ? row.old_name : NULL;
  const uint32_t stats = cursor_count(in, 1);
  for (uint32_t i = 0; i < stats; i++) {
    const uint64_t statistic = cursor_uleb(in);
    if (i < STAT_COUNT)
      row.stats[i] = statistic;
  }
  return row;
}

GBytes *stats_encode(const struct unit_stats *stats) {
  GString *out = g_string_new(MAGIC);
  buffer_uleb(out, VERSION);
  buffer_string(out, stats->unit_name);
  buffer_u64(out, stats->unit_id);
  buffer_u64(out, stats->profile_hash);
  buffer_uleb(out, stats->probe_based);
  buffer_uleb(out, stats->cause);
  buffer_uleb(out, stats->records->len);
  FOR_EACH_ELEMENT (const struct record_staleness, row, stats->records)
    put_row(out, row);
  return g_string_free_to_bytes(out);
}

static void get_unit(struct cursor *in, GStringChunk *names, GArray *units) {
  const void *magic = cursor_bytes(in, MAGIC_SIZE);
  if (magic && memcmp(magic, MAGIC, MAGIC_SIZE) != 0)
    cursor_fail(in, "a unit's statistics do not start here");
  const uint64_t version = cursor_uleb(in);
  if (version != VERSION && version != VERSION_WITHOUT_CAUSE)
    cursor_fail(in, "the statistics are of another version of csspgo");
  struct unit_stats stats = {.unit_name = get_name(in, names)};
  stats.unit_id = cursor_u64(in);
  stats.profile_hash = cursor_u64(in);
  stats.probe_based = cursor_index(in, 2);
  stats.cause = version == VERSION_WITHOUT_CAUSE ? 0 : cursor_uleb32(in);
  stats.records = g_array_new(false, false, sizeof(struct record_staleness));
  for (uint32_t rows = cursor_count(in, MIN_ROW_SIZE); rows && cursor_ok(in); rows--) {
    const struct record_staleness row = get_row(in, names);
    g_array_append_val(stats.records, row);
  }
  g_array_append_val(units, stats);
}

static void clear_stats(void *stats) {
  g_array_unref(((struct unit_stats *)stats)->records);
}

GArray *stats_array_new(void) {
  GArray *units = g_array_new(false, false, sizeof(struct unit_stats));
  g_array_set_clear_func(units, clear_stats);
  return units;
}

bool stats_decode(const void *data, size_t size, const char *origin, GStringChunk *names,
                  GArray *units, GError **error) {
  struct cursor in = cursor_over(data, size);
  while (cursor_remaining(&in)) {
    if (*in.at)
      get_unit(&in, names, units);
    else
      cursor_u8(&in); /* The linker's padding. */
  }
  return cursor_check(&in, origin, STATS_SECTION, error);
}
