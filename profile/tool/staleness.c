/* profgen-lite staleness: how well a profile still fits a whole program. */
#include "profile/report/staleness_view.h"

#include "profile/collect/elf/stats_section.h"
#include "profile/format/bytes/file.h"
#include "profile/report/cause.h"
#include "profile/report/printing.h"
#include "profile/tool/common/command.h"

#include <string.h>

#define NO_SECTION "%s: no " STATS_SECTION " section: %s"

enum { OPTION_PROFILE = 0x100, OPTION_JSON, OPTION_HTML, OPTION_MAX_STALE, OPTION_TOP };

struct options {
  char **paths;
  int path_count;
  const char *profile, *html;
  bool json, has_limit;
  double max_stale;
  uint32_t top;
};

static const struct argp_option option_list[] = {
    {"profile", OPTION_PROFILE, "FILE", 0, "Count the records of FILE that no unit claimed too", 0},
    {"json", OPTION_JSON, NULL, 0, "Print JSON", 0},
    {"html", OPTION_HTML, "OUT", 0, "Write a page with a chart and a sortable table", 0},
    {"max-stale", OPTION_MAX_STALE, "PERCENT", 0, "Fail if more of the samples are lost", 0},
    {"top", OPTION_TOP, "N", 0, "List the N heaviest stale functions (default 20)", 0},
    {0}};

static const char description[] =
    "Say how well a profile still fits objects, archives or programs.\v"
    "They must have been built with -fplugin-arg-csspgo-persist-staleness.\n\n"
    "Examples:\n"
    "  profgen-lite staleness --profile app.prof app\n"
    "  profgen-lite staleness --profile app.prof --max-stale 5 app libapp.so\n"
    "  profgen-lite staleness --html staleness.html *.o\n"
    "  profgen-lite staleness --json app | jq .LostSamples";

static double parse_percent(const struct argp_state *state, const char *value) {
  char *end;
  const double percent = g_ascii_strtod(value, &end);
  if (end == value || (*end && strcmp(end, "%") != 0) || !(percent >= 0 && percent <= 100))
    argp_error(state, "--max-stale takes a percentage from 0 to 100, not '%s'", value);
  return percent;
}

static bool is_page_printed(const struct options *options) {
  return options->html && file_is_stdout(options->html);
}

static error_t parse_option(int key, char *value, struct argp_state *state) {
  struct options *options = state->input;
  switch (key) {
  case OPTION_PROFILE:
    options->profile = value;
    return 0;
  case OPTION_JSON:
    options->json = true;
    return 0;
  case OPTION_HTML:
    if (!*value)
      argp_error(state, "--html takes a file, or - for standard output");
    options->html = value;
    return 0;
  case OPTION_MAX_STALE:
    options->has_limit = true;
    options->max_stale = parse_percent(state, value);
    return 0;
  case OPTION_TOP:
    options->top = parse_number(state, "--top", value, 0, UINT32_MAX);
    return 0;
  case ARGP_KEY_ARGS:
    options->paths = state->argv + state->next;
    options->path_count = state->argc - state->next;
    return 0;
  case ARGP_KEY_NO_ARGS:
    argp_error(state, "give at least one object, archive or program");
    return 0;
  case ARGP_KEY_END:
    if (options->json && is_page_printed(options))
      argp_error(state, "--json and --html %s would both go to standard output", options->html);
    return 0;
  default:
    return ARGP_ERR_UNKNOWN;
  }
}

static bool check_outputs(const struct options *options, GError **error) {
  g_autoptr(GPtrArray) inputs = g_ptr_array_new();
  for (int i = 0; i < options->path_count; i++)
    g_ptr_array_add(inputs, options->paths[i]);
  g_ptr_array_add(inputs, (void *)options->profile);
  g_ptr_array_add(inputs, NULL);
  return file_check_output("-", (const char *const *)inputs->pdata, error) &&
         (!options->html ||
          file_check_output(options->html, (const char *const *)inputs->pdata, error));
}

/* A file without statistics is an error only if all are. */
static bool gather(const struct options *options, struct stats_search *search, GError **error) {
  g_autoptr(GPtrArray) complaints = g_ptr_array_new_with_free_func(g_free);
  for (int i = 0; i < options->path_count; i++) {
    const char *path = options->paths[i];
    const unsigned before = search->units->len;
    search->has_lto_object = false;
    if (!search_for_stats(path, search, error))
      return false;
    if (search->has_lto_object || search->units->len == before)
      g_ptr_array_add(complaints,
                      g_strdup_printf(NO_SECTION, path,
                                      search->has_lto_object
                                          ? "an LTO object has none yet; give the linked program"
                                          : "build it with -fplugin-arg-csspgo-profile=FILE and "
                                            "-fplugin-arg-csspgo-persist-staleness"));
  }
  if (!search->units->len)
    return fail(error, "%s", (const char *)complaints->pdata[0]);
  FOR_EACH_POINTER (const char, complaint, complaints)
    report_warning("%s", complaint);
  return true;
}

static uint32_t count_built_otherwise(const GArray *units, uint64_t profile_hash) {
  uint32_t count = 0;
  FOR_EACH_ELEMENT (const struct unit_stats, unit, units)
    count += unit->profile_hash != profile_hash;
  return count;
}

static bool compare_with_profile(const char *path, const struct stats_search *search,
                                 struct program_staleness *program, GError **error) {
  if (!path) {
    const struct unit_stats *first = (const void *)search->units->data;
    if (count_built_otherwise(search->units, first->profile_hash))
      report_warning("the units were not all built with the same profile");
    return true;
  }
  g_autoptr(GBytes) bytes = file_load(path, error);
  g_autoptr(profile_t) profile =
      bytes ? profile_decode_bytes(bytes, path, search->names, error) : NULL;
  if (!profile)
    return false;
  const uint32_t others = count_built_otherwise(search->units, profile_hash_bytes(bytes));
  if (others)
    report_warning("%u of %u units were built with another profile than %s", others,
                   search->units->len, path);
  program_staleness_close(program, profile);
  /* With -flto, a program does not name its sources. */
  find_unreported_units(program, profile, search->functions, search->without_stats);
  return true;
}

static uint32_t count_cause(const GArray *units, enum staleness_cause cause) {
  uint32_t count = 0;
  FOR_EACH_ELEMENT (const struct unit_stats, unit, units)
    count += unit->cause == cause;
  return count;
}

/* One warning for each cause.  A new file is no news. */
static void warn_of_causes(const GArray *units) {
  bool is_told[CAUSE_COUNT] = {[CAUSE_NONE] = true, [CAUSE_UNPROFILED_UNIT] = true};
  FOR_EACH_ELEMENT (const struct unit_stats, unit, units) {
    if (unit->cause >= CAUSE_COUNT || is_told[unit->cause])
      continue;
    is_told[unit->cause] = true;
    const uint32_t others = count_cause(units, unit->cause) - 1;
    g_autofree char *name = printable_name(unit->unit_name, false);
    g_autofree char *more = others ? g_strdup_printf(" and %u more", others) : g_strdup("");
    report_warning("%s%s: %s", name, more, cause_explanation(unit->cause));
  }
}

/* What an unprofiled unit takes is only the counts of functions from headers. */
static bool has_profiled_unit(const GArray *units) {
  FOR_EACH_ELEMENT (const struct unit_stats, unit, units)
    if (unit->records->len && !cause_is_unprofiled(unit->cause))
      return true;
  return false;
}

static bool enforce_limit(const struct options *options, const struct stats_search *search,
                          const struct staleness_view *view, GError **error) {
  const double lost = staleness_lost_percent(view->totals.stats);
  if (lost > options->max_stale)
    return fail(error,
                "the profile is too stale for %s: %.3g%% of its samples are lost, more than "
                "--max-stale %g allows",
                view->subject, lost, options->max_stale);
  /* An object may well be unprofiled, but not a whole program. */
  const bool is_program = search->has_program || count_cause(search->units, CAUSE_UNPROFILED_MAIN);
  const bool applies = view->totals.stats[STAT_SAMPLES] && has_profiled_unit(search->units);
  if (is_program && !applies && options->max_stale < 100)
    return fail(error, "no sample of the profile applies to %s: is it another program's?",
                view->subject);
  return true;
}

static bool present(const struct options *options, const struct stats_search *search,
                    const struct program_staleness *program, GError **error) {
  g_autoptr(GPtrArray) stale = program_stale_rows(program);
  g_autoptr(GPtrArray) without_plugin = sorted_names(search->without_stats);
  g_autofree char *subject =
      options->path_count == 1
          ? g_strdup(options->paths[0])
          : g_strdup_printf("%s and %d more", options->paths[0], options->path_count - 1);
  struct staleness_view view = {.subject = subject,
                                .unit_count = search->units->len,
                                .totals = program_totals(program),
                                .stale = stale,
                                .without_plugin = without_plugin};
  FOR_EACH_ELEMENT (const struct unit_stats, unit, search->units)
    view.probe_based |= unit->probe_based;

  g_autoptr(GBytes) page = options->html ? staleness_page(&view) : NULL;
  if (page && !file_save(options->html, page, error))
    return false;
  if (options->json)
    print_staleness_json(&view);
  else if (!is_page_printed(options))
    print_staleness(&view, options->top);
  fflush(stdout); /* The verdict comes after the statistics, in a shared log too. */
  warn_of_causes(search->units);
  return !options->has_limit || enforce_limit(options, search, &view, error);
}

static bool assess(const struct options *options, GError **error) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  g_autoptr(GArray) units = stats_array_new();
  g_autoptr(GHashTable) without_stats = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
  struct stats_search search = {
      .names = names, .units = units, .without_stats = without_stats, .functions = functions};
  if (!check_outputs(options, error) || !gather(options, &search, error))
    return false;
  struct program_staleness program = program_staleness_new();
  FOR_EACH_ELEMENT (const struct unit_stats, unit, units)
    program_staleness_add(&program, unit->unit_name, unit->records);
  const bool is_fine = compare_with_profile(options->profile, &search, &program, error) &&
                       present(options, &search, &program, error);
  program_staleness_clear(&program);
  return is_fine;
}

int staleness_main(int argc, char **argv) {
  const struct argp parser = {
      .options = option_list, .parser = parse_option, .args_doc = "ELF...", .doc = description};
  struct options options = {.top = 20};
  if (argp_parse(&parser, argc, argv, 0, NULL, &options) != 0)
    return STATUS_BAD_USAGE;
  GError *error = NULL;
  return assess(&options, &error) ? STATUS_DONE : report_error(error);
}
