/* Small files that claim much.  Each test is a process of its own, with little memory. */
#include "profile/collect/counters/counters.h"
#include "profile/collect/counters/raw.h"
#include "profile/format/bytes/file.h"
#include "profile/format/fragment.h"
#include "profile/format/llvm/extbinary.h"
#include "profile/format/llvm/extbinary_constants.h"
#include "profile/format/native/file.h"
#include "profile/format/stats.h"
#include "testsuite/unit/random_profile.h"
#include "testsuite/unit/unit.h"

#include <string.h>
#include <sys/resource.h>
#include <zlib.h>

enum { MILLION = 1000000, MEMORY_CAP = 768 << 20 };

static GStringChunk *names;

static void set_up(void) {
  names = g_string_chunk_new(1024);
#ifndef __SANITIZE_ADDRESS__ /* It reserves terabytes. */
  ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_CAP, MEMORY_CAP}), 0);
#endif
}

static void tear_down(void) {
  g_string_chunk_free(names);
}

/* Frees ERROR. */
static void assert_cause(GError *error, const char *cause) {
  ck_assert_msg(error && strstr(error->message, cause), "%s", error ? error->message : "accepted");
  g_error_free(error);
}

/* Frees FILE. */
static void assert_refused(GBytes *file, const char *cause) {
  GError *error = NULL;
  ck_assert_ptr_null(profile_decode_bytes(file, "file", names, &error));
  assert_cause(error, cause);
  g_bytes_unref(file);
}

static void repeat(GString *out, const char *bytes, size_t size, uint32_t times) {
  while (times--)
    buffer_bytes(out, bytes, size);
}

static GString *zeros(size_t size) {
  g_autofree char *bytes = g_malloc0(size);
  return g_string_new_len(bytes, (gssize)size);
}

static void put_section(GString *table, GString *content, size_t start, enum section_type type,
                        uint64_t flags, const void *bytes, size_t size) {
  buffer_u64(table, type);
  buffer_u64(table, flags);
  buffer_u64(table, start + content->len);
  buffer_u64(table, size);
  buffer_bytes(content, bytes, size);
}

/* A summary, the name "f", and COPIES compressed sections of PLAIN, which it frees. */
static GBytes *extbinary_with(enum section_type type, GString *plain, uint32_t copies) {
  uLongf size = compressBound(plain->len);
  g_autofree Bytef *bytes = g_malloc(size);
  ck_assert_int_eq(compress(bytes, &size, (const Bytef *)plain->str, plain->len), Z_OK);
  g_autoptr(GString) packed = buffer_new();
  buffer_uleb(packed, plain->len);
  buffer_uleb(packed, size);
  buffer_bytes(packed, bytes, size);
  g_string_free(plain, true);

  GString *file = buffer_new();
  g_autoptr(GString) content = buffer_new();
  buffer_uleb(file, EXTBINARY_MAGIC);
  buffer_uleb(file, EXTBINARY_VERSION);
  buffer_u64(file, 2 + copies);
  const size_t start = file->len + 4 * sizeof(uint64_t) * (2 + copies);
  const uint64_t kind = type == SECTION_CONTEXTS ? SUMMARY_CS : 0;
  put_section(file, content, start, SECTION_SUMMARY, kind << 32, "\0\0\0\0\0", 6);
  put_section(file, content, start, SECTION_NAMES, 0, "\1f", 3);
  while (copies--)
    put_section(file, content, start, type, SECTION_COMPRESSED, packed->str, packed->len);
  buffer_bytes(file, content->str, content->len);
  return g_string_free_to_bytes(file);
}

/* COUNT contexts that share only their outermost frame. */
static GString *context_table(uint32_t count, uint32_t frames) {
  GString *table = buffer_new();
  buffer_uleb(table, count);
  for (uint32_t i = 0; i < count; i++) {
    buffer_uleb(table, frames);
    buffer_uleb(table, 0);
    buffer_uleb(table, i);
    buffer_uleb(table, 0);
    repeat(table, "\0\1\0", 3, frames - 1);
  }
  return table;
}

START_TEST(extbinary_bombs_are_refused) {
  assert_refused(extbinary_with(SECTION_SYMBOL_LIST, zeros(ALWAYS_EXPANDED + 1), 1),
                 "limit of 200 times");
  /* Each of these sections alone is allowed. */
  assert_refused(extbinary_with(SECTION_SUMMARY, zeros(ALWAYS_EXPANDED / 4), 100),
                 "limit of 200 times");
  assert_refused(extbinary_with(SECTION_CONTEXTS, context_table(2700, MAX_CONTEXT_DEPTH), 1),
                 "limit of 4 for each byte");
}
END_TEST

START_TEST(a_million_frames_of_extbinary_are_refused) {
  assert_refused(extbinary_with(SECTION_CONTEXTS, context_table(1, MILLION), 1),
                 "limit of 2000 frames");
  GString *inlinees = g_string_new_len("\0\0", 2);
  repeat(inlinees, "\0\0\1\1\0\0", 6, MILLION);
  assert_refused(extbinary_with(SECTION_RECORDS, inlinees, 1), "limit of 2000 frames");
}
END_TEST

/* The first has many bytes for its size, and the second many contexts. */
START_TEST(extbinary_that_compresses_past_the_limits_is_padded) {
  g_autoptr(profile_t) profile = profile_new(names);
  profile->layout = LAYOUT_CS;
  struct function *function = profile_function(profile, profile_intern(profile, "f"), NULL, 0);
  for (uint32_t chain = 0; chain < (_i ? 140 : 3); chain++) {
    struct context *context = function_root(function);
    for (uint32_t depth = 2; depth <= MAX_CONTEXT_DEPTH; depth++) {
      context = context_child(context, probe_location(chain), function);
      context->has_record = !_i || depth == MAX_CONTEXT_DEPTH;
    }
  }
  g_autoptr(GBytes) file = extbinary_encode(profile, (struct extbinary_options){.compress = true});
  g_autoptr(GError) error = NULL;
  g_autoptr(profile_t) again = profile_decode_bytes(file, "file", names, &error);
  ck_assert_msg(again, "%s", error ? error->message : "");
  assert_same_profile(profile, again);
}
END_TEST

START_TEST(a_million_frames_of_text_are_refused) {
  GString *text = g_string_new("[");
  repeat(text, "f:1 @ ", 6, MILLION);
  assert_refused(g_string_free_to_bytes(g_string_append(text, "f]:1:1\n")), "limit of 2000 frames");
}
END_TEST

START_TEST(a_shape_is_not_copied_without_end) {
  GString *text = g_string_new(
      "#| csspgo-profile 1\n#| source samples\n#| layout cs\n#| function f checksum 7\n");
  for (uint32_t i = 1; i <= 10000; i++)
    g_string_append_printf(text, "#| block %u 0000000000000000 return\n", i);
  for (uint32_t i = 1; i <= 10000; i++)
    g_string_append_printf(text, "[f:%u @ f]:1:1\n !CFGChecksum: %u\n", i, i);
  assert_refused(g_string_free_to_bytes(g_string_append(text, "#| end\n")),
                 "f have more checksums than the limit of 16");
}
END_TEST

START_TEST(a_crowd_of_inlinees_adds_up_in_any_order) {
  enum { INLINEES = 5000 };
  g_autoptr(GString) text = g_string_new("f:1:1\n");
  for (uint32_t i = 2 * INLINEES; i-- > 0;)
    g_string_append_printf(text, " %u: g:%u\n", i % INLINEES, i % INLINEES);
  g_autoptr(profile_t) profile = profile_decode(text->str, text->len, "file", names, NULL);
  const GPtrArray *inlinees =
      profile_function(profile, profile_intern(profile, "f"), NULL, 0)->root->children;
  ck_assert_uint_eq(inlinees->len, INLINEES);
  for (uint64_t i = 0; i < INLINEES; i++) {
    const struct context *inlinee = inlinees->pdata[i];
    ck_assert(inlinee->callsite.offset == i && inlinee->total == 2 * i);
  }
}
END_TEST

/* The writer would recurse, so the columns are filled here: each context is the last one's child.
 */
START_TEST(a_million_native_frames_are_refused) {
  struct column_writer out;
  column_writer_init(&out);
  column_put_new_name(&out, "f");
  buffer_uleb(out.columns[COLUMN_ENTRIES], 0);
  buffer_uleb(out.columns[COLUMN_ENTRIES], MILLION);
  buffer_bytes(out.columns[COLUMN_PARENTS],
               "\0\0"
               "\1\0\1",
               5);
  repeat(out.columns[COLUMN_PARENTS], "\0\1\1", 3, MILLION - 2);
  repeat(out.columns[COLUMN_CONTEXTS], "\0\0", 2, MILLION);
  repeat(out.columns[COLUMN_COUNTS], "\0", 1, MILLION);
  struct native_output file;
  native_output_init(&file, 1);
  file.head.context_count = MILLION;
  native_output_add_chunk(&file, &out, 1);
  column_writer_clear(&out);
  g_autoptr(profile_t) kind = profile_new_collected(names, SOURCE_FOREIGN);
  assert_refused(native_output_finish(&file, kind), "limit of 2000 frames");
}
END_TEST

START_TEST(a_fragment_cannot_announce_more_than_it_holds) {
  g_autoptr(profile_t) profile = profile_new(names);
  g_autoptr(GString) attachment = zeros(1 + sizeof(uint64_t) + 1);
  buffer_uleb(attachment, UINT32_MAX);
  g_autoptr(GBytes) file = native_encode_with(profile, attachment);
  struct fragment_label label;
  GError *error = NULL;
  fragment_read_label(file, "file", names, &label, &error);
  fragment_label_clear(&label);
  assert_cause(error, "the fragment's label: more items are announced");
}
END_TEST

START_TEST(stats_cannot_announce_more_than_they_hold) {
  g_autoptr(GString) section = g_string_new("CSST\1");
  repeat(section, "", 1, 1 + 2 * sizeof(uint64_t) + 1);
  buffer_uleb(section, UINT32_MAX);
  g_autoptr(GArray) units = stats_array_new();
  GError *error = NULL;
  stats_decode(section->str, section->len, "file", names, units, &error);
  assert_cause(error, "more items are announced");
}
END_TEST

static GString *stored_counters(void) {
  g_autoptr(GBytes) bytes = file_load("testsuite/stored/counters-1.csraw", NULL);
  ck_assert_ptr_nonnull(bytes);
  const struct raw_header *header = g_bytes_get_data(bytes, NULL);
  return g_string_new_len((const char *)header, (gssize)header->size);
}

static GError *add_counters(struct counter_collector *counters, GString *file) {
  GError *error = NULL;
  buffer_patch_u64(file, offsetof(struct raw_header, size), file->len);
  counters_add(counters, file->str, file->len, "file", &error);
  return error;
}

START_TEST(raw_counters_cannot_announce_more_than_they_hold) {
  g_autoptr(counter_collector_t) counters = counters_new(names);
  g_autoptr(GString) file = stored_counters();
  buffer_u64(file, _i ? 0 : UINT64_MAX);
  buffer_bytes(file, &(struct raw_record){.kind = RAW_UNIT, .word_count = UINT32_MAX},
               sizeof(struct raw_record));
  assert_cause(add_counters(counters, file), "truncated");
}
END_TEST

static void add_main_total(struct context *context, void *total) {
  *(uint64_t *)total += strcmp(context->function->name, "main") == 0 ? context->total : 0;
}

/* The first node of the stored file is `main`, whose counts total 35, of which csspgo_reset left
   out 3.  Here it calls itself. */
START_TEST(a_million_raw_frames_are_folded) {
  g_autoptr(GString) file = stored_counters();
  struct raw_file raw;
  ck_assert(raw_decode(file->str, file->len, "file", &raw, NULL));
  struct raw_entry node = {0};
  FOR_EACH_ELEMENT (const struct raw_entry, entry, raw.entries)
    if (entry->kind == RAW_NODE && !node.kind)
      node = *entry;
  const size_t before = (1 + node.slot_count) * sizeof(uint64_t);
  const size_t size = before + raw.record_size + node.word_count * sizeof(uint64_t);
  g_autofree void *copy = g_memdup2(file->str + node.offset - before, size);
  for (uint32_t i = 0, parent = node.offset; i < MILLION; i++) {
    buffer_bytes(file, copy, size);
    struct raw_record *record = (void *)(file->str + file->len - size + before);
    record->parent = parent;
    record->site = 0;
    parent = (char *)record - file->str;
  }
  raw_clear(&raw);
  g_autoptr(counter_collector_t) counters = counters_new(names);
  ck_assert_ptr_null(add_counters(counters, file));
  g_autoptr(profile_t) profile = counters_finish(counters);
  uint64_t total = 0;
  profile_walk(profile, add_main_total, &total);
  ck_assert_uint_eq(total, 32 + UINT64_C(35) * MILLION);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, extbinary_bombs_are_refused);
  tcase_add_test(tests, a_million_frames_of_extbinary_are_refused);
  tcase_add_loop_test(tests, extbinary_that_compresses_past_the_limits_is_padded, 0, 2);
  tcase_add_test(tests, a_million_frames_of_text_are_refused);
  tcase_add_test(tests, a_shape_is_not_copied_without_end);
  tcase_add_test(tests, a_crowd_of_inlinees_adds_up_in_any_order);
  tcase_add_test(tests, a_million_native_frames_are_refused);
  tcase_add_test(tests, a_fragment_cannot_announce_more_than_it_holds);
  tcase_add_test(tests, stats_cannot_announce_more_than_they_hold);
  tcase_add_loop_test(tests, raw_counters_cannot_announce_more_than_they_hold, 0, 2);
  tcase_add_test(tests, a_million_raw_frames_are_folded);
}
