#include "profile/format/format.h"
#include "profile/format/llvm/text.h"
#include "profile/format/native/file.h"
#include "profile/model/layout.h"
#include "testsuite/unit/large_profile.h"
#include "testsuite/unit/random_profile.h"
#include "testsuite/unit/unit.h"

#include <string.h>
#include <xxhash.h>

enum { SEEDS = 60, UNITS = 40 };

static GStringChunk *names;

static void set_up(void) {
  names = g_string_chunk_new(1024);
}

static void tear_down(void) {
  g_string_chunk_free(names);
}

static struct profile *decode(GBytes *bytes, GError **error) {
  return profile_decode_bytes(bytes, "file", names, error);
}

/* Through the text format, which would show what the native one drops. */
static void assert_round_trip(const struct profile *profile) {
  g_autoptr(GBytes) bytes = native_encode_indexed(profile);
  g_autoptr(GError) error = NULL;
  g_autoptr(profile_t) again = decode(bytes, &error);
  ck_assert_msg(again, "%s", error ? error->message : "");
  g_autoptr(GBytes) expected = text_encode(profile);
  g_autoptr(GBytes) actual = text_encode(again);
  ck_assert(g_bytes_equal(actual, expected));
}

static void assert_refused(GBytes *bytes, const char *cause) {
  g_autoptr(GError) error = NULL;
  ck_assert_ptr_null(decode(bytes, &error));
  ck_assert_msg(strstr(error->message, cause), "%s", error->message);
}

START_TEST(every_kind_of_profile_comes_back) {
  for (uint32_t seed = 0; seed < SEEDS; seed++) {
    g_autoptr(profile_t) profile = random_profile(seed, seed % 3, names);
    g_autoptr(profile_t) reshaped = profile_reshape(profile, seed % 2, seed % 4 == 1);
    assert_round_trip(profile);
    assert_round_trip(reshaped);
  }
  g_autoptr(profile_t) empty = profile_new(names);
  g_autoptr(profile_t) large = large_profile(UNITS, 2000, 1, names);
  assert_round_trip(empty);
  assert_round_trip(large);
}
END_TEST

START_TEST(any_flipped_bit_and_any_other_length_is_noticed) {
  g_autoptr(profile_t) profile = random_profile(1, SOURCE_COUNTERS, names);
  g_autoptr(GBytes) bytes = native_encode_indexed(profile);
  const size_t size = g_bytes_get_size(bytes);
  g_autofree uint8_t *copy = g_malloc0(size + 1);
  memcpy(copy, g_bytes_get_data(bytes, NULL), size);
  size_t accepted = 0;
  for (size_t bit = 0; bit < 8 * size; bit++) {
    copy[bit / 8] ^= 1 << bit % 8;
    accepted += profile_decode(copy, size, "file", names, NULL) != NULL;
    copy[bit / 8] ^= 1 << bit % 8;
  }
  for (size_t length = 0; length <= size + 1; length++)
    accepted += length != size && profile_decode(copy, length, "file", names, NULL);
  ck_assert_uint_eq(accepted, 0);
}
END_TEST

static GBytes *recursion_of_depth(uint32_t frames) {
  g_autoptr(profile_t) profile = profile_new_collected(names, SOURCE_FOREIGN);
  struct function *function = profile_function(profile, profile_intern(profile, "f"), NULL, 1);
  struct context *context = function_root(function);
  while (--frames)
    context = context_child(context, probe_location(2), function);
  return native_encode(profile);
}

START_TEST(depth_is_limited) {
  g_autoptr(GBytes) deepest = recursion_of_depth(MAX_CONTEXT_DEPTH);
  g_autoptr(GBytes) too_deep = recursion_of_depth(MAX_CONTEXT_DEPTH + 1);
  g_autoptr(profile_t) profile =
      decode(deepest, NULL); /* It compresses so well that it is padded. */
  ck_assert_ptr_nonnull(profile);
  assert_refused(too_deep, "past the limit of 2000 frames");
}
END_TEST

START_TEST(bombs_are_refused_by_their_head) {
  const struct {
    struct chunk chunk;
    uint32_t contexts;
    const char *cause;
  } bombs[] = {{{.plain_size = 1 << 20}, 0, "32 times its size"},
               {{.plain_size = UINT64_MAX}, 0, "limit of 1 GB"},
               {{.entry_count = UINT32_MAX}, 0, "limit of 16777216"},
               {{0}, UINT32_MAX, "limit of 67108864"}};
  g_autoptr(profile_t) kind = profile_new(names);
  for (size_t i = 0; i < G_N_ELEMENTS(bombs); i++) {
    struct native_output out;
    native_output_init(&out, 1);
    out.head.context_count = bombs[i].contexts;
    g_array_append_val(out.head.chunks, bombs[i].chunk);
    g_autoptr(GBytes) bytes = native_output_finish(&out, kind);
    assert_refused(bytes, bombs[i].cause);
  }
}
END_TEST

static const struct {
  const char *unit, *symbol, *function;
  bool is_shared;
  const char *found;
  uint32_t at_least, at_most; /* Functions. */
} lookups[] = {
    {"unit7.c", "new", "new", false, "u7_f3", 101, 281},
    {"renamed.c", "u7_f1", "new", false, "u7_f3", 101, 281},
    {"renamed.c", "new", "u7_f1", false, "u7_f3", 101, 281},
    {"new.c", "new", "_ZN3lib2v25h9_f4Ev", true, "_ZN3lib2v15h9_f4Ev", 1, 1},
    {"new.c", "new", "helper", false, "helper", 8, 8},
    {"new.c", "new", "new", false, NULL, 0, 0},
};

static struct profile *one_function_unit(int lookup) {
  struct profile *today = profile_new(names);
  const char *symbol = profile_intern(today, lookups[lookup].symbol);
  struct unit *unit = profile_unit(today, profile_intern(today, lookups[lookup].unit), &symbol, 1);
  profile_function(today, profile_intern(today, lookups[lookup].function),
                   lookups[lookup].is_shared ? NULL : unit, 1);
  return today;
}

static void assert_same_counts(const struct context *a, const struct context *b) {
  ck_assert(!a == !b);
  if (!a)
    return;
  ck_assert(a->head == b->head && a->total == b->total && a->targets->len == b->targets->len);
  ck_assert_uint_eq(a->counts->len, b->counts->len);
  ck_assert_mem_eq(a->counts->data, b->counts->data,
                   a->counts->len * sizeof(struct location_count));
}

START_TEST(a_unit_reads_only_what_concerns_it_with_all_its_counts) {
  g_autoptr(profile_t) whole = large_profile(UNITS, 8000, 1, names);
  g_autoptr(profile_t) whole_flat = profile_flatten(whole);
  g_autoptr(GBytes) bytes = native_encode_indexed(whole);
  const struct native_source source = {"file", g_bytes_get_data(bytes, NULL), -1,
                                       g_bytes_get_size(bytes)};
  for (int i = 0; i < (int)G_N_ELEMENTS(lookups); i++) {
    g_autoptr(profile_t) today = one_function_unit(i);
    struct profile_extract extract;
    ck_assert(native_extract(source, today, &extract, NULL));
    ck_assert_uint_eq(extract.summary.total_count, profile_summary(whole_flat).total_count);
    ck_assert_uint_eq(extract.file_hash, XXH3_64bits(source.data, source.size));
    ck_assert_uint_eq(extract.all_units->len, UNITS);

    g_autoptr(profile_t) flat = profile_flatten(extract.profile);
    g_autoptr(GPtrArray) functions = sorted_functions(flat->functions);
    ck_assert_uint_ge(functions->len, lookups[i].at_least);
    ck_assert_uint_le(functions->len, lookups[i].at_most);
    bool is_found = !lookups[i].found;
    FOR_EACH_POINTER (const struct function, function, functions) {
      is_found |= g_strcmp0(function->name, lookups[i].found) == 0;
      assert_same_counts(function->root, profile_counterpart(whole_flat, function)->root);
    }
    ck_assert(is_found);
    profile_extract_clear(&extract);
  }
}
END_TEST

/* Reading a file whole does not touch its index. */
START_TEST(the_stored_index_leads_to_a_unit_and_to_a_function) {
  g_autoptr(profile_t) today = profile_new(names);
  if (_i)
    profile_unit(today, profile_intern(today, "right.cc"), NULL, 0);
  else
    profile_function(today, profile_intern(today, "_Z5weighB2v2i"), NULL, 1);
  struct profile_extract extract;
  ck_assert(profile_read_for_unit("testsuite/stored/native-1.prof", today, &extract, NULL));
  g_autoptr(GString) found = g_string_new(NULL);
  g_autoptr(GPtrArray) functions = sorted_functions(extract.profile->functions);
  FOR_EACH_POINTER (const struct function, function, functions)
    g_string_append_printf(found, "%s ", function->name);
  ck_assert_str_eq(found->str,
                   _i ? "_Z5righti _Z5weighi _ZL3mixi _ZNK3boxIiEanERKS0_ " : "_Z5weighi ");
  profile_extract_clear(&extract);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, every_kind_of_profile_comes_back);
  tcase_add_test(tests, any_flipped_bit_and_any_other_length_is_noticed);
  tcase_add_test(tests, depth_is_limited);
  tcase_add_test(tests, bombs_are_refused_by_their_head);
  tcase_add_test(tests, a_unit_reads_only_what_concerns_it_with_all_its_counts);
  tcase_add_loop_test(tests, the_stored_index_leads_to_a_unit_and_to_a_function, 0, 2);
}
