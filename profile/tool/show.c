/* profgen-lite show: a profile's hottest functions and contexts, and its summary. */
#include "profile/report/show.h"

#include "profile/format/bytes/file.h"
#include "profile/tool/common/command.h"

enum {
  OPTION_SUMMARY = 0x100,
  OPTION_JSON,
  OPTION_FOLDED,
  OPTION_FUNCTION,
  OPTION_TOP,
  OPTION_NO_DEMANGLE,
  OPTION_PROBE_ORDER,
};

enum { DEFAULT_TOP = 20 };

struct options {
  const char *path;
  bool summary, json, folded, no_demangle;
  GRegex *function;
  uint32_t top; /* 0 if not given. */
  enum probe_order probe_order;
};

static const struct argp_option option_list[] = {
    {"summary", OPTION_SUMMARY, NULL, 0, "Only the summary: how the counts are spread", 0},
    {"json", OPTION_JSON, NULL, 0, "Print JSON", 0},
    {"folded", OPTION_FOLDED, NULL, 0, "Print all contexts as folded stacks, for flame graphs", 0},
    {"function", OPTION_FUNCTION, "REGEX", 0,
     "Only functions whose linkage name or demangled name matches: their counts, callers and "
     "callees",
     0},
    {"top", OPTION_TOP, "N", 0, "The N hottest functions and contexts (default 20)", 0},
    {"no-demangle", OPTION_NO_DEMANGLE, NULL, 0, "Print linkage names", 0},
    {"probe-order", OPTION_PROBE_ORDER, "ORDER", 0,
     "Take the probes to be blocks-first (old) or interleaved (new), whatever the vote says", 0},
    {0}};

static const char description[] =
    "Show a profile's hottest functions and calling contexts.\v"
    "Examples:\n"
    "  profgen-lite show app.prof\n"
    "  profgen-lite show --function='^parse_' app.prof\n"
    "  profgen-lite show --summary --json app.prof | jq .total_count\n"
    "  profgen-lite show --folded app.prof | flamegraph.pl > app.svg";

static GRegex *parse_pattern(const struct argp_state *state, const char *pattern) {
  g_autoptr(GError) error = NULL;
  GRegex *regex = g_regex_new(pattern, G_REGEX_RAW, 0, &error);
  if (!regex)
    argp_error(state, "--function: %s", error->message);
  return regex;
}

static void check_options(const struct argp_state *state, const struct options *options) {
  if (state->arg_num != 1)
    argp_error(state, "give one profile to show");
  if (options->folded && (options->json || options->summary))
    argp_error(state, "--folded goes with neither --json nor --summary");
  if (options->summary && options->function)
    argp_error(state, "--summary is of the whole profile, so it does not go with --function");
}

static error_t parse_option(int key, char *value, struct argp_state *state) {
  struct options *options = state->input;
  switch (key) {
  case OPTION_SUMMARY:
    options->summary = true;
    return 0;
  case OPTION_JSON:
    options->json = true;
    return 0;
  case OPTION_FOLDED:
    options->folded = true;
    return 0;
  case OPTION_NO_DEMANGLE:
    options->no_demangle = true;
    return 0;
  case OPTION_FUNCTION:
    g_clear_pointer(&options->function, g_regex_unref);
    options->function = parse_pattern(state, value);
    return 0;
  case OPTION_TOP:
    options->top = parse_number(state, "--top", value, 1, UINT32_MAX);
    return 0;
  case OPTION_PROBE_ORDER:
    options->probe_order = parse_probe_order(state, value);
    return 0;
  case ARGP_KEY_ARG:
    options->path = value;
    return 0;
  case ARGP_KEY_END:
    check_options(state, options);
    return 0;
  default:
    return ARGP_ERR_UNKNOWN;
  }
}

static struct view make_view(const struct profile *profile, const struct options *options) {
  const struct probe_order_vote vote = probe_order_vote(profile);
  const enum probe_order known = options->probe_order ? options->probe_order : profile->probe_order;
  return (struct view){
      .profile = profile,
      .summary = profile_summary(profile),
      .vote = vote,
      .probe_order = known ? known : vote.winner,
      .probe_order_basis = options->probe_order ? "given"
                           : known              ? "stated"
                                                : "voted",
      .with_counts = options->function,
      .demangle = !options->no_demangle,
  };
}

static bool show(const struct options *options, GError **error) {
  if (!file_check_output("-", (const char *[]){options->path, NULL}, error))
    return false;
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  g_autoptr(profile_t) profile = profile_read(options->path, names, error);
  if (!profile)
    return false;
  void (*print)(const struct view *) = options->json     ? show_json
                                       : options->folded ? show_folded
                                                         : show_text;
  struct view view = make_view(profile, options);
  if (options->summary) {
    print(&view);
    return true;
  }

  struct hotspots hotspots = profile_hotspots(profile, options->function);
  view.hotspots = &hotspots;
  const bool found = hotspots.roots->len || !options->function;
  if (options->top || !options->folded)
    hotspots_trim(&hotspots, options->top ? options->top : DEFAULT_TOP);
  if (found)
    print(&view);
  hotspots_clear(&hotspots);
  return found || fail(error, "%s: no function with samples matches '%s'", options->path,
                       g_regex_get_pattern(options->function));
}

int show_main(int argc, char **argv) {
  const struct argp parser = {
      .options = option_list, .parser = parse_option, .args_doc = "FILE", .doc = description};
  struct options options = {0};
  if (argp_parse(&parser, argc, argv, 0, NULL, &options) != 0)
    return STATUS_BAD_USAGE;
  GError *error = NULL;
  const bool shown = show(&options, &error);
  g_clear_pointer(&options.function, g_regex_unref);
  return shown ? STATUS_DONE : report_error(error);
}
