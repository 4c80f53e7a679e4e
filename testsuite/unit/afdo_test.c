#include "profile/format/afdo/afdo.h"
#include "profile/format/format.h"
#include "profile/format/lines/by_line.h"
#include "testsuite/unit/random_profile.h"
#include "testsuite/unit/unit.h"

enum { SEEDS = 60 };

/* NULL for the seeds that have no lines, or counts beyond the format's. */
static GBytes *random_file(uint32_t seed, enum afdo_version version, GStringChunk *names,
                           struct line_output *lines) {
  g_autoptr(profile_t) profile =
      random_profile(seed, seed & 1 ? SOURCE_SAMPLES : SOURCE_COUNTERS, names);
  return profile_by_line(profile, READER_GCC, lines, NULL)
             ? afdo_encode(lines->profile, version, lines->files, NULL)
             : NULL;
}

START_TEST(what_is_written_reads_back) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  uint32_t written = 0;
  for (uint32_t seed = 0; seed < SEEDS; seed++) {
    g_auto(line_output_t) lines = {0};
    g_autoptr(GBytes) bytes = random_file(seed, _i, names, &lines);
    if (!bytes)
      continue;
    written++;
    g_autoptr(GError) error = NULL;
    g_autoptr(profile_t) read = profile_decode_bytes(bytes, "test", names, &error);
    ck_assert_msg(read, "%s", error ? error->message : "");
    assert_same_profile(lines.profile, read);
  }
  ck_assert_uint_ge(written, SEEDS / 6);
}
END_TEST

START_TEST(a_file_cut_before_its_working_sets_is_refused) {
  enum { WORKING_SETS_SIZE = 8 + 128 * 12 };
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  g_autoptr(GBytes) bytes = NULL;
  for (uint32_t seed = 0; !bytes; seed++) {
    g_auto(line_output_t) lines = {0};
    bytes = random_file(seed, _i, names, &lines);
  }
  for (size_t size = 0; size < g_bytes_get_size(bytes) - WORKING_SETS_SIZE; size++) {
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(afdo_decode(g_bytes_get_data(bytes, NULL), size, "test", names, &error));
    ck_assert(g_str_has_prefix(error->message, "test: offset "));
  }
}
END_TEST

START_TEST(a_unit_gets_its_records_and_the_whole_summary) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  const char text[] = "ours:5:1\n 1: 5\nhost:90:2\n 1: 20\n 2: ours.isra.0:70\n  1: 70\n"
                      "other:900:3\n 1: 900\n";
  g_autoptr(profile_t) whole = profile_decode(text, sizeof text - 1, "test", names, NULL);
  g_autoptr(GBytes) bytes = afdo_encode(whole, _i, NULL, NULL);
  g_autoptr(profile_t) today = profile_new_collected(names, SOURCE_COUNTERS);
  struct unit *unit = profile_unit(today, profile_intern(today, "a.c"), NULL, 0);
  profile_function(today, profile_intern(today, "ours"), unit, 1)->shape = shape_new(1, 0, 0);

  struct summary summary;
  g_autoptr(profile_t) part =
      afdo_decode_for_unit(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), today, &summary);
  ck_assert_uint_eq(profile_summary(part).total_count, 95);
  ck_assert_uint_eq(summary.total_count, 995);
  ck_assert_uint_eq(summary.functions, 3);
  ck_assert_uint_eq(summary_min_count(&summary, 950000), 70);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, what_is_written_reads_back, AFDO_VERSION_1, AFDO_VERSION_3 + 1);
  tcase_add_loop_test(tests, a_file_cut_before_its_working_sets_is_refused, AFDO_VERSION_1,
                      AFDO_VERSION_3 + 1);
  tcase_add_loop_test(tests, a_unit_gets_its_records_and_the_whole_summary, AFDO_VERSION_1,
                      AFDO_VERSION_3 + 1);
}
