#include "profile/format/afdo/afdo.h"

#include "profile/format/afdo/constants.h"
#include "profile/format/bytes/buffer.h"

#include <string.h>

struct writer {
  GString *out;
  enum afdo_version version;
  GHashTable *index_of; /* By name. */
  const char *misfit;   /* A function with a number that the format has no room for. */
  const char *current;
};

static void put_count(struct writer *writer, uint64_t count) {
  if (count > INT64_MAX && !writer->misfit)
    writer->misfit = writer->current;
  buffer_u64(writer->out, count);
}

static void put_location(struct writer *writer, struct location location) {
  if (MAX(location.offset, location.discriminator) > AFDO_LOCATION_MAX && !writer->misfit)
    writer->misfit = writer->current;
  buffer_u32(writer->out, location.offset << AFDO_DISCRIMINATOR_BITS | location.discriminator);
}

static void put_string(const struct writer *writer, const char *text) {
  const size_t unit = writer->version == AFDO_VERSION_1 ? AFDO_WORD : 1;
  const size_t length = strlen(text), units = length / unit + 1;
  buffer_u32(writer->out, units);
  buffer_bytes(writer->out, text, length);
  for (size_t i = length; i < units * unit; i++)
    buffer_u8(writer->out, 0);
}

/* Returns where the section's content starts. */
static size_t open_section(GString *out, uint32_t tag) {
  buffer_u32(out, tag);
  buffer_u32(out, 0);
  return out->len;
}

static void close_section(GString *out, size_t start) {
  const uint32_t words = GUINT32_TO_LE((out->len - start + AFDO_WORD - 1) / AFDO_WORD);
  memcpy(out->str + start - sizeof words, &words, sizeof words);
}

static void put_summary(GString *out, const struct summary *summary) {
  buffer_u32(out, AFDO_TAG_SUMMARY);
  buffer_u64(out, MIN(summary->total_count, INT64_MAX));
  buffer_u64(out, summary->max_block_count);
  buffer_u64(out, summary->max_function_count);
  buffer_u64(out, summary->blocks);
  buffer_u64(out, summary->functions);
  buffer_u64(out, SUMMARY_CUTOFFS);
  for (int i = 0; i < SUMMARY_CUTOFFS; i++) {
    buffer_u32(out, summary->cutoffs[i].per_million);
    buffer_u64(out, summary->cutoffs[i].min_count);
    buffer_u64(out, summary->cutoffs[i].blocks);
  }
}

static void collect_names(struct context *context, void *names) {
  g_hash_table_add(names, (void *)context->function->name);
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    g_hash_table_add(names, (void *)target->callee);
}

/* Returns a table from each file to its index. */
static GHashTable *put_files(const struct writer *writer, GHashTable *files) {
  GHashTable *index_of = g_hash_table_new(NULL, NULL);
  if (files)
    FOR_EACH_KEY (const char, name, files)
      g_hash_table_add(index_of, g_hash_table_lookup(files, name));
  g_autoptr(GPtrArray) sorted = sorted_names(index_of);
  buffer_u32(writer->out, sorted->len);
  for (uint32_t i = 0; i < sorted->len; i++) {
    put_string(writer, sorted->pdata[i]);
    g_hash_table_insert(index_of, sorted->pdata[i], GUINT_TO_POINTER(i));
  }
  return index_of;
}

static void put_name(const struct writer *writer, const char *name, GHashTable *files,
                     GHashTable *file_indexes) {
  put_string(writer, name);
  const char *file = files ? g_hash_table_lookup(files, name) : NULL;
  if (file_indexes)
    buffer_u32(writer->out,
               file ? GPOINTER_TO_UINT(g_hash_table_lookup(file_indexes, file)) : AFDO_NO_FILE);
}

/* GCC takes index 0 for no name.  Up to GCC 15 it cuts names at their first dot and keeps the last
   of those that are then equal, so descending order lets "f" win over "f._omp_fn.0". */
static void put_names(const struct writer *writer, const struct profile *profile,
                      GHashTable *files) {
  profile_walk_unordered(profile, collect_names, writer->index_of);
  g_autoptr(GPtrArray) names = sorted_names(writer->index_of);
  const size_t start = open_section(writer->out, AFDO_TAG_NAMES);
  g_autoptr(GHashTable) file_indexes =
      writer->version == AFDO_VERSION_3 ? put_files(writer, files) : NULL;
  buffer_u32(writer->out, names->len + 1);
  put_name(writer, "", NULL, file_indexes);
  for (uint32_t index = 1; index <= names->len; index++) {
    char *name = names->pdata[names->len - index];
    put_name(writer, name, files, file_indexes);
    g_hash_table_insert(writer->index_of, name, GUINT_TO_POINTER(index));
  }
  close_section(writer->out, start);
}

static uint32_t name_index(const struct writer *writer, const char *name) {
  return GPOINTER_TO_UINT(g_hash_table_lookup(writer->index_of, name));
}

/* GCC 11 and 12 ignore discriminators and keep a line's last count, which should be its greatest.
 */
static int compare_lines(const void *a, const void *b) {
  const struct location_count *x = a, *y = b;
  return x->location.offset != y->location.offset ? COMPARE(x->location.offset, y->location.offset)
                                                  : COMPARE(x->count, y->count);
}

static void put_line(struct writer *writer, const struct context *record,
                     const struct location_count *line) {
  uint32_t count;
  const struct call_target *targets = context_targets_at(record, line->location, &count);
  put_location(writer, line->location);
  buffer_u32(writer->out, count);
  put_count(writer, line->count);
  for (uint32_t i = 0; i < count; i++) {
    buffer_u32(writer->out, AFDO_CALL_TARGET);
    buffer_u64(writer->out, name_index(writer, targets[i].callee));
    put_count(writer, targets[i].count);
  }
}

static void put_instance(struct writer *writer, const struct context *record) {
  buffer_u32(writer->out, name_index(writer, record->function->name));
  buffer_u32(writer->out, record->counts->len);
  buffer_u32(writer->out, record->children->len);
  g_autoptr(GArray) lines = g_array_copy(record->counts);
  g_array_sort(lines, compare_lines);
  FOR_EACH_ELEMENT (const struct location_count, line, lines)
    put_line(writer, record, line);
  FOR_EACH_POINTER (const struct context, inlinee, record->children) {
    put_location(writer, inlinee->callsite);
    put_instance(writer, inlinee);
  }
}

static void put_functions(struct writer *writer, const struct profile *profile) {
  g_autoptr(GPtrArray) roots = g_ptr_array_new();
  FOR_EACH_FUNCTION_OF (const struct function, function, profile)
    if (function->root)
      g_ptr_array_add(roots, function->root);
  const size_t start = open_section(writer->out, AFDO_TAG_FUNCTIONS);
  buffer_u32(writer->out, roots->len);
  FOR_EACH_POINTER (const struct context, root, roots) {
    writer->current = root->function->name;
    put_count(writer, root->head);
    if (writer->version == AFDO_VERSION_3)
      buffer_u64(writer->out, 0); /* No timestamp. */
    put_instance(writer, root);
  }
  close_section(writer->out, start);
}

/* No module groups.  The AutoFDO tools insist on working sets, which GCC does not read. */
static void put_end(GString *out) {
  size_t start = open_section(out, AFDO_TAG_MODULES);
  buffer_u32(out, 0);
  close_section(out, start);
  start = open_section(out, AFDO_TAG_WORKING_SETS);
  for (int i = 0; i < AFDO_WORKING_SETS * AFDO_WORKING_SET_WORDS; i++)
    buffer_u32(out, 0);
  close_section(out, start);
}

GBytes *afdo_encode(const struct profile *profile, enum afdo_version version, GHashTable *files,
                    GError **error) {
  g_autoptr(GHashTable) index_of = g_hash_table_new(NULL, NULL);
  struct writer writer = {.out = buffer_new(), .version = version, .index_of = index_of};
  buffer_u32(writer.out, AFDO_MAGIC);
  buffer_u32(writer.out, version);
  buffer_u32(writer.out, 0);
  if (version == AFDO_VERSION_3) {
    const struct summary summary = profile_summary(profile);
    put_summary(writer.out, &summary);
  }
  put_names(&writer, profile, files);
  put_functions(&writer, profile);
  put_end(writer.out);
  g_autoptr(GBytes) bytes = g_string_free_to_bytes(writer.out);
  if (!writer.misfit)
    return g_steal_pointer(&bytes);
  g_autofree char *name = g_strescape(writer.misfit, NULL);
  fail(error,
       "%s does not fit AutoFDO's format, which has 63 bits for a count and 16 each for a line "
       "offset and a discriminator",
       name);
  return NULL;
}
