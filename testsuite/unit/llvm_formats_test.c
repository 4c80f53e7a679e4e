#include "profile/format/format.h"
#include "profile/format/llvm/extbinary.h"
#include "profile/format/llvm/text.h"
#include "profile/model/layout.h"
#include "testsuite/unit/random_profile.h"
#include "testsuite/unit/unit.h"

#include <string.h>

enum { SEEDS = 60 };

static struct profile *decode(GBytes *bytes, GStringChunk *names, GError **error) {
  return profile_decode_bytes(bytes, "test", names, error);
}

static struct profile *parse(const char *text, GStringChunk *names) {
  g_autoptr(GError) error = NULL;
  struct profile *profile = text_decode(text, strlen(text), "test", names, &error);
  ck_assert_msg(profile, "%s", error ? error->message : "");
  return profile;
}

static void assert_text(const struct profile *profile, const char *expected) {
  g_autoptr(GBytes) bytes = text_encode(profile);
  g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
  ck_assert_str_eq(text, expected);
}

/* Frees BYTES. */
static void assert_decodes_to(GBytes *bytes, const struct profile *profile) {
  g_autoptr(GError) error = NULL;
  g_autoptr(profile_t) decoded = decode(bytes, profile->names, &error);
  ck_assert_msg(decoded, "%s", error ? error->message : "");
  assert_same_profile(profile, decoded);
  g_bytes_unref(bytes);
}

static void assert_round_trips(const struct profile *profile, bool compress) {
  assert_decodes_to(text_encode(profile), profile);
  const bool use_md5 = compress && profile->source != SOURCE_FOREIGN;
  assert_decodes_to(extbinary_encode(profile, (struct extbinary_options){use_md5, compress}),
                    profile);
}

START_TEST(conversion_loses_nothing) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  for (uint32_t seed = 0; seed < SEEDS; seed++) {
    g_autoptr(profile_t) contexts = random_profile(seed, _i, names);
    g_autoptr(profile_t) nested = profile_nest(contexts, seed & 2);
    g_autoptr(profile_t) flat = profile_flatten(contexts);
    assert_round_trips(contexts, seed & 1);
    assert_round_trips(nested, seed & 1);
    assert_round_trips(flat, seed & 1);
  }
}
END_TEST

START_TEST(nesting_keeps_every_count) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  for (uint32_t seed = 0; seed < SEEDS; seed++) {
    g_autoptr(profile_t) contexts = random_profile(seed, _i, names);
    g_autoptr(profile_t) flat = profile_flatten(contexts);
    /* Own totals cannot be told from saturated sums. */
    if (profile_summary(flat).total_count == UINT64_MAX)
      continue;
    g_autoptr(profile_t) nested = profile_nest(contexts, seed & 1);
    g_autoptr(profile_t) unnested = profile_to_cs(nested);
    g_autoptr(profile_t) from_nested = profile_flatten(nested);
    g_autoptr(profile_t) from_unnested = profile_flatten(unnested);
    assert_same_profile(flat, from_nested);
    assert_same_profile(flat, from_unnested);
    ck_assert_uint_eq(profile_summary(nested).total_count, profile_summary(flat).total_count);
  }
}
END_TEST

START_TEST(cut_files_are_refused) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  g_autoptr(profile_t) profile = random_profile(1, SOURCE_COUNTERS, names);
  g_autoptr(GBytes) whole =
      _i ? text_encode(profile) : extbinary_encode(profile, (struct extbinary_options){0});
  for (size_t size = 0; size < g_bytes_get_size(whole) - 1; size += 7) {
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(whole, 0, size);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(decode(cut, names, &error));
    ck_assert_ptr_nonnull(error);
  }
}
END_TEST

START_TEST(repeated_and_unsorted_lines_add_up) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  g_autoptr(profile_t) profile = parse("f:5:1\n 9: 1 b:1 a:2\n 2: g:3\n    1: 3\n 1: 1\n"
                                       "f:4:1\n 9: 4 b:4\n 70000.0: 0\n",
                                       names);
  assert_text(profile, "f:9:2\n 1: 1\n 9: 5 b:5 a:2\n 70000.0: 0\n 2: g:3\n  1: 3\n");
}
END_TEST

#define IF_THEN(checksum, taken)                                                                   \
  "#| csspgo-profile 1\n#| source counters\n#| layout cs\n#| probes interleaved\n"                 \
  "#| function f checksum 7\n#|  file f.c\n"                                                       \
  "#|  block 1 0000000000000000 true 2 false 3\n"                                                  \
  "#|  block 2 0000000000000000 goto 3\n"                                                          \
  "#|  block 3 0000000000000000 return\n"                                                          \
  "[f]:0:10\n 1: 10\n 2: " taken "\n 3: 10\n !CFGChecksum: " checksum "\n#| end\n"

static const struct function *only_function(const struct profile *profile) {
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  ck_assert_uint_eq(functions->len, 1);
  return functions->pdata[0];
}

START_TEST(edits_by_hand_take_effect) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  g_autoptr(profile_t) before = parse(IF_THEN("7", "1"), names);
  g_autoptr(profile_t) after = parse(IF_THEN("8", "6"), names);
  ck_assert_uint_eq(context_branch_count(only_function(before)->root, 0, 1), 9);
  ck_assert_uint_eq(context_branch_count(only_function(after)->root, 0, 1), 4);
  ck_assert_uint_eq(only_function(after)->checksum, 8);
  assert_text(before, IF_THEN("7", "1"));
}
END_TEST

START_TEST(only_colliding_versions_are_renamed) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  const char apart[] =
      "f:2:0\n 1: g:2\n  !CFGChecksum: 5\n !CFGChecksum: 1\ng:1:1\n !CFGChecksum: 6\n";
  g_autoptr(profile_t) profile = parse(apart, names);
  assert_text(profile, apart);

  g_autoptr(profile_t) other = parse("f:9:9\n !CFGChecksum: 2\n", names);
  profile_add(profile, other, 1);
  g_autoptr(GBytes) bytes = text_encode(profile);
  g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
  ck_assert(g_regex_match_simple("\nf\\.__uniq\\.\\d+:9:9\n.*\nf\\.__uniq\\.\\d+:2:0\n 1: g:2\n",
                                 text, 0, 0));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, conversion_loses_nothing, SOURCE_FOREIGN, SOURCE_COUNTERS + 1);
  tcase_add_loop_test(tests, nesting_keeps_every_count, SOURCE_FOREIGN, SOURCE_COUNTERS + 1);
  tcase_add_loop_test(tests, cut_files_are_refused, 0, 2);
  tcase_add_test(tests, repeated_and_unsorted_lines_add_up);
  tcase_add_test(tests, edits_by_hand_take_effect);
  tcase_add_test(tests, only_colliding_versions_are_renamed);
}
