#include "profile/tool/record/sample.h"

#include "profile/tool/record/from_samples.h"
#include "profile/tool/record/supervise.h"
#include "runtime/sampler/interface.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define OTHER_COLLECTORS                                                                           \
  "build with -fplugin-arg-csspgo-instrument and record without --sample, or give `perf record "   \
  "-g` data of a probes build to `profgen-lite generate`"

enum { OPTION_SAMPLE = 0x500, OPTION_KEEP_SAMPLES };

static error_t parse_option(int key, char *value, struct argp_state *state) {
  struct sample_options *options = state->input;
  switch (key) {
  case OPTION_SAMPLE:
    options->rate =
        value ? parse_number(state, "--sample", value, 1, SAMPLER_MAX_RATE) : SAMPLER_DEFAULT_RATE;
    return 0;
  case OPTION_KEEP_SAMPLES:
    options->kept_folder = value;
    return 0;
  case ARGP_KEY_SUCCESS:
    if (options->kept_folder && !options->rate)
      argp_error(state, "--keep-samples needs --sample");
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
    {"keep-samples", OPTION_KEEP_SAMPLES, "DIR", 0,
     "Leave the samples in the new folder DIR, as `perf script` text, one file a process", 0},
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

/* LD_PRELOAD has no quoting, so an awkward path gets a link in DROP_FOLDER. */
static char *preloadable_library(const char *drop_folder, GError **error) {
  static const char special[] = " :$";
  g_autofree char *library = find_library(error);
  if (!library || !strpbrk(library, special))
    return g_steal_pointer(&library);
  g_autofree char *link = g_build_filename(drop_folder, SAMPLER_LIBRARY, NULL);
  if (!strpbrk(link, special) && symlink(library, link) == 0)
    return g_steal_pointer(&link);
  fail(error, "%s: cannot be preloaded from a path with a space, a colon or a dollar sign",
       library);
  return NULL;
}

/* Traces of an earlier run would get into the profile. */
static bool make_empty_folder(const char *path, GError **error) {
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

static char **sampling_environment(const char *library, const char *folder, unsigned rate) {
  g_autofree char *whole_folder = g_canonicalize_filename(folder, NULL);
  g_autofree char *rate_text = g_strdup_printf("%u", rate);
  char **environment = append_to_list(g_get_environ(), "LD_PRELOAD", library);
  /* Or AddressSanitizer refuses to start after a preloaded library. */
  environment = append_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
  environment = g_environ_setenv(environment, SAMPLER_FOLDER_VARIABLE, whole_folder, true);
  return g_environ_setenv(environment, SAMPLER_RATE_VARIABLE, rate_text, true);
}

static void report_notes(const char *folder) {
  static const struct {
    const char *file, *warning;
  } notes[] = {
      {SAMPLER_NOTE_BAD_RATE, "a process was not sampled: its " SAMPLER_RATE_VARIABLE " is bad"},
      {SAMPLER_NOTE_NO_TIMER, "a thread was not sampled: it could not have a timer"},
      {SAMPLER_NOTE_NO_MEMORY_ACCESS,
       "a process was not sampled: it may not use process_vm_readv or /proc/self/maps"},
      {SAMPLER_NOTE_SANITIZER, "a process was not sampled: it runs under a sanitizer"},
      {SAMPLER_NOTE_NO_LOOK_AHEAD,
       "a process gave stacks without branches, which make a rougher profile: it may not have "
       "executable memory, or has another version of Zydis"},
      {SAMPLER_NOTE_SIGNAL_STACK,
       "a thread was not sampled while its sigaltstack was too small or a local variable"},
      {SAMPLER_NOTE_SANDBOX, "a process was sampled only until it entered a sandbox"},
      {SAMPLER_NOTE_WRITE_FAILED, "a process was sampled only until its samples could not be "
                                  "written: the disk is full, or it reached a limit on files"}};
  for (size_t i = 0; i < G_N_ELEMENTS(notes); i++) {
    g_autofree char *path = g_build_filename(folder, notes[i].file, NULL);
    if (unlink(path) == 0)
      report_warning("%s", notes[i].warning);
  }
}

/* Every process that loads the sampler makes a trace, empty until the first sample. */
static bool read_traces(struct sample_collector *samples, const char *folder, const char *program,
                        GError **error) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
  if (!listing)
    return false;
  g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; (name = g_dir_read_name(listing));)
    if (g_str_has_suffix(name, SAMPLER_TRACE_SUFFIX))
      g_ptr_array_add(traces, g_build_filename(folder, name, NULL));
  if (!traces->len)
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
  return has_samples ||
         fail(error,
              "no samples: %s used too little processor time, or used it in a static program, "
              "which cannot be sampled; run a longer workload or raise --sample=HZ",
              program);
}

static int write_traces(const char *folder, const char *program,
                        const struct collected_options *collected) {
  report_notes(folder);
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  g_autoptr(sample_collector_t) samples = collector_new(names);
  GError *error = NULL;
  return read_traces(samples, folder, program, &error) ? write_sampled(samples, collected)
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
  g_auto(GStrv) environment = sampling_environment(library, folder, options->rate);
  const struct supervised_command supervised = {.argv = command,
                                                .environment = environment,
                                                .output_to_stderr =
                                                    strcmp(collected->output.path, "-") == 0};
  int status;
  if (!supervise(&supervised, &status, &error)) {
    report_error(error);
    return status;
  }
  const int own_status = write_traces(folder, command[0], collected);
  return status ? status : own_status;
}
