#include "profile/tool/record/collected.h"

#include "profile/format/bytes/file.h"
#include "profile/model/fold.h"

#include <inttypes.h>

enum { OPTION_KEEP_COLD_CONTEXTS = 0x1100 };
/* So few take no room worth saving. */
enum { FEW_CONTEXTS = 500 };

static error_t parse_option(int key, char *value G_GNUC_UNUSED, struct argp_state *state) {
  struct collected_options *options = state->input;
  if (key == ARGP_KEY_INIT)
    state->child_inputs[0] = &options->output;
  else if (key == OPTION_KEEP_COLD_CONTEXTS)
    options->keep_cold_contexts = true;
  else
    return ARGP_ERR_UNKNOWN;
  return 0;
}

static const struct argp_option option_list[] = {
    {"keep-cold-contexts", OPTION_KEEP_COLD_CONTEXTS, NULL, 0,
     "Keep every context, instead of adding the cold ones to their functions' base counts", 0},
    {0}};
static const struct argp parser = {
    .options = option_list, .parser = parse_option, .children = output_options_children};
const struct argp_child collected_options_children[] = {{.argp = &parser}, {0}};

static void count_context(struct context *context G_GNUC_UNUSED, void *count) {
  ++*(size_t *)count;
}

int write_collected(struct profile *profile, const struct collected_options *options) {
  size_t contexts = 0;
  profile_walk_unordered(profile, count_context, &contexts);
  if (!options->keep_cold_contexts && contexts > FEW_CONTEXTS)
    profile_fold_cold_contexts(profile);
  return write_output(profile, &options->output);
}

int write_counted(struct counter_collector *counters, const struct collected_options *options) {
  /* Never freed: that takes a tenth of a large profile's time, and the program ends next. */
  static struct profile *profile;
  profile = counters_finish(counters);
  const struct counter_account account = counters_account(counters);
  if (!profile) {
    GError *error = NULL;
    fail(&error, "no samples: the instrumented code never ran, or csspgo_reset left it all out");
    return report_error(error);
  }
  if (account.incomplete)
    report_warning("%" PRIu64 " of %" PRIu64 " raw files could not grow, so code that ran may look "
                   "cold",
                   account.incomplete, account.files);
  if (account.over_budget)
    report_warning("%" PRIu64 " of %" PRIu64 " processes used up their memory for contexts, and "
                   "counted the rest without one; CSSPGO_MEMORY_MB allows more",
                   account.over_budget, account.files);
  else if (account.folded && options->keep_cold_contexts)
    report_warning("%" PRIu64 " of %" PRIu64 " processes had too many contexts to keep the cold "
                   "ones; CSSPGO_MEMORY_MB allows more",
                   account.folded, account.files);
  return account.is_trimmed ? write_output(profile, &options->output)
                            : write_collected(profile, options);
}

bool add_raw_file(struct counter_collector *counters, const char *path, GError **error) {
  g_autoptr(GBytes) bytes = file_load(path, error);
  return bytes && counters_add(counters, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                               path, error);
}
