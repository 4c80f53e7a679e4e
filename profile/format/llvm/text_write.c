#include "profile/format/llvm/text.h"

#include "profile/format/llvm/notes.h"

#include <string.h>

struct writer {
  GString *out;
  const struct profile *profile;
  const struct spelling *spelling;
  GArray *targets; /* Those of one line. */
};

/* Several times as fast as printf, and numbers are most of the file. */
static void write_number(GString *out, const char *prefix, uint64_t number) {
  char text[48], *end = text + sizeof text, *start = end;
  do
    *--start = (char)('0' + number % 10);
  while (number /= 10);
  for (size_t i = strlen(prefix); i > 0; i--)
    *--start = prefix[i - 1];
  g_string_append_len(out, start, end - start);
}

static void write_indent(GString *out, uint32_t depth) {
  while (depth--)
    g_string_append_c(out, ' ');
}

static void write_location(GString *out, const char *prefix, struct location location) {
  write_number(out, prefix, location.offset);
  if (location.discriminator || location.offset > TEXT_MAX_OFFSET)
    write_number(out, ".", location.discriminator);
}

static int compare_target_counts(const void *a, const void *b) {
  return COMPARE(((const struct call_target *)b)->count, ((const struct call_target *)a)->count);
}

static void write_targets(const struct writer *writer) {
  if (writer->targets->len > 1)
    g_array_sort(writer->targets, compare_target_counts);
  FOR_EACH_ELEMENT (const struct call_target, target, writer->targets) {
    g_string_append_c(writer->out, ' ');
    g_string_append(writer->out, spell_target(writer->spelling, target->callee));
    write_number(writer->out, ":", target->count);
  }
  g_array_set_size(writer->targets, 0);
}

static void write_counts(const struct writer *writer, const struct context *record,
                         uint32_t depth) {
  const struct call_target *targets = (const void *)record->targets->data;
  uint32_t next = 0;
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts) {
    write_indent(writer->out, depth);
    write_location(writer->out, "", line->location);
    write_number(writer->out, ": ", line->count);
    for (; next < record->targets->len && !location_compare(targets[next].location, line->location);
         next++)
      g_array_append_val(writer->targets, targets[next]);
    if (writer->targets->len)
      write_targets(writer);
    g_string_append_c(writer->out, '\n');
  }
}

static void write_metadata(GString *out, uint32_t depth, const char *key, uint64_t value) {
  write_indent(out, depth);
  write_number(out, key, value);
  g_string_append_c(out, '\n');
}

static void write_body(const struct writer *writer, const struct context *record, uint32_t depth) {
  GString *out = writer->out;
  g_string_append_c(out, '\n');
  notes_write_record(out, writer->profile, record);
  write_counts(writer, record, depth);
  if (writer->profile->layout != LAYOUT_CS)
    FOR_EACH_POINTER (const struct context, inlinee, record->children) {
      write_indent(out, depth);
      write_location(out, "", inlinee->callsite);
      g_string_append(out, ": ");
      g_string_append(out, spell_function(writer->spelling, inlinee->function));
      write_number(out, ":", inlinee->total);
      write_body(writer, inlinee, depth + 1);
    }
  if (writer->profile->probe_based)
    write_metadata(out, depth, "!CFGChecksum: ", record->function->checksum);
  if (record->attributes)
    write_metadata(out, depth, "!Attributes: ", record->attributes);
}

static void write_frames(const struct writer *writer, const struct context *context) {
  if (context->parent) {
    write_frames(writer, context->parent);
    write_location(writer->out, ":", context->callsite);
    g_string_append(writer->out, " @ ");
  }
  g_string_append(writer->out, spell_function(writer->spelling, context->function));
}

static void write_record(const struct writer *writer, const struct context *record) {
  const bool is_cs = writer->profile->layout == LAYOUT_CS;
  if (is_cs)
    g_string_append_c(writer->out, '[');
  write_frames(writer, record);
  write_number(writer->out, is_cs ? "]:" : ":", record->total);
  write_number(writer->out, ":", record->head);
  write_body(writer, record, 1);
}

static void collect_record(struct context *context, void *records) {
  if (context->has_record)
    g_ptr_array_add(records, context);
}

static int compare_totals(const void *a, const void *b) {
  return COMPARE((*(struct context *const *)b)->total, (*(struct context *const *)a)->total);
}

/* In LLVM's order: by falling total, then by name or context. */
static GPtrArray *top_level_records(const struct profile *profile) {
  GPtrArray *records = g_ptr_array_new();
  FOR_EACH_FUNCTION_OF (const struct function, function, profile) {
    if (function->root && profile->layout == LAYOUT_CS)
      context_walk(function->root, collect_record, records);
    else if (function->root)
      collect_record(function->root, records);
  }
  g_ptr_array_sort(records, compare_totals); /* It is stable. */
  return records;
}

GBytes *text_encode(const struct profile *profile) {
  g_auto(spelling_t) spelling = spelling_new(profile, ALPHABET_TEXT);
  g_autoptr(GArray) targets = g_array_new(false, false, sizeof(struct call_target));
  g_autoptr(GPtrArray) records = top_level_records(profile);
  const struct writer writer = {g_string_new(NULL), profile, &spelling, targets};
  const bool has_notes = notes_needed(&spelling) || profile->flags ||
                         g_hash_table_size(profile->symbol_list) || !records->len;
  if (has_notes) {
    notes_write_description(writer.out, &spelling);
    notes_write_symbols(writer.out, profile);
  }
  FOR_EACH_POINTER (const struct context, record, records)
    write_record(&writer, record);
  if (has_notes)
    notes_write_end(writer.out);
  return g_string_free_to_bytes(writer.out);
}
