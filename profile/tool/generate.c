/* profgen-lite generate: a profile from what earlier runs left behind. */
#include "profile/collect/counters/raw.h"
#include "profile/collect/samples/perf_data.h"
#include "profile/format/bytes/file.h"
#include "profile/tool/common/progress.h"
#include "profile/tool/record/from_samples.h"

enum { OPTION_BINARY = 0x1200, OPTION_SKIP_SYMBOLIZATION };

struct generate_options {
  struct collected_options collected;
  char **inputs;
  GPtrArray *binaries;
  bool skip_symbolization;
};

static error_t parse_option(int key, char *value, struct argp_state *state) {
  struct generate_options *options = state->input;
  switch (key) {
  case ARGP_KEY_INIT:
    state->child_inputs[0] = &options->collected;
    return 0;
  case OPTION_BINARY:
    g_ptr_array_add(options->binaries, value);
    return 0;
  case OPTION_SKIP_SYMBOLIZATION:
    options->skip_symbolization = true;
    return 0;
  case ARGP_KEY_END:
    if (options->skip_symbolization && options->binaries->len != 1)
      argp_error(state, "--skip-symbolization needs exactly one --binary");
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
  counters_keep_cold_contexts(counters, options->collected.keep_cold_contexts);
  GError *error = NULL;
  struct progress progress = progress_start("Reading counters", files->len);
  for (unsigned i = 0; i < files->len && add_raw_file(counters, files->pdata[i], &error); i++)
    progress_advance(&progress, 1);
  progress_clear(&progress);
  return error ? report_error(error) : write_counted(counters, &options->collected);
}

static int generate_from_samples(const GPtrArray *files, GStringChunk *names,
                                 const struct generate_options *options) {
  g_autoptr(sample_collector_t) samples = collector_new(names);
  GError *error = NULL;
  FOR_EACH_POINTER (const char, path, options->binaries)
    if (!collector_add_binary(samples, path, &error))
      return report_error(error);
  FOR_EACH_POINTER (const char, path, files)
    if (!add_trace(samples, path, &error))
      return report_error(error);
  if (!options->skip_symbolization)
    return write_sampled(samples, &options->collected);
  g_autoptr(GBytes) text = collector_unsymbolized(samples, &error);
  return text && file_save(options->collected.output.path, text, &error) ? STATUS_DONE
                                                                         : report_error(error);
}

/* A pipe cannot be looked into and read again, so it is taken for a trace. */
static bool has_raw_file(const GPtrArray *files) {
  FOR_EACH_POINTER (const char, path, files) {
    g_autoptr(GBytes) bytes =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_load(path, NULL) : NULL;
    if (bytes && raw_recognize(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)))
      return true;
  }
  return false;
}

static const struct argp_option option_list[] = {
    {"binary", OPTION_BINARY, "ELF", 0,
     "A sampled program or library, or its debug file; may be repeated.  By default, every file "
     "with probes that the samples' processes mapped",
     0},
    {"skip-symbolization", OPTION_SKIP_SYMBOLIZATION, NULL, 0,
     "Write the sampled ranges and branches by address, instead of a profile", 0},
    {0}};

int generate_main(int argc, char **argv) {
  const struct argp parser = {
      .options = option_list,
      .parser = parse_option,
      .args_doc = "INPUT...",
      .doc = "Make a profile from raw counter files, `perf script` text or perf.data, or folders "
             "of them.  An INPUT of - is text on standard input.\v"
             "An instrumented program that is run by hand writes a raw file into "
             "$CSSPGO_RAW_DIR (default csspgo-raw).  The program may still be running.",
      .children = collected_options_children};
  g_autoptr(GPtrArray) binaries = g_ptr_array_new();
  struct generate_options options = {.binaries = binaries};
  argp_parse(&parser, argc, argv, 0, NULL, &options);

  GError *error = NULL;
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
  for (char **input = options.inputs; *input; input++)
    if (!expand_input(*input, files, &error))
      return report_error(error);
  g_autoptr(GPtrArray) inputs = g_ptr_array_new();
  g_ptr_array_extend(inputs, files, NULL, NULL);
  g_ptr_array_extend(inputs, binaries, NULL, NULL);
  g_ptr_array_add(inputs, NULL);
  if (!file_check_output(options.collected.output.path, (const char *const *)inputs->pdata, &error))
    return report_error(error);
  perf_data_join_folders(files);
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  return has_raw_file(files) ? generate_from_counters(files, names, &options)
                             : generate_from_samples(files, names, &options);
}
