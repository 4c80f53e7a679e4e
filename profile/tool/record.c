/* profgen-lite record: run a command and write its profile. */
#include "profile/format/bytes/file.h"
#include "profile/tool/record/account.h"
#include "profile/tool/record/collected.h"
#include "profile/tool/record/perf.h"
#include "profile/tool/record/recorder.h"
#include "profile/tool/record/sample.h"
#include "profile/tool/record/supervise.h"
#include "runtime/counters/raw_format.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* In megabytes, of which 68 are for any context however cold. */
#define MEMORY_FOR_ALL_CONTEXTS "96"

struct record_options {
  struct collected_options collected;
  struct sample_options sampling;
  char **command;
};

static error_t parse_option(int key, char *value G_GNUC_UNUSED, struct argp_state *state) {
  struct record_options *options = state->input;
  switch (key) {
  case ARGP_KEY_INIT:
    state->child_inputs[0] = &options->collected;
    state->child_inputs[1] = &options->sampling;
    return 0;
  case ARGP_KEY_ARGS:
    options->command = state->argv + state->next;
    return 0;
  case ARGP_KEY_NO_ARGS:
    argp_error(state, "no command to run");
    return 0;
  default:
    return ARGP_ERR_UNKNOWN;
  }
}

/* The raw files of the command's processes, which are read and removed as those end. */
struct harvest {
  const char *folder;
  struct counter_collector *counters;
  bool is_last;
  struct recorder *recorder;
  unsigned still_running;
};

/* A file is locked until all its processes have ended or called exec. */
static bool is_in_use(const char *path) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0)
    return false;
  const bool is_locked = flock(fd, LOCK_EX | LOCK_NB) != 0;
  close(fd);
  return is_locked;
}

/* One process that overwrote its counters should not cost the others theirs. */
static void take_file(struct counter_collector *counters, const char *path) {
  g_autoptr(GError) error = NULL;
  if (!add_raw_file(counters, path, &error))
    report_warning("leaving out a process: %s", error->message);
  unlink(path);
}

static bool gather(void *data) {
  struct harvest *harvest = data;
  g_autoptr(GDir) folder = g_dir_open(harvest->folder, 0, NULL);
  bool found = recorder_serve(harvest->recorder);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    if (!g_str_has_suffix(name, RAW_SUFFIX))
      continue;
    if (name[0] == '.') {
      if (harvest->is_last)
        report_warning(
            "process %.*s is left out: it was stopped while it made its raw file, perhaps "
            "by a seccomp filter that it inherited",
            (int)strcspn(name + 1, "-"), name + 1);
      continue;
    }
    g_autofree char *path = g_build_filename(harvest->folder, name, NULL);
    const bool is_running = is_in_use(path);
    if (is_running && !harvest->is_last)
      continue;
    if (is_running && harvest->still_running++ < MAX_NAMED_PROCESSES)
      report_warning("process %.*s, or one that it forked, is still running; the profile has its "
                     "counts so far",
                     (int)strcspn(name, "-"), name);
    take_file(harvest->counters, path);
    found = true;
  }
  return found;
}

static int write_harvest(const struct harvest *harvest, const struct record_options *options) {
  if (harvest->still_running > MAX_NAMED_PROCESSES)
    report_warning("%u more are still running", harvest->still_running - MAX_NAMED_PROCESSES);
  if (counters_account(harvest->counters).files)
    return write_counted(harvest->counters, &options->collected);
  GError *error = NULL;
  fail(&error,
       "no samples: %s left no counters; build it with -fplugin-arg-csspgo-instrument and link it "
       "with -lcsspgo-rt",
       options->command[0]);
  return report_error(error);
}

static int record_counters(const struct record_options *options, const char *folder) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  g_autoptr(counter_collector_t) counters = counters_new(names);
  counters_keep_cold_contexts(counters, options->collected.keep_cold_contexts);
  g_auto(GStrv) environment =
      g_environ_setenv(g_get_environ(), RAW_DIRECTORY_VARIABLE, folder, true);
  if (options->collected.keep_cold_contexts)
    environment =
        g_environ_setenv(environment, RAW_MEMORY_VARIABLE, MEMORY_FOR_ALL_CONTEXTS, false);
  struct recorder recorder =
      recorder_open(folder, g_environ_getenv(environment, RAW_MEMORY_VARIABLE));
  struct harvest harvest = {.folder = folder, .counters = counters, .recorder = &recorder};
  const struct supervised_command command = {.argv = options->command,
                                             .environment = environment,
                                             .output_to_stderr =
                                                 strcmp(options->collected.output.path, "-") == 0,
                                             .poll = gather,
                                             .data = &harvest};
  GError *error = NULL;
  int status;
  const bool has_run = supervise(&command, &status, &error);
  recorder_close(&recorder);
  if (!has_run) {
    report_error(error);
    return status;
  }
  if (status == STATUS_SIGNALLED + SIGSYS)
    report_warning("%s ended with SIGSYS: a seccomp filter forbids one of its system calls, or one "
                   "of the runtime's",
                   options->command[0]);
  harvest.is_last = true;
  gather(&harvest);
  const int own_status = write_harvest(&harvest, options);
  return status ? status : own_status;
}

static bool is_profile(const char *path) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  g_autoptr(profile_t) profile =
      g_file_test(path, G_FILE_TEST_IS_REGULAR) ? profile_read(path, names, NULL) : NULL;
  return profile;
}

/* Any argument may name a file that the command reads.  An old profile is there to be replaced. */
static bool check_output(const struct record_options *options, GError **error) {
  g_autofree char *program = g_find_program_in_path(options->command[0]);
  g_autoptr(GPtrArray) inputs = g_ptr_array_new();
  g_ptr_array_add(inputs, program ? program : options->command[0]);
  g_ptr_array_add(inputs, "-");
  for (char **word = options->command + 1; *word; word++) {
    g_ptr_array_add(inputs, *word);
    if (strchr(*word, '='))
      g_ptr_array_add(inputs, strchr(*word, '=') + 1);
  }
  g_ptr_array_add(inputs, NULL);
  const char *const *list = (const char *const *)inputs->pdata;
  const char *output = options->collected.output.path;
  return file_check_output(output, list, NULL) ||
         file_check_output(output, is_profile(output) ? NULL : list, error);
}

int record_main(int argc, char **argv) {
  const struct argp_child children[] = {
      collected_options_children[0], {.argp = &sample_options_parser}, {0}};
  const struct argp parser = {
      .parser = parse_option,
      .args_doc = "-- COMMAND [ARGUMENT...]",
      .doc = "Run COMMAND, its children included, and write the profile.\v"
             "The profile is written even if COMMAND fails or is interrupted.  The exit status is "
             "that of COMMAND unless it is 0.  With -o -, COMMAND's output goes to standard error.",
      .children = children};
  struct record_options options = {.collected.is_of_run = true};
  argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &options);

  GError *error = NULL;
  g_autofree char *folder = check_output(&options, &error) ? make_drop_folder(&error) : NULL;
  if (!folder)
    return report_error(error);
  const int status =
      options.sampling.uses_perf
          ? record_with_perf(options.command, &options.sampling, &options.collected, folder)
      : options.sampling.rate
          ? record_samples(options.command, &options.sampling, &options.collected, folder)
          : record_counters(&options, folder);
  remove_drop_folder(folder);
  return status;
}
