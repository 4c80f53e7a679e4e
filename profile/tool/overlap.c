/* profgen-lite overlap: how alike two profiles are, and where they differ most. */
#include "profile/report/overlap.h"
#include "profile/format/bytes/file.h"
#include "profile/report/printing.h"
#include "profile/tool/common/command.h"

enum { OPTION_JSON = 0x100, OPTION_TOP };

/* Less than this prints as 0.00%. */
static const double negligible_loss = 0.00005;

struct options {
  const char *paths[2];
  bool json;
  uint32_t top;
};

static const struct argp_option option_list[] = {
    {"json", OPTION_JSON, NULL, 0, "Print JSON, with shares in percent", 0},
    {"top", OPTION_TOP, "N", 0, "List the N functions that differ most (default 15)", 0},
    {0}};

static const char description[] =
    "Say how alike two profiles are, and where they differ most.\v"
    "Each block's count is taken as a share of its profile's total.  The overlap is the sum, over "
    "all blocks, of the lesser share.  \"Cold in A\" is the share of B that lies in blocks for "
    "which A, knowing the function, has no count: code that a build from A would optimise for "
    "size.\n\n"
    "Examples:\n"
    "  profgen-lite overlap monday.prof tuesday.prof\n"
    "  profgen-lite overlap --json rebased.prof fresh.prof | jq .overlap";

static error_t parse_option(int key, char *value, struct argp_state *state) {
  struct options *options = state->input;
  switch (key) {
  case OPTION_JSON:
    options->json = true;
    return 0;
  case OPTION_TOP:
    options->top = parse_number(state, "--top", value, 0, UINT32_MAX);
    return 0;
  case ARGP_KEY_ARG:
    if (state->arg_num < 2)
      options->paths[state->arg_num] = value;
    return 0;
  case ARGP_KEY_END:
    if (state->arg_num != 2)
      argp_error(state, "give two profiles to compare");
    return 0;
  default:
    return ARGP_ERR_UNKNOWN;
  }
}

static const char *remark(const struct function_overlap *row) {
  if (!row->in_a || !row->in_b)
    return row->in_a ? " (only in A)" : " (only in B)";
  return row->changed ? " (changed)" : "";
}

static void print_text(const struct overlap *overlap) {
  printf("Overlap: %.2f%%\n", 100 * overlap->shares.common);
  printf("Cold in A: %.3f%% of B's executions\n", 100 * overlap->shares.cold);
  printf("Unknown to A: %.3f%% of B's executions\n", 100 * overlap->shares.unknown);
  if (overlap->functions->len)
    printf("\n%8s %8s %8s %8s  %s\n", "Lost", "Of A", "Of B", "Cold", "Function");
  FOR_EACH_ELEMENT (const struct function_overlap, row, overlap->functions) {
    g_autofree char *name = printable_name(row->name, true);
    printf("%7.2f%% %7.2f%% %7.2f%% %7.2f%%  %s%s\n", 100 * overlap_loss(&row->shares),
           100 * row->shares.a, 100 * row->shares.b, 100 * row->shares.cold, name, remark(row));
  }
}

static void print_json(const struct overlap *overlap) {
  json_object *top = json_object_new_object();
  json_add_percent(top, "overlap", 100 * overlap->shares.common);
  json_add_percent(top, "cold", 100 * overlap->shares.cold);
  json_add_percent(top, "unknown", 100 * overlap->shares.unknown);
  json_object *functions = json_add_array(top, "functions");
  FOR_EACH_ELEMENT (const struct function_overlap, row, overlap->functions) {
    json_object *function = json_append_function(functions, row->name);
    json_add_percent(function, "lost", 100 * overlap_loss(&row->shares));
    json_add_percent(function, "a", 100 * row->shares.a);
    json_add_percent(function, "b", 100 * row->shares.b);
    json_add_percent(function, "cold", 100 * row->shares.cold);
    json_add_flag(function, "in_a", row->in_a);
    json_add_flag(function, "in_b", row->in_b);
    json_add_flag(function, "changed", row->changed);
  }
  json_print(top);
}

static void keep_most_different(GArray *functions, uint32_t top) {
  const struct function_overlap *rows = (const void *)functions->data;
  uint32_t count = 0;
  while (count < MIN(top, functions->len) && overlap_loss(&rows[count].shares) >= negligible_loss)
    count++;
  g_array_set_size(functions, count);
}

static bool compare(const struct options *options, GError **error) {
  if (!file_check_output("-", (const char *[]){options->paths[0], options->paths[1], NULL}, error))
    return false;
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  g_autoptr(profile_t) a = profile_read(options->paths[0], names, error);
  g_autoptr(profile_t) b = a ? profile_read(options->paths[1], names, error) : NULL;
  if (!b)
    return false;
  if (a->probe_based != b->probe_based)
    return fail(error, "%s is probe-based and %s is line-based, so their blocks cannot be compared",
                options->paths[!a->probe_based], options->paths[a->probe_based]);

  struct overlap overlap = profile_overlap(a, b);
  const bool have_counts = overlap.shares.a > 0 && overlap.shares.b > 0;
  keep_most_different(overlap.functions, options->top);
  if (have_counts)
    (options->json ? print_json : print_text)(&overlap);
  else
    fail(error, "%s: the profile has no samples", options->paths[overlap.shares.a > 0]);
  overlap_clear(&overlap);
  return have_counts;
}

int overlap_main(int argc, char **argv) {
  const struct argp parser = {
      .options = option_list, .parser = parse_option, .args_doc = "A B", .doc = description};
  struct options options = {.top = 15};
  if (argp_parse(&parser, argc, argv, 0, NULL, &options) != 0)
    return STATUS_BAD_USAGE;
  GError *error = NULL;
  return compare(&options, &error) ? STATUS_DONE : report_error(error);
}
