#include "profile/format/llvm/extbinary.h"

#include "profile/format/bytes/buffer.h"
#include "profile/format/llvm/extbinary_constants.h"
#include "profile/format/llvm/notes.h"
#include "profile/model/guid.h"
#include "profile/model/summary.h"

#include <string.h>
#include <zlib.h>

enum { MAX_SECTIONS = 8 };

struct writer {
  const struct profile *profile;
  const struct spelling *spelling;
  struct extbinary_options options;
  GPtrArray *records; /* The top-level ones, in the order of the file. */
  GPtrArray *labels;  /* Sorted. */
  GHashTable *label_indexes;
  uint32_t attributes; /* Of all records together. */
  bool has_uniq_name;
  GString *out;
  size_t table_offset;
  uint64_t context_count, expanded_size; /* What a reader sets against the size of the file. */
};

static bool is_cs(const struct writer *writer) {
  return writer->profile->layout == LAYOUT_CS;
}

static void add_label(const struct writer *writer, const char *label) {
  g_hash_table_insert(writer->label_indexes, (void *)label, NULL);
}

/* For a context-sensitive profile this leaves the records sorted by context, which lets LLVM load
   one function's callees as a range. */
static void survey_context(struct context *context, void *data) {
  struct writer *writer = data;
  add_label(writer, spell_function(writer->spelling, context->function));
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    add_label(writer, spell_target(writer->spelling, target->callee));
  writer->context_count++;
  writer->attributes |= context->attributes;
  writer->has_uniq_name |= strstr(context->function->name, ".__uniq.") != NULL;
  if (context->has_record && (is_cs(writer) || !context->parent))
    g_ptr_array_add(writer->records, context);
}

static void survey(struct writer *writer) {
  profile_walk(writer->profile, survey_context, writer);
  writer->labels = sorted_names(writer->label_indexes);
  for (uint32_t i = 0; i < writer->labels->len; i++)
    g_hash_table_insert(writer->label_indexes, writer->labels->pdata[i], GUINT_TO_POINTER(i));
}

static void write_label(const struct writer *writer, const char *label) {
  buffer_uleb(writer->out, GPOINTER_TO_UINT(g_hash_table_lookup(writer->label_indexes, label)));
}

static void write_function(const struct writer *writer, const struct context *context) {
  write_label(writer, spell_function(writer->spelling, context->function));
}

static void write_location(GString *out, struct location location) {
  buffer_uleb(out, location.offset);
  buffer_uleb(out, location.discriminator);
}

static void write_key(const struct writer *writer, uint32_t record) {
  if (is_cs(writer))
    buffer_uleb(writer->out, record);
  else
    write_function(writer, writer->records->pdata[record]);
}

/* Replace what follows START with its compressed form. */
static bool compress_tail(GString *out, size_t start) {
  const size_t size = out->len - start;
  uLongf packed_size = compressBound(size);
  g_autofree Bytef *packed = g_malloc(packed_size);
  if (!size || compress(packed, &packed_size, (const Bytef *)out->str + start, size) != Z_OK)
    return false;
  g_string_truncate(out, start);
  buffer_uleb(out, size);
  buffer_uleb(out, packed_size);
  buffer_bytes(out, packed, packed_size);
  return true;
}

/* Make all that was written since START the section at SLOT of the table. */
static void end_section(struct writer *writer, uint32_t slot, enum section_type type,
                        uint32_t flags, size_t start) {
  GString *out = writer->out;
  const size_t size = out->len - start;
  const bool is_compressed =
      (writer->options.compress || type == SECTION_NOTES) && compress_tail(out, start);
  writer->expanded_size += is_compressed ? size : 0;
  const uint64_t entry[] = {type, (uint64_t)flags << 32 | (is_compressed ? SECTION_COMPRESSED : 0),
                            start, out->len - start};
  for (size_t i = 0; i < G_N_ELEMENTS(entry); i++)
    buffer_patch_u64(out, writer->table_offset + slot * TABLE_ENTRY_SIZE + i * 8, entry[i]);
}

/* Each of these writes one section and returns its flags. */

static uint32_t write_summary(const struct writer *writer) {
  const struct summary summary = profile_summary(writer->profile);
  const uint64_t stats[] = {summary.total_count,        summary.max_block_count,
                            summary.max_function_count, summary.blocks,
                            summary.functions,          SUMMARY_CUTOFFS};
  for (size_t i = 0; i < G_N_ELEMENTS(stats); i++)
    buffer_uleb(writer->out, stats[i]);
  for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
    buffer_uleb(writer->out, summary.cutoffs[i].per_million);
    buffer_uleb(writer->out, summary.cutoffs[i].min_count);
    buffer_uleb(writer->out, summary.cutoffs[i].blocks);
  }
  const uint32_t flags = writer->profile->flags;
  return (flags & PROFILE_PARTIAL ? SUMMARY_PARTIAL : 0) | (is_cs(writer) ? SUMMARY_CS : 0) |
         (flags & PROFILE_FLOW_SENSITIVE ? SUMMARY_FLOW_SENSITIVE : 0) |
         (writer->attributes & CONTEXT_SHOULD_BE_INLINED ? SUMMARY_PREINLINED : 0);
}

static uint32_t write_names(const struct writer *writer) {
  buffer_uleb(writer->out, writer->labels->len);
  FOR_EACH_POINTER (const char, label, writer->labels) {
    if (writer->options.use_md5)
      buffer_u64(writer->out, name_guid(label));
    else
      buffer_string(writer->out, label);
  }
  const bool have_uniq =
      writer->has_uniq_name || writer->profile->flags & PROFILE_HASHED_UNIQ_NAMES;
  return (writer->options.use_md5 ? NAMES_MD5 | NAMES_FIXED_LENGTH : 0) |
         (have_uniq ? NAMES_HAVE_UNIQ : 0);
}

static void write_frames(const struct writer *writer, const struct context *context,
                         struct location callsite, uint32_t depth) {
  if (context->parent)
    write_frames(writer, context->parent, context->callsite, depth + 1);
  else
    buffer_uleb(writer->out, depth);
  write_function(writer, context);
  write_location(writer->out, callsite);
}

static uint32_t write_contexts(const struct writer *writer) {
  buffer_uleb(writer->out, is_cs(writer) ? writer->records->len : 0);
  if (is_cs(writer))
    FOR_EACH_POINTER (const struct context, record, writer->records)
      write_frames(writer, record, probe_location(0), 1);
  return 0;
}

typedef void record_writer(const struct writer *writer, const struct context *record);

static void write_inlinees(const struct writer *writer, const struct context *record,
                           record_writer *write) {
  buffer_uleb(writer->out, record->children->len);
  FOR_EACH_POINTER (const struct context, inlinee, record->children) {
    write_location(writer->out, inlinee->callsite);
    write_function(writer, inlinee);
    write(writer, inlinee);
  }
}

static void write_body(const struct writer *writer, const struct context *record) {
  GString *out = writer->out;
  const struct call_target *targets = (const void *)record->targets->data;
  uint32_t next = 0;
  buffer_uleb(out, record->total);
  buffer_uleb(out, record->counts->len);
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts) {
    uint32_t end = next;
    while (end < record->targets->len && !location_compare(targets[end].location, line->location))
      end++;
    write_location(out, line->location);
    buffer_uleb(out, line->count);
    buffer_uleb(out, end - next);
    for (; next < end; next++) {
      write_label(writer, spell_target(writer->spelling, targets[next].callee));
      buffer_uleb(out, targets[next].count);
    }
  }
  if (is_cs(writer))
    buffer_uleb(out, 0);
  else
    write_inlinees(writer, record, write_body);
}

static uint32_t write_records(const struct writer *writer, size_t *offsets) {
  const size_t start = writer->out->len;
  for (uint32_t i = 0; i < writer->records->len; i++) {
    const struct context *record = writer->records->pdata[i];
    offsets[i] = writer->out->len - start;
    buffer_uleb(writer->out, record->head);
    write_key(writer, i);
    write_body(writer, record);
  }
  return 0;
}

static uint32_t write_offsets(const struct writer *writer, const size_t *offsets) {
  buffer_uleb(writer->out, writer->records->len);
  for (uint32_t i = 0; i < writer->records->len; i++) {
    write_key(writer, i);
    buffer_uleb(writer->out, offsets[i]);
  }
  return is_cs(writer) ? OFFSETS_BY_CONTEXT : 0;
}

static uint32_t write_symbol_list(const struct writer *writer) {
  g_autoptr(GPtrArray) symbols = sorted_names(writer->profile->symbol_list);
  FOR_EACH_POINTER (const char, symbol, symbols)
    buffer_string(writer->out, symbol);
  return 0;
}

static void write_record_metadata(const struct writer *writer, const struct context *record) {
  if (writer->profile->probe_based)
    buffer_uleb(writer->out, record->function->checksum);
  if (writer->attributes)
    buffer_uleb(writer->out, record->attributes);
  if (!is_cs(writer))
    write_inlinees(writer, record, write_record_metadata);
}

static uint32_t write_metadata(const struct writer *writer) {
  const uint32_t flags = (writer->profile->probe_based ? METADATA_CHECKSUMS : 0) |
                         (writer->attributes ? METADATA_ATTRIBUTES : 0);
  for (uint32_t i = 0; flags && i < writer->records->len; i++) {
    write_key(writer, i);
    write_record_metadata(writer, writer->records->pdata[i]);
  }
  return flags;
}

struct record_notes {
  const struct writer *writer;
  GString *notes;
  uint32_t number;
};

static void write_record_notes(struct context *record, void *data) {
  struct record_notes *state = data;
  if (!record->has_record)
    return;
  notes_write_record(state->notes, state->writer->profile, record);
  if (state->notes->len)
    g_string_append_printf(state->writer->out, RECORD_NOTE "%u\n%s", state->number,
                           state->notes->str);
  g_string_truncate(state->notes, 0);
  state->number++;
}

static uint32_t write_notes(const struct writer *writer) {
  g_autoptr(GString) notes = g_string_new(NULL);
  notes_write_description(writer->out, writer->spelling);
  profile_walk(writer->profile, write_record_notes, &(struct record_notes){writer, notes, 0});
  notes_write_end(writer->out);
  return 0;
}

/* Sections are read in the order of the table, which has the offsets before the records. */
static void write_sections(struct writer *writer, bool has_notes) {
  g_autofree size_t *offsets = g_new(size_t, writer->records->len);
#define WRITE_SECTION(slot, type, write)                                                           \
  do {                                                                                             \
    const size_t start = writer->out->len;                                                         \
    end_section(writer, slot, type, write, start);                                                 \
  } while (0)
  WRITE_SECTION(0, SECTION_SUMMARY, write_summary(writer));
  WRITE_SECTION(1, SECTION_NAMES, write_names(writer));
  WRITE_SECTION(2, SECTION_CONTEXTS, write_contexts(writer));
  WRITE_SECTION(4, SECTION_RECORDS, write_records(writer, offsets));
  WRITE_SECTION(5, SECTION_SYMBOL_LIST, write_symbol_list(writer));
  WRITE_SECTION(3, SECTION_OFFSETS, write_offsets(writer, offsets));
  WRITE_SECTION(6, SECTION_METADATA, write_metadata(writer));
  if (has_notes)
    WRITE_SECTION(7, SECTION_NOTES, write_notes(writer));
#undef WRITE_SECTION
}

/* LLVM does not look past the last section. */
static void pad(GString *out, uint64_t amount, uint64_t always_allowed, uint64_t per_byte) {
  while (amount > MAX(always_allowed, out->len * per_byte))
    buffer_u8(out, 0);
}

GBytes *extbinary_encode(const struct profile *profile, struct extbinary_options options) {
  options.use_md5 |= profile_has_guids(profile);
  g_auto(spelling_t) spelling =
      spelling_new(profile, options.use_md5 ? ALPHABET_GUIDS : ALPHABET_BINARY);
  g_autoptr(GPtrArray) records = g_ptr_array_new();
  g_autoptr(GHashTable) label_indexes = g_hash_table_new(NULL, NULL);
  struct writer writer = {.profile = profile,
                          .spelling = &spelling,
                          .options = options,
                          .records = records,
                          .label_indexes = label_indexes,
                          .out = buffer_new()};
  survey(&writer);

  const bool has_notes = notes_needed(&spelling);
  const uint32_t sections = MAX_SECTIONS - !has_notes;
  buffer_uleb(writer.out, EXTBINARY_MAGIC);
  buffer_uleb(writer.out, EXTBINARY_VERSION);
  buffer_u64(writer.out, sections);
  writer.table_offset = writer.out->len;
  g_string_set_size(writer.out, writer.table_offset + sections * TABLE_ENTRY_SIZE);
  write_sections(&writer, has_notes);
  pad(writer.out, writer.expanded_size, ALWAYS_EXPANDED, EXPANDED_PER_BYTE);
  pad(writer.out, writer.context_count, ALWAYS_CONTEXTS, CONTEXTS_PER_BYTE);
  g_ptr_array_unref(writer.labels);
  return g_string_free_to_bytes(writer.out);
}
