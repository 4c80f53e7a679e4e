/* Each short cut that keeps a cost from growing must give what the long way gives. */
#include "profile/format/format.h"
#include "profile/format/llvm/extbinary.h"
#include "profile/format/llvm/text.h"
#include "profile/format/native/catalog.h"
#include "profile/format/native/native.h"
#include "profile/model/gather.h"
#include "profile/model/layout.h"
#include "profile/rebase.h"
#include "testsuite/unit/large_profile.h"
#include "testsuite/unit/random_profile.h"
#include "testsuite/unit/unit.h"

#include <string.h>
#include <unistd.h>

enum { SEEDS = 12, UNITS = 14, CROWD = 300 };

static GStringChunk *names;

static void set_up(void) {
  names = g_string_chunk_new(1024);
}

static void tear_down(void) {
  g_string_chunk_free(names);
}

static const char *numbered(const char *stem, uint32_t number) {
  g_autofree char *name = g_strdup_printf("%s%u", stem, number);
  return g_string_chunk_insert_const(names, name);
}

/* A block of CALLS indirect calls. */
static struct function *add_function(struct profile *profile, const char *name, struct unit *unit,
                                     uint32_t calls) {
  struct function *function = profile_function(profile, name, unit, 1);
  if (!function->shape) {
    function->shape = shape_new(1, 0, calls);
    function->shape->blocks[0] = (struct shape_block){.call_count = calls, .returns = true};
    shape_finish(function->shape);
  }
  return function;
}

static struct context *enter(struct context *context, uint64_t count) {
  context->head += count;
  context_add_count(context, probe_location(1), count);
  context_sum_total(context);
  return context;
}

static struct context *call(struct context *caller, struct function *callee, uint64_t count) {
  context_add_target(caller, probe_location(2), callee->name, count);
  return enter(context_child(caller, probe_location(2), callee), count);
}

/* CROWD units called util.c, each with its own function, which calls itself back through two that
   they all share. */
static struct profile *crowded_profile(void) {
  struct profile *profile = profile_new_collected(names, SOURCE_COUNTERS);
  struct function *outer = add_function(profile, numbered("shared", 0), NULL, 1);
  struct function *inner = add_function(profile, numbered("shared", 1), NULL, 1);
  for (uint32_t i = 0; i < CROWD; i++) {
    const char *symbol = numbered("own", i * 7 % CROWD);
    struct unit *unit = profile_unit(profile, profile_intern(profile, "util.c"), &symbol, 1);
    struct function *own = add_function(profile, symbol, unit, 1);
    g_hash_table_add(unit->functions, outer);
    g_hash_table_add(unit->functions, inner);
    call(call(call(enter(function_root(own), i + 1), outer, i + 2), inner, i + 3), own, i + 4);
  }
  return profile;
}

static struct profile *extract_native(GBytes *bytes, const struct profile *today) {
  struct profile_extract extract;
  ck_assert(native_extract(
      (struct native_source){"file", g_bytes_get_data(bytes, NULL), -1, g_bytes_get_size(bytes)},
      today, &extract, NULL));
  struct profile *part = g_steal_pointer(&extract.profile);
  profile_extract_clear(&extract);
  return part;
}

static void assert_catalog_is_like_file(const struct profile *whole, uint32_t step) {
  g_autoptr(GBytes) bytes = native_encode_indexed(whole);
  g_autoptr(GPtrArray) units = sorted_units(whole->units);
  struct catalog *catalog = catalog_new(whole);
  for (uint32_t i = 0; i < units->len; i += step) {
    g_autoptr(profile_t) today = profile_describe_unit(whole, units->pdata[i]);
    g_autoptr(profile_t) expected = extract_native(bytes, today);
    g_autoptr(profile_t) part = catalog_extract(catalog, today);
    assert_same_profile(part ? part : whole, expected);
  }
  catalog_free(catalog);
}

START_TEST(a_catalog_gives_what_the_native_file_gives) {
  for (uint32_t seed = 0; seed < SEEDS; seed++) {
    g_autoptr(profile_t) small = random_profile(seed, SOURCE_SAMPLES + seed % 2, names);
    assert_catalog_is_like_file(small, 1);
  }
  g_autoptr(profile_t) large = large_profile(UNITS, 3000, 1, names);
  g_autoptr(profile_t) crowded = crowded_profile();
  assert_catalog_is_like_file(large, 3);
  assert_catalog_is_like_file(crowded, 23);
}
END_TEST

START_TEST(a_crowd_of_one_base_name_is_read_only_if_symbols_do_not_find_the_unit) {
  g_autoptr(profile_t) whole = crowded_profile();
  g_autoptr(GBytes) bytes = native_encode_indexed(whole);
  g_autoptr(profile_t) today = profile_new(names);
  const char *symbol = numbered(_i ? "new" : "own", 5);
  profile_unit(today, profile_intern(today, "util.c"), &symbol, 1);
  g_autoptr(profile_t) part = extract_native(bytes, today);
  ck_assert_uint_eq(g_hash_table_size(part->units), _i ? CROWD : 1);
}
END_TEST

START_TEST(gathering_gives_what_adding_one_by_one_gives) {
  g_autoptr(profile_t) expected = profile_new_collected(names, SOURCE_COUNTERS);
  g_autoptr(profile_t) gathered = profile_new_like(expected);
  struct gatherer gatherer = {0};
  for (uint32_t i = 0; i < 4 * CROWD; i++) {
    struct profile *both[] = {expected, gathered};
    for (int side = 0; side < 2; side++) {
      struct function *caller = add_function(both[side], numbered("caller", 0), NULL, 1);
      struct context *tree = enter(context_new(caller), i);
      call(tree, add_function(both[side], numbered("callee", i * 7 % (2 * CROWD)), NULL, 0), i);
      if (side)
        gather_tree(&gatherer, function_root(caller), tree);
      else
        context_absorb(function_root(caller), tree);
    }
  }
  ck_assert(gatherer.targets && gatherer.children);
  gather_finish(&gatherer);
  assert_same_profile(gathered, expected);
}
END_TEST

START_TEST(probes_beyond_the_shape_are_refused) {
  static const char *const causes[] = {"a count is for a probe", "a count is for a probe",
                                       "is called from a probe"};
  g_autoptr(profile_t) profile = profile_new_collected(names, SOURCE_COUNTERS);
  struct function *function = add_function(profile, numbered("f", 0), NULL, 1);
  struct context *root = enter(function_root(function), 1);
  call(root, function, 1);
  ck_assert(context_fits_shape(root));
  if (_i == 2)
    context_child(root, probe_location(3), function);
  else
    context_add_count(root, _i ? (struct location){2, 1} : probe_location(3), 1);
  ck_assert(!context_fits_shape(root));
  g_autoptr(GBytes) bytes = native_encode(profile);
  g_autoptr(GError) error = NULL;
  ck_assert_ptr_null(profile_decode_bytes(bytes, "file", names, &error));
  ck_assert_msg(strstr(error->message, causes[_i]), "%s", error->message);
}
END_TEST

static struct profile_extract read_for_unit(GBytes *bytes, const struct profile *today) {
  g_autofree char *path = NULL;
  close(g_file_open_tmp(NULL, &path, NULL));
  g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
                           G_FILE_SET_CONTENTS_NONE, 0600, NULL);
  struct profile_extract extract;
  const bool is_read = profile_read_for_unit(path, today, &extract, NULL);
  unlink(path);
  ck_assert(is_read);
  return extract;
}

static void assert_same_match(const struct profile *a, const struct profile *b,
                              const struct profile *today) {
  g_autoptr(GPtrArray) units = sorted_units(today->units);
  const struct match_options options = {.matcher = MATCHER_SHAPE};
  struct rebase_result x = rebase_unit(a, units->pdata[0], &options);
  struct rebase_result y = rebase_unit(b, units->pdata[0], &options);
  assert_same_profile(x.rebased, y.rebased);
  ck_assert_int_eq(x.probe_order, y.probe_order);
  ck_assert_uint_eq(x.records->len, y.records->len);
  rebase_result_clear(&x);
  rebase_result_clear(&y);
}

/* Returns the share of the file's functions that were read. */
static double assert_excerpt_is_enough(GBytes *bytes, const struct profile *today) {
  g_autoptr(profile_t) whole = profile_decode_bytes(bytes, "file", names, NULL);
  struct profile_extract extract = read_for_unit(bytes, today);
  const struct summary summary = profile_summary(whole);
  ck_assert_uint_eq(extract.summary.total_count, summary.total_count);
  ck_assert_uint_eq(extract.summary.functions, summary.functions);
  ck_assert_uint_eq(extract.summary.max_function_count, summary.max_function_count);
  for (int i = 0; i < SUMMARY_CUTOFFS; i++)
    ck_assert_uint_eq(extract.summary.cutoffs[i].min_count, summary.cutoffs[i].min_count);
  ck_assert_uint_eq(extract.all_units->len, g_hash_table_size(whole->units));
  assert_same_match(extract.profile, whole, today);
  const double share =
      (double)g_hash_table_size(extract.profile->functions) / g_hash_table_size(whole->functions);
  profile_extract_clear(&extract);
  return share;
}

static GBytes *without_notes(GBytes *text) {
  g_autofree char *copy = g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
  GString *out = g_string_new(NULL);
  for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
    if (*line != '#')
      g_string_append_c(g_string_append(out, line), '\n');
  return g_string_free_to_bytes(out);
}

/* Returns the greatest share that was read of any format. */
static double assert_excerpts_are_enough(const struct profile *profile,
                                         const struct profile *today) {
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  g_ptr_array_add(files, text_encode(profile));
  g_ptr_array_add(files, without_notes(files->pdata[0]));
  g_autoptr(profile_t) foreign = profile_decode_bytes(files->pdata[1], "file", names, NULL);
  if (!foreign)
    g_ptr_array_remove_index(files, 1);
  for (int md5 = 0; md5 < 2; md5++) {
    g_ptr_array_add(files, extbinary_encode(profile, (struct extbinary_options){md5, md5}));
    if (foreign)
      g_ptr_array_add(files, extbinary_encode(foreign, (struct extbinary_options){md5, !md5}));
  }
  double share = 0;
  FOR_EACH_POINTER (GBytes, file, files) {
    const double read = assert_excerpt_is_enough(file, today);
    share = MAX(share, read);
  }
  return share;
}

START_TEST(an_excerpt_of_awkward_profiles_matches_as_the_whole_does) {
  for (uint32_t seed = 0; seed < SEEDS; seed++) {
    g_autoptr(profile_t) contexts = random_profile(seed, SOURCE_SAMPLES + seed % 2, names);
    g_autoptr(profile_t) profile = profile_reshape(contexts, _i, seed % 3 == 0);
    g_autoptr(GPtrArray) units = sorted_units(profile->units);
    FOR_EACH_POINTER (const struct unit, unit, units) {
      g_autoptr(profile_t) today = profile_describe_unit(profile, unit);
      assert_excerpts_are_enough(profile, today);
    }
  }
}
END_TEST

/* Its own functions have changed, and those of a header have the names of a new version. */
static struct profile *changed_unit(const struct profile *profile) {
  struct profile *today = profile_new_like(profile);
  const char *symbols[] = {profile_intern(today, "u3_f1"), profile_intern(today, "u3_f2")};
  struct unit *unit = profile_unit(today, profile_intern(today, "unit3.c"), symbols, 2);
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  FOR_EACH_POINTER (const struct function, old, functions) {
    const bool is_own = g_str_has_prefix(old->name, "u3_f");
    if (!is_own && !strstr(old->name, "h11_f"))
      continue;
    g_autofree char *name = g_strdup(old->name);
    if (!is_own)
      strstr(name, "2v1")[2] = '2';
    struct function *function = profile_function(today, profile_intern(today, name),
                                                 is_own ? unit : NULL, old->checksum + 1);
    function->shape = shape_share(old->shape);
    g_hash_table_add(unit->functions, function);
  }
  return today;
}

START_TEST(a_changed_unit_reads_a_part_and_matches_as_with_the_whole) {
  g_autoptr(profile_t) contexts = large_profile(2 * UNITS, 1500, 1, names);
  g_autoptr(profile_t) profile = profile_reshape(contexts, _i, false);
  g_autoptr(profile_t) today = changed_unit(profile);
  ck_assert_double_lt(assert_excerpts_are_enough(profile, today), 0.5);
}
END_TEST

START_TEST(text_that_is_out_of_the_ordinary_is_read_whole) {
  static const char *const texts[] = {
      "a:1:1\n 1: 1\nb:3:1\n 1: 1\nb:3:1\n 1: 2\n",              /* A record repeats. */
      "a:1:1\n 1: 1\nb:3:1\n 2: 1\n 1: 1\n 2: 2\n",              /* A line does. */
      "a:1:1\n 1: 1\nb:3:1\n 1: c:1\n  1: 1\n 1: c:2\n  1: 2\n", /* An inlinee does. */
  };
  g_autoptr(profile_t) today = profile_new(names);
  add_function(today, profile_intern(today, "a"), profile_unit(today, numbered("unit", 0), NULL, 0),
               0);
  g_autoptr(GBytes) bytes = g_bytes_new_static(texts[_i], strlen(texts[_i]));
  ck_assert_double_eq(assert_excerpt_is_enough(bytes, today), 1);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, a_catalog_gives_what_the_native_file_gives);
  tcase_add_loop_test(tests, a_crowd_of_one_base_name_is_read_only_if_symbols_do_not_find_the_unit,
                      0, 2);
  tcase_add_test(tests, gathering_gives_what_adding_one_by_one_gives);
  tcase_add_loop_test(tests, probes_beyond_the_shape_are_refused, 0, 3);
  tcase_add_loop_test(tests, an_excerpt_of_awkward_profiles_matches_as_the_whole_does, LAYOUT_FLAT,
                      LAYOUT_CS + 1);
  tcase_add_loop_test(tests, a_changed_unit_reads_a_part_and_matches_as_with_the_whole, LAYOUT_FLAT,
                      LAYOUT_CS + 1);
  tcase_add_loop_test(tests, text_that_is_out_of_the_ordinary_is_read_whole, 0, 3);
}
