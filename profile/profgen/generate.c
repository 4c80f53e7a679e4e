/* profgen-lite generate: a profile from what earlier runs left behind. */
#include "profile/format/file.h"
#include "profile/profgen/collected.h"
#include "profile/profgen/progress.h"

struct generate_options {
  struct collected_options collected;
  char **inputs;
};

static error_t parse_option(int key, char *value G_GNUC_UNUSED, struct argp_state *state) {
  struct generate_options *options = state->input;
  switch (key) {
  case ARGP_KEY_INIT:
    state->child_inputs[0] = &options->collected;
    return 0;
  case ARGP_KEY_ARGS:
    options->inputs = state->argv + state->next;
    return 0;
  case ARGP_KEY_NO_ARGS:
    argp_error(state, "no input");
    return 0;
  default:
    return ARGP_ERR_UNKNOWN;
  }
}

static int generate_from_counters(const GPtrArray *files, GStringChunk *names,
                                  const struct generate_options *options) {
  g_autoptr(counter_collector_t) counters = counters_new(names);
  GError *error = NULL;
  struct progress progress = progress_start("Reading counters", files->len);
  for (unsigned i = 0; i < files->len && add_raw_file(counters, files->pdata[i], &error); i++)
    progress_advance(&progress, 1);
  progress_clear(&progress);
  return error ? report_error(error) : write_counted(counters, &options->collected);
}

int generate_main(int argc, char **argv) {
  const struct argp parser = {
      .parser = parse_option,
      .args_doc = "INPUT...",
      .doc = "Make a profile from raw counter files, or folders of them.\v"
             "An instrumented program that is run by hand writes one raw file a process into "
             "$CSSPGO_RAW_DIR (default csspgo-raw).  The program may still be running.",
      .children = collected_options_children};
  struct generate_options options = {0};
  argp_parse(&parser, argc, argv, 0, NULL, &options);

  GError *error = NULL;
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
  for (char **input = options.inputs; *input; input++)
    if (!expand_input(*input, files, &error))
      return report_error(error);
  if (!file_can_save(options.collected.output.path, &error))
    return report_error(error);
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  return generate_from_counters(files, names, &options);
}
