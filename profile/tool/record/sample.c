#include "profile/tool/record/sample.h"

#include "profile/tool/record/from_samples.h"
#include "profile/tool/record/lost_samples.h"
#include "profile/tool/record/supervise.h"
#include "runtime/sampler/interface.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#define OTHER_COLLECTORS                                                                           \
  "build with -fplugin-arg-csspgo-instrument and record without --sample, or have `perf record` "  \
  "take the samples, with --perf"

#define PERF_DEFAULT_RATE 997

enum { OPTION_SAMPLE = 0x500, OPTION_KEEP_SAMPLES, OPTION_PERF, OPTION_CALL_GRAPH };

static error_t parse_option(int key, char *value, struct argp_state *state) {
  static const char *const call_graphs[] = {"dwarf", "fp", NULL};
  struct sample_options *options = state->input;
  switch (key) {
  case OPTION_SAMPLE:
  case OPTION_PERF:
    if (options->rate && options->uses_perf != (key == OPTION_PERF))
      argp_error(state, "--sample and --perf exclude each other");
    options->uses_perf = key == OPTION_PERF;
    options->rate = options->uses_perf ? PERF_DEFAULT_RATE : SAMPLER_DEFAULT_RATE;
    if (value)
      options->rate = parse_number(state, options->uses_perf ? "--perf" : "--sample", value, 1,
                                   SAMPLER_MAX_RATE);
    return 0;
  case OPTION_CALL_GRAPH:
    options->call_graph = call_graphs[parse_choice(state, "--call-graph", value, call_graphs)];
    return 0;
  case OPTION_KEEP_SAMPLES:
    options->kept_folder = value;
    return 0;
  case ARGP_KEY_SUCCESS:
    if (options->kept_folder && !options->rate)
      argp_error(state, "--keep-samples needs --sample or --perf");
    if (options->call_graph && !options->uses_perf)
      argp_error(state, "--call-graph needs --perf");
    if (!options->call_graph)
      options->call_graph = call_graphs[0];
    return 0;
  default:
    return ARGP_ERR_UNKNOWN;
  }
}

static const struct argp_option option_list[] = {
    {"sample", OPTION_SAMPLE, "HZ", OPTION_ARG_OPTIONAL,
     "Sample a probes build instead of reading counters, HZ times a second (default " G_STRINGIFY(
         SAMPLER_DEFAULT_RATE) ")",
     0},
    {"perf", OPTION_PERF, "HZ", OPTION_ARG_OPTIONAL,
     "Sample a probes build with perf, about HZ times a second (default " G_STRINGIFY(
         PERF_DEFAULT_RATE) "), with branch records if the processor has them",
     0},
    {"call-graph", OPTION_CALL_GRAPH, "METHOD", 0,
     "How --perf finds callers: dwarf (the default), or fp, which costs less and needs "
     "-fno-omit-frame-pointer",
     0},
    {"keep-samples", OPTION_KEEP_SAMPLES, "DIR", 0,
     "Leave the samples in the new folder DIR, as `perf script` text, one file a process, or as "
     "perf.data",
     0},
    {0}};

const struct argp sample_options_parser = {.options = option_list, .parser = parse_option};

static bool check_processor(GError **error) {
  struct utsname system;
  uname(&system);
  return strcmp(system.machine, "x86_64") == 0 ||
         fail(error, "--sample works only on x86-64, not on %s; " OTHER_COLLECTORS, system.machine);
}

static char *find_library(GError **error) {
  static const char *const places[] = {".", "../lib", "../lib/csspgo", "../lib64"};
  g_autofree char *program = g_file_read_link("/proc/self/exe", error);
  if (!program)
    return NULL;
  g_autofree char *home = g_path_get_dirname(program);
  for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
    g_autofree char *path = g_build_filename(home, places[i], SAMPLER_LIBRARY, NULL);
    if (access(path, R_OK) == 0)
      return g_canonicalize_filename(path, NULL);
  }
  fail(error, "cannot find " SAMPLER_LIBRARY " in %s, or in ../lib or ../lib/csspgo from there",
       home);
  return NULL;
}

static bool is_readable_by_all(const char *file) {
  g_autofree char *path = realpath(file, NULL);
  struct stat status;
  if (!path || stat(path, &status) != 0 || !(status.st_mode & S_IROTH))
    return false;
  for (char *slash; (slash = strrchr(path, '/')) != path;) {
    *slash = '\0';
    if (stat(path, &status) != 0 || !(status.st_mode & S_IXOTH))
      return false;
  }
  return true;
}

static bool copy_library(const char *library, const char *copy, const char *folder) {
  struct statvfs file_system;
  g_autofree char *bytes = NULL;
  size_t size;
  return statvfs(folder, &file_system) == 0 && !(file_system.f_flag & ST_NOEXEC) &&
         g_file_get_contents(library, &bytes, &size, NULL) &&
         g_file_set_contents(copy, bytes, size, NULL) && chmod(copy, 0755) == 0;
}

/* Root's command may become a user who cannot read the library, and LD_PRELOAD has no quoting.  In
   those cases DROP_FOLDER gets a copy or a link. */
static char *preloadable_library(const char *drop_folder, GError **error) {
  static const char special[] = " :$";
  g_autofree char *library = find_library(error);
  if (!library)
    return NULL;
  g_autofree char *other = g_build_filename(drop_folder, SAMPLER_LIBRARY, NULL);
  const bool is_other_usable = !strpbrk(other, special);
  if (is_other_usable && geteuid() == 0 && !is_readable_by_all(library) &&
      copy_library(library, other, drop_folder))
    return g_steal_pointer(&other);
  if (!strpbrk(library, special))
    return g_steal_pointer(&library);
  if (is_other_usable && symlink(library, other) == 0)
    return g_steal_pointer(&other);
  fail(error, "%s: cannot be preloaded from a path with a space, a colon or a dollar sign",
       library);
  return NULL;
}

bool make_empty_folder(const char *path, GError **error) {
  if (g_mkdir_with_parents(path, 0777) != 0 || access(path, R_OK | W_OK | X_OK) != 0)
    return fail(error, "%s: cannot keep samples there: %s", path, g_strerror(errno));
  g_autoptr(GDir) folder = g_dir_open(path, 0, error);
  return folder && (!g_dir_read_name(folder) ||
                    fail(error, "%s: cannot keep samples there: it is not empty", path));
}

static char **append_to_list(char **environment, const char *variable, const char *item) {
  const char *list = g_environ_getenv(environment, variable);
  g_autofree char *longer = list && *list ? g_strjoin(":", list, item, NULL) : g_strdup(item);
  return g_environ_setenv(environment, variable, longer, true);
}

static char **sampling_environment(const char *library, const char *folder, const char *notes,
                                   unsigned rate) {
  g_autofree char *whole_folder = g_canonicalize_filename(folder, NULL);
  g_autofree char *rate_text = g_strdup_printf("%u", rate);
  char **environment = append_to_list(g_get_environ(), "LD_PRELOAD", library);
  /* Or AddressSanitizer refuses to start after a preloaded library. */
  environment = append_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
  environment = g_environ_setenv(environment, SAMPLER_FOLDER_VARIABLE, whole_folder, true);
  environment = g_environ_setenv(environment, SAMPLER_NOTES_VARIABLE, notes, true);
  return g_environ_setenv(environment, SAMPLER_RATE_VARIABLE, rate_text, true);
}

/* Every process that loads the sampler makes a trace, empty until the first sample. */
static bool read_traces(struct sample_collector *samples, const char *folder, const char *program,
                        bool has_notes, GError **error) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
  if (!listing)
    return false;
  g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; (name = g_dir_read_name(listing));)
    if (g_str_has_suffix(name, SAMPLER_TRACE_SUFFIX))
      g_ptr_array_add(traces, g_build_filename(folder, name, NULL));
  if (!traces->len && !has_notes)
    return fail(error,
                "no samples: %s did not load the sampler, which a static or set-uid program never "
                "does; link it dynamically, or " OTHER_COLLECTORS,
                program);
  bool has_samples = false;
  FOR_EACH_POINTER (const char, path, traces) {
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size == 0)
      continue;
    has_samples = true;
    if (!add_trace(samples, path, error))
      return false;
  }
  if (!has_samples && has_notes)
    return fail(error, "no samples: %s could not be sampled, for the cause above", program);
  return has_samples ||
         fail(error,
              "no samples: %s used too little processor time, or used it in a static program, "
              "which cannot be sampled; run a longer workload or raise --sample=HZ",
              program);
}

static int write_traces(const char *folder, const char *program, struct lost_samples *lost,
                        const struct collected_options *collected) {
  const bool has_notes = lost_samples_report(lost);
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  g_autoptr(sample_collector_t) samples = collector_new(names);
  GError *error = NULL;
  return read_traces(samples, folder, program, has_notes, &error)
             ? write_sampled(samples, collected)
             : report_error(error);
}

int record_samples(char **command, const struct sample_options *options,
                   const struct collected_options *collected, const char *drop_folder) {
  GError *error = NULL;
  const char *folder = options->kept_folder ? options->kept_folder : drop_folder;
  g_autofree char *library =
      check_processor(&error) ? preloadable_library(drop_folder, &error) : NULL;
  if (!library || (options->kept_folder && !make_empty_folder(folder, &error)))
    return report_error(error);
  g_autofree char *notes = g_build_filename(drop_folder, "notes", NULL);
  g_autoptr(lost_samples_t) lost = lost_samples_new(notes, &error);
  if (!lost)
    return report_error(error);
  g_auto(GStrv) environment = sampling_environment(library, folder, notes, options->rate);
  const struct supervised_command supervised = {.argv = command,
                                                .environment = environment,
                                                .output_to_stderr =
                                                    strcmp(collected->output.path, "-") == 0,
                                                .poll = lost_samples_poll,
                                                .data = lost};
  int status;
  if (!supervise(&supervised, &status, &error)) {
    report_error(error);
    return status;
  }
  const int own_status = write_traces(folder, command[0], lost, collected);
  return status ? status : own_status;
}
