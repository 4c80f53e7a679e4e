/* Makes large profiles, and measures what one unit pays for reading one. */
#include "profile/format/format.h"
#include "profile/rebase.h"
#include "testsuite/unit/large_profile.h"

#include <error.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static const char usage[] = "usage: bench-profiles make OUT UNITS CONTEXTS SEED\n"
                            "       bench-profiles describe OUT PROFILE UNIT\n"
                            "       bench-profiles own OUT PROFILE DESCRIPTION\n"
                            "       bench-profiles extract OUT PROFILE DESCRIPTION\n"
                            "       bench-profiles time PROFILE DESCRIPTION";

static void require(bool condition, GError *const *failure) {
  if (!condition)
    error(EXIT_FAILURE, 0, "%s", (*failure)->message);
}

static void save(const struct profile *profile, const char *path) {
  GError *failure = NULL;
  require(profile_write(profile, path, FORMAT_NATIVE, &failure), &failure);
}

static struct profile *load(const char *path, GStringChunk *names) {
  GError *failure = NULL;
  struct profile *profile = profile_read(path, names, &failure);
  require(profile, &failure);
  return profile;
}

static struct profile_extract extract(const char *path, const struct profile *today) {
  GError *failure = NULL;
  struct profile_extract part;
  require(profile_read_for_unit(path, today, &part, &failure), &failure);
  return part;
}

static struct profile *describe(const struct profile *profile, uint32_t number) {
  g_autoptr(GPtrArray) units = sorted_units(profile->units);
  return profile_describe_unit(profile, units->pdata[number % units->len]);
}

static struct context *same_context(struct profile *profile, const struct context *model) {
  struct function *function = profile_counterpart(profile, model->function);
  return model->parent
             ? context_child(same_context(profile, model->parent), model->callsite, function)
             : function_root(function);
}

struct own_records {
  struct profile *profile;
  const struct unit *unit;
};

static void copy_if_own(struct context *context, void *data) {
  const struct own_records *own = data;
  if (g_hash_table_contains(own->unit->functions, context->function))
    context_add_record(same_context(own->profile, context), context, 1);
}

/* Add to TODAY the records of its functions in PROFILE, under frames without a record. */
static struct profile *add_own_records(struct profile *today, struct profile *profile) {
  g_autoptr(GPtrArray) units = sorted_units(today->units);
  struct own_records own = {today, profile_import_unit(profile, units->pdata[0])};
  profile_walk(profile, copy_if_own, &own);
  return today;
}

/* Prints milliseconds of CPU time for reading and matching, and the process's peak in KB. */
static void time_unit(const char *path, const struct profile *today) {
  g_autoptr(GPtrArray) units = sorted_units(today->units);
  const clock_t start = clock();
  const struct profile_extract part = extract(path, today);
  match_unit(part.profile, today, units->pdata[0],
             &(struct match_options){.matcher = MATCHER_SHAPE});
  const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  struct rusage resources;
  getrusage(RUSAGE_SELF, &resources);
  printf("%.2f %ld\n", 1000 * seconds, resources.ru_maxrss);
}

static uint32_t number(const char *text) {
  GError *failure = NULL;
  guint64 value = 0;
  require(g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &value, &failure), &failure);
  return value;
}

int main(int argc, char **argv) {
  GStringChunk *names = g_string_chunk_new(1 << 16);
  if (argc == 6 && g_str_equal(argv[1], "make"))
    save(large_profile(number(argv[3]), number(argv[4]), number(argv[5]), names), argv[2]);
  else if (argc == 5 && g_str_equal(argv[1], "describe"))
    save(describe(load(argv[3], names), number(argv[4])), argv[2]);
  else if (argc == 5 && g_str_equal(argv[1], "own"))
    save(add_own_records(load(argv[4], names), load(argv[3], names)), argv[2]);
  else if (argc == 5 && g_str_equal(argv[1], "extract"))
    save(extract(argv[3], load(argv[4], names)).profile, argv[2]);
  else if (argc == 4 && g_str_equal(argv[1], "time"))
    time_unit(argv[2], load(argv[3], names));
  else
    error(EXIT_FAILURE, 0, "%s", usage);
  return EXIT_SUCCESS;
}
