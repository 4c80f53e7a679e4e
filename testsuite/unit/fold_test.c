/* Folding and joining: both move counts between contexts, and must keep each function's sum. */
#include "profile/format/llvm/text.h"
#include "profile/model/fold.h"
#include "profile/model/join.h"
#include "profile/model/layout.h"
#include "testsuite/unit/random_profile.h"
#include "testsuite/unit/unit.h"

#include <string.h>

static GStringChunk *names;

static void set_up(void) {
  names = g_string_chunk_new(1024);
}

static void tear_down(void) {
  g_string_chunk_free(names);
}

/* From lines such as "main:1 @ f=5": a context that has one line, with that count. */
static struct profile *contexts(const char *list) {
  g_auto(GStrv) lines = g_strsplit(list, ", ", 0);
  g_autoptr(GString) text = g_string_new(NULL);
  for (char **line = lines; *line; line++) {
    const char *count = strchr(*line, '=') + 1;
    g_string_append_printf(text, "[%.*s]:%s:%s\n 1: %s\n", (int)(count - 1 - *line), *line, count,
                           count, count);
  }
  struct profile *profile = text_decode(text->str, text->len, "test", names, NULL);
  ck_assert_ptr_nonnull(profile);
  return profile;
}

static void assert_contexts(const struct profile *profile, const char *list) {
  g_autoptr(profile_t) expected = contexts(list);
  assert_same_profile(profile, expected);
}

START_TEST(folding_keeps_the_flat_profile) {
  for (uint32_t seed = 0; seed < 100; seed++) {
    g_autoptr(profile_t) profile = random_profile(seed, SOURCE_COUNTERS, names);
    g_autoptr(profile_t) before = profile_flatten(profile);
    profile_fold_contexts_below(profile, 100 * seed);
    g_autoptr(profile_t) after = profile_flatten(profile);
    assert_same_profile(before, after);
  }
}
END_TEST

START_TEST(a_light_frame_above_hot_code_stays) {
  g_autoptr(profile_t) profile =
      contexts("main=1, main:1 @ run=1, main:1 @ run:1 @ hot=500, main:2 @ cold=9");
  profile_fold_contexts_below(profile, 10);
  assert_contexts(profile, "main=1, main:1 @ run=1, main:1 @ run:1 @ hot=500, cold=9");
}
END_TEST

START_TEST(cold_callers_together_keep_the_contexts_below_them) {
  g_autoptr(profile_t) profile = contexts(
      "main=1, main:1 @ wrap=1, main:1 @ wrap:1 @ f=6, main:2 @ wrap=1, main:2 @ wrap:1 @ f=6");
  profile_fold_contexts_below(profile, 10);
  assert_contexts(profile, "main=1, wrap=2, wrap:1 @ f=12");
}
END_TEST

START_TEST(joining_moves_shared_counts_under_their_callers) {
  /* Units a, b and an absent one call the shared f 1, 20 and 300 times, and f calls g. */
  const char *const units[] = {"a=1, a:1 @ f=1, a:1 @ f:1 @ g=1, f=320, f:1 @ g=320",
                               "b=1, b:1 @ f=20, b:1 @ f:1 @ g=20, f=301, f:1 @ g=301"};
  g_autoptr(profile_t) whole = contexts(units[_i]);
  g_autoptr(profile_t) other = contexts(units[1 - _i]);
  profile_join(whole, other);
  assert_contexts(whole, "a=1, a:1 @ f=1, a:1 @ f:1 @ g=1, b=1, b:1 @ f=20, b:1 @ f:1 @ g=20, "
                         "f=300, f:1 @ g=300");
}
END_TEST

START_TEST(joining_never_moves_more_than_there_is) {
  g_autoptr(profile_t) whole = contexts("f=5");
  g_autoptr(profile_t) other = contexts("b=1, b:1 @ f=6");
  profile_join(whole, other);
  assert_contexts(whole, "b=1, b:1 @ f=5");
}
END_TEST

START_TEST(joining_a_unit_twice_changes_nothing) {
  for (uint32_t seed = 0; seed < 50; seed++) {
    g_autoptr(profile_t) unit = random_profile(seed, SOURCE_COUNTERS, names);
    g_autoptr(profile_t) whole = profile_new_like(unit);
    profile_join(whole, unit);
    profile_join(whole, unit);
    assert_same_profile(whole, unit);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, folding_keeps_the_flat_profile);
  tcase_add_test(tests, a_light_frame_above_hot_code_stays);
  tcase_add_test(tests, cold_callers_together_keep_the_contexts_below_them);
  tcase_add_loop_test(tests, joining_moves_shared_counts_under_their_callers, 0, 2);
  tcase_add_test(tests, joining_never_moves_more_than_there_is);
  tcase_add_test(tests, joining_a_unit_twice_changes_nothing);
}
