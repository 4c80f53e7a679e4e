/* The native format.  Its checksum and compression would stop nearly every mutation at the door, so
   the mutator opens a file, changes one column or the frame, and seals it again. */
#include "profile/format/fragment.h"
#include "profile/format/native/file.h"

#include <string.h>
#include <xxhash.h>

enum { GROWTH = 64, SIZE_OFFSET = NATIVE_MAGIC_SIZE + 4, CHECKSUM_SIZE = 8 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static void mutate_string(GString *bytes) {
  const size_t size = bytes->len;
  g_string_set_size(bytes, size + GROWTH);
  g_string_truncate(bytes, LLVMFuzzerMutate((uint8_t *)bytes->str, size, bytes->len));
}

static void copy_chunk(struct native_output *out, GBytes *plain, uint32_t version, uint32_t entries,
                       int victim) {
  struct cursor bytes = cursor_over_bytes(plain);
  struct column_reader in;
  struct column_writer columns;
  column_reader_init_version(&in, &bytes, version);
  column_writer_init(&columns);
  for (uint32_t i = 0; !in.has_source_lines && i < entries; i++)
    buffer_u8(columns.columns[COLUMN_SOURCE_LINES], 0);
  for (int i = 0; i < COLUMN_COUNT; i++) {
    buffer_bytes(columns.columns[i], in.columns[i].at, cursor_remaining(&in.columns[i]));
    if (i == victim)
      mutate_string(columns.columns[i]);
  }
  native_output_add_chunk(out, &columns, entries);
  column_writer_clear(&columns);
  column_reader_clear(&in);
}

static GBytes *with_mutated_column(struct native_input *in, const struct profile *kind,
                                   unsigned seed) {
  struct native_output out;
  native_output_init(&out, 1);
  int victim = (int)(seed % (COLUMN_COUNT * in->head.chunks->len));
  FOR_EACH_ELEMENT (const struct chunk, chunk, in->head.chunks) {
    g_autoptr(GBytes) plain = native_input_chunk(in, chunk, NULL);
    if (plain)
      copy_chunk(&out, plain, in->version, chunk->entry_count, victim);
    victim -= COLUMN_COUNT;
  }
  out.head.context_count = in->head.context_count + GROWTH;
  g_array_append_vals(out.head.unit_entries, in->head.unit_entries->data,
                      in->head.unit_entries->len);
  g_array_append_vals(out.head.unit_labels, in->head.unit_labels->data, in->head.unit_labels->len);
  buffer_bytes(out.index, in->source.data + in->head.index_offset, in->head.index_size);
  return native_output_finish(&out, kind);
}

static GBytes *with_mutated_frame(const uint8_t *data, size_t size) {
  GString *file = g_string_new_len((const char *)data, (gssize)size);
  mutate_string(file);
  if (file->len >= SIZE_OFFSET + 2 * CHECKSUM_SIZE) {
    const size_t end = file->len - CHECKSUM_SIZE;
    buffer_patch_u64(file, SIZE_OFFSET, file->len);
    buffer_patch_u64(file, end, XXH3_64bits(file->str, end));
  }
  return g_string_free_to_bytes(file);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  g_autoptr(profile_t) kind = profile_new(names);
  struct native_input in = {.source = {.origin = "input", .data = data, .size = size}};
  const bool has_columns = seed % 4 && native_input_open(&in, kind, NULL) && in.head.chunks->len;
  g_autoptr(GBytes) mutated =
      has_columns ? with_mutated_column(&in, kind, seed / 4) : with_mutated_frame(data, size);
  native_input_clear(&in);
  size = MIN(g_bytes_get_size(mutated), max_size);
  memcpy(data, g_bytes_get_data(mutated, NULL), size);
  return size;
}

/* Whatever is accepted is written in a form that is read back as the same. */
static void check_round_trip(const struct profile *profile) {
  g_autoptr(GBytes) first = native_encode(profile);
  g_autoptr(GError) error = NULL;
  g_autoptr(profile_t) again = native_decode(g_bytes_get_data(first, NULL), g_bytes_get_size(first),
                                             "output", profile->names, &error);
  g_assert_no_error(error);
  g_autoptr(GBytes) second = native_encode(again);
  g_assert_true(g_bytes_equal(first, second));
}

/* Today's unit has the names of the stored files. */
static void extract_part(const uint8_t *data, size_t size, GStringChunk *names) {
  g_autoptr(profile_t) today = profile_new(names);
  struct unit *unit = profile_unit(today, profile_intern(today, "left.cc"), NULL, 0);
  profile_function(today, profile_intern(today, "main"), NULL, 1);
  profile_function(today, profile_intern(today, "foo"), unit, 1);
  struct profile_extract extract = {0};
  if (native_extract((struct native_source){.origin = "input", .data = data, .size = size}, today,
                     &extract, NULL))
    profile_extract_clear(&extract);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  g_autoptr(GError) error = NULL;
  g_autoptr(profile_t) profile = native_decode(data, size, "input", names, &error);
  g_assert_true(!profile != !error);
  if (profile)
    check_round_trip(profile);
  extract_part(data, size, names);

  g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
  struct fragment_label label;
  fragment_read_label(bytes, "input", names, &label, NULL);
  fragment_label_clear(&label);
  return 0;
}
