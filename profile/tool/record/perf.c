/* perf attaches to the command's process just before that calls exec.  Were perf its parent, it
   would change its environment, turn its signals into SIGTERM and not wait for its children. */
#include "profile/tool/record/perf.h"

#include "profile/collect/samples/perf_data.h"
#include "profile/tool/record/from_samples.h"
#include "profile/tool/record/supervise.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Roughly, on one core. */
enum { TAKEN_BRANCHES_A_SECOND = 400000000 };
enum { CONTROL_DESCRIPTOR = 3 };

struct perf_event {
  const char *name;
  bool has_branches;
};

/* The best first.  perf knows only the names of its processor, and the kernel refuses what that
   cannot do.  A record of taken branches is unbiased only if those are what is counted. */
static const struct perf_event events[] = {
    {"br_inst_retired.near_taken:upp", true}, /* Intel; precise, so that the stack fits. */
    {"br_inst_retired.near_taken:u", true},
    {"cpu/branch-brs/u", true}, /* Zen 3 takes no other event, and no frequency. */
    {"ex_ret_brn_tkn:u", true}, /* Zen 4 and later. */
    {"branches:u", true},
    {"cpu-clock:u", false},
};

struct recording_perf {
  const struct sample_options *options;
  const char *data_path, *log_path;
  GPid process;
  int control;
  bool is_attached;
  const struct perf_event *event;
};

/* Such a period does not keep step with a loop. */
static unsigned prime_from(unsigned number) {
  for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
    if (number % divisor == 0) {
      number++;
      divisor = 1;
    }
  return number;
}

static char **perf_arguments(const struct recording_perf *perf, pid_t target) {
  const unsigned rate = perf->options->rate;
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_autofree char *process = g_strdup_printf("--pid=%d", target);
  g_autofree char *control =
      g_strdup_printf("--control=fd:%d,%d", CONTROL_DESCRIPTOR, CONTROL_DESCRIPTOR);
  g_autofree char *pace =
      perf->event->has_branches
          ? g_strdup_printf("--count=%u", prime_from(TAKEN_BRANCHES_A_SECOND / rate))
          : g_strdup_printf("--freq=%u", rate);
  g_strv_builder_add_many(words, "perf", "record", "--event", perf->event->name, pace,
                          "--call-graph", perf->options->call_graph, "--no-buildid-cache",
                          "--no-bpf-event", "--output", perf->data_path, process, control, NULL);
  /* Some kernels refuse an ordinary user any stack unless it leaves out their own frames. */
  g_strv_builder_add(words, "--user-callchains");
  if (perf->event->has_branches)
    g_strv_builder_add(words, "--branch-filter=any,u");
  return g_strv_builder_end(words);
}

/* perf must outlive a Ctrl-C that the command survives, but not us. */
static void detach_from_terminal(void *data G_GNUC_UNUSED) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* It may have ended with the command, and have been reaped then. */
static void stop(struct recording_perf *perf) {
  if (waitpid(perf->process, NULL, WNOHANG) == 0) {
    kill(perf->process, SIGTERM);
    waitpid(perf->process, NULL, 0);
  }
  close(perf->control);
}

static bool start(struct recording_perf *perf, pid_t target, GError **error) {
  g_auto(GStrv) arguments = perf_arguments(perf, target);
  g_auto(GStrv) environment = perf_environment();
  FILE *log = fopen(perf->log_path, "we");
  int ends[2];
  if (!log || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    fail(error, "cannot start perf: %s", g_strerror(errno));
    g_clear_pointer(&log, fclose);
    return false;
  }
  g_autoptr(GError) cause = NULL;
  const bool is_started = g_spawn_async_with_pipes_and_fds(
      NULL, (const char *const *)arguments, (const char *const *)environment,
      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, detach_from_terminal, NULL, -1, fileno(log),
      fileno(log), &ends[1], (int[]){CONTROL_DESCRIPTOR}, 1, &perf->process, NULL, NULL, NULL,
      &cause);
  fclose(log);
  close(ends[1]);
  perf->control = ends[0];
  if (!is_started)
    close(perf->control);
  return is_started ||
         fail(error, "--perf needs the perf program (Debian's linux-perf): %s", cause->message);
}

/* perf answers once it is recording, and closes the socket if it cannot. */
static bool is_recording(const struct recording_perf *perf) {
  static const char request[] = "enable\n";
  char answer;
  return send(perf->control, request, strlen(request), MSG_NOSIGNAL) > 0 &&
         recv(perf->control, &answer, 1, 0) > 0;
}

static char *read_log(const struct recording_perf *perf) {
  char *text;
  return g_file_get_contents(perf->log_path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("");
}

static bool attach(pid_t target, void *data, GError **error) {
  struct recording_perf *perf = data;
  for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
    perf->event = &events[i];
    if (!start(perf, target, error))
      return false;
    perf->is_attached = is_recording(perf);
    if (perf->is_attached)
      return true;
    waitpid(perf->process, NULL, 0);
    close(perf->control);
    unlink(perf->data_path);
  }
  g_autofree char *log = read_log(perf);
  return fail(error,
              "perf cannot record here, not even %s; --sample needs no perf events.  perf "
              "says:\n%s",
              perf->event->name, log);
}

/* Its exit status is lost if it ended with the command. */
static bool check_log(const struct recording_perf *perf, GError **error) {
  g_autofree char *log = read_log(perf);
  return strstr(log, "Captured and wrote") ||
         fail(error, "perf did not finish its recording; it says:\n%s", log);
}

static int write_recording(const struct recording_perf *perf,
                           const struct collected_options *collected) {
  if (perf->event->has_branches)
    fprintf(stderr, "profgen-lite: perf recorded branches with %s\n", perf->event->name);
  else
    fprintf(stderr, "profgen-lite: perf has no branch records here, so it sampled time with %s\n",
            perf->event->name);
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  g_autoptr(sample_collector_t) samples = collector_new(names);
  GError *error = NULL;
  return check_log(perf, &error) && add_trace(samples, perf->data_path, &error)
             ? write_sampled(samples, collected)
             : report_error(error);
}

int record_with_perf(char **command, const struct sample_options *options,
                     const struct collected_options *collected, const char *drop_folder) {
  GError *error = NULL;
  if (options->kept_folder && !make_empty_folder(options->kept_folder, &error))
    return report_error(error);
  g_autofree char *data_path = g_build_filename(
      options->kept_folder ? options->kept_folder : drop_folder, "perf.data", NULL);
  g_autofree char *log_path = g_build_filename(drop_folder, "perf.log", NULL);
  struct recording_perf perf = {.options = options, .data_path = data_path, .log_path = log_path};
  const struct supervised_command supervised = {.argv = command,
                                                .environment = environ,
                                                .output_to_stderr =
                                                    strcmp(collected->output.path, "-") == 0,
                                                .before_exec = attach,
                                                .data = &perf};
  int status;
  const bool has_run = supervise(&supervised, &status, &error);
  if (perf.is_attached)
    stop(&perf);
  if (!has_run) {
    report_error(error);
    return status;
  }
  const int own_status = write_recording(&perf, collected);
  return status ? status : own_status;
}
