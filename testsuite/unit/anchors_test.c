#include "profile/match/cfg/anchors.h"
#include "profile/match/cfg/lcs.h"
#include "profile/report/records.h"
#include "testsuite/unit/unit.h"

/* One site for each character but a space, at the offset of its position, counting from 1: a letter
   calls the function of that name, '?' calls indirectly and '.' does not call. */
static GArray *sites(const char *text) {
  GArray *list = anchors_new();
  for (const char *at = text; *at; at++) {
    const struct anchor site = {at - text + 1,
                                NO_INDEX,
                                *at == '.' ? NO_INDEX : 0,
                                g_ascii_isalpha(*at) ? g_intern_string((char[]){*at, 0}) : NULL,
                                10,
                                0};
    if (*at != ' ')
      g_array_append_val(list, site);
  }
  return list;
}

static void check_placed(const char *code, const char *profile, enum matcher matcher,
                         const char *expected) {
  g_autoptr(GArray) ours = sites(code);
  g_autoptr(GArray) theirs = sites(profile);
  bool hit_size_limit = false;
  g_autoptr(GArray) placed = match_anchors(ours, theirs, matcher, &hit_size_limit);
  g_autoptr(GString) text = g_string_new(NULL);
  FOR_EACH_ELEMENT (const struct anchor, site, placed)
    g_string_append_printf(text, text->len ? " %d" : "%d", (int)site->offset);
  ck_assert_str_eq(text->str, expected);
  ck_assert(!hit_size_limit);
}

START_TEST(each_half_moves_with_its_anchor) {
  check_placed(".F......B", "  F          B", MATCHER_OFFSET, "1 3 4 5 6 11 12 13 14");
  check_placed(".F......B", "  F          B", MATCHER_LCS, "1 3 4 5 6 11 12 13 14");
  check_placed(".F...B.", "   F B", MATCHER_OFFSET, "1 4 5 6 5 6 7");
  check_placed("......F", "F", MATCHER_OFFSET, "1 2 3 -1 -1 0 1");
}
END_TEST

START_TEST(greedy_anchors_cross_and_common_ones_do_not) {
  check_placed(" NS NS", " S NS", MATCHER_OFFSET, "4 5 7 2");
  check_placed(" NS NS", " S NS", MATCHER_LCS, "2 2 4 5");
}
END_TEST

START_TEST(only_lcs_anchors_indirect_calls) {
  check_placed("?.", "  ?", MATCHER_OFFSET, "1 2");
  check_placed("?.", "  ?", MATCHER_LCS, "3 4");
}
END_TEST

START_TEST(a_lucky_match_can_be_lost) {
  check_placed("ABCDE", "  ABEDE", MATCHER_OFFSET, "3 4 5 6 7");
  g_autoptr(GArray) code = sites("ABCDE");
  g_autoptr(GArray) calls = sites("  ABEDE");
  bool hit_size_limit = false;
  g_autoptr(GArray) placed = match_anchors(code, calls, MATCHER_OFFSET, &hit_size_limit);
  uint64_t stats[STAT_COUNT] = {0};
  count_call_sites(calls, code, placed, stats);
  ck_assert_uint_eq(stats[STAT_PROFILED_CALLSITES], 5);
  ck_assert_uint_eq(stats[STAT_MISMATCHED_CALLSITES], 4);
  ck_assert_uint_eq(stats[STAT_MISMATCHED_CALLSITE_SAMPLES], 40);
  ck_assert_uint_eq(stats[STAT_RECOVERED_CALLSITES], 4);
  ck_assert_uint_eq(stats[STAT_NEWLY_MISMATCHED_CALLSITES], 1);
  ck_assert_uint_eq(stats[STAT_STILL_MISMATCHED_CALLSITES], 1);
  ck_assert_uint_eq(stats[STAT_STILL_MISMATCHED_CALLSITE_SAMPLES], 10);
}
END_TEST

enum { MAX_LENGTH = 40 };

static uint32_t length_by_table(const uint64_t *a, uint32_t n, const uint64_t *b, uint32_t m) {
  uint32_t table[MAX_LENGTH + 1][MAX_LENGTH + 1] = {{0}};
  for (uint32_t i = 0; i < n; i++)
    for (uint32_t j = 0; j < m; j++)
      table[i + 1][j + 1] = a[i] == b[j] ? table[i][j] + 1 : MAX(table[i][j + 1], table[i + 1][j]);
  return table[n][m];
}

START_TEST(the_subsequence_is_common_and_longest) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 3000; round++) {
    const uint32_t n = g_rand_int_range(random, 0, MAX_LENGTH);
    const uint32_t m = g_rand_int_range(random, 0, MAX_LENGTH);
    uint64_t a[MAX_LENGTH], b[MAX_LENGTH];
    for (int i = 0; i < MAX_LENGTH; i++) {
      a[i] = g_rand_int_range(random, 0, 2 + round % 20);
      b[i] = g_rand_int_range(random, 0, 2 + round % 20);
    }
    uint32_t partners[MAX_LENGTH], length = 0, next = 0;
    bool common = lcs_align(a, n, b, m, partners);
    for (uint32_t i = 0; i < n; i++)
      if (partners[i] != NO_INDEX) {
        common &= partners[i] >= next && partners[i] < m && a[i] == b[partners[i]];
        next = partners[i] + 1;
        length++;
      }
    ck_assert_msg(common && length == length_by_table(a, n, b, m), "round %d", round);
  }
}
END_TEST

START_TEST(past_its_limit_lcs_anchors_greedily_and_says_so) {
  enum { CALLS = 2 * LCS_MAX_DIFFERENCES };
  static const char names[CALLS];
  g_autoptr(GArray) code = sites("");
  g_autoptr(GArray) calls = sites("");
  for (uint32_t i = 0; i < CALLS; i++) {
    g_array_append_vals(code, &(struct anchor){i + 1, NO_INDEX, i, &names[i], 0, 0}, 1);
    g_array_append_vals(calls, &(struct anchor){i + 1, NO_INDEX, i, &names[CALLS - 1 - i], 1, 0},
                        1);
  }
  bool hit_size_limit = false;
  g_autoptr(GArray) placed = match_anchors(code, calls, MATCHER_LCS, &hit_size_limit);
  ck_assert(hit_size_limit);
  ck_assert_uint_eq(g_array_index(placed, struct anchor, 0).offset, CALLS);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, each_half_moves_with_its_anchor);
  tcase_add_test(tests, greedy_anchors_cross_and_common_ones_do_not);
  tcase_add_test(tests, only_lcs_anchors_indirect_calls);
  tcase_add_test(tests, a_lucky_match_can_be_lost);
  tcase_add_test(tests, the_subsequence_is_common_and_longest);
  tcase_add_test(tests, past_its_limit_lcs_anchors_greedily_and_says_so);
}
