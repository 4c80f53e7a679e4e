/* Times programs against each other.  A machine's speed drifts by more than they differ, so they
   start together on one core, where they share its noise. */
#include <argp.h>
#include <errno.h>
#include <error.h>
#include <glib.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct entrant {
  const char *name;
  const char *program;
  pid_t process;
  int output;
  double seconds;
};

struct race {
  int core; /* Among those allowed; negative for the one we are on. */
  int rounds;
  bool solo;
  bool with_system;
  struct entrant *entrants;
  int count;
  char **argv; /* What every program gets. */
};

static void pin(int core) {
  cpu_set_t cpus;
  int cpu = sched_getcpu();
  if (core >= 0 && sched_getaffinity(0, sizeof cpus, &cpus) == 0) {
    int skip = core % CPU_COUNT(&cpus);
    for (cpu = 0; !CPU_ISSET(cpu, &cpus) || skip-- > 0;)
      cpu++;
  }
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
    error(EXIT_FAILURE, errno, "cannot stay on CPU %d", cpu);
}

static void start(struct entrant *entrant, char **argv) {
  entrant->output = memfd_create("output", MFD_CLOEXEC);
  if (entrant->output < 0 || (entrant->process = fork()) < 0)
    error(EXIT_FAILURE, errno, "cannot start %s", entrant->name);
  if (entrant->process == 0) {
    dup2(entrant->output, STDOUT_FILENO);
    argv[0] = (char *)entrant->program;
    execv(entrant->program, argv);
    error(EXIT_FAILURE, errno, "cannot run %s", entrant->program);
  }
}

static double seconds_in(struct timeval time) {
  return time.tv_sec + time.tv_usec / 1e6;
}

static bool finish(struct entrant *entrant, bool with_system) {
  int status;
  struct rusage usage;
  if (wait4(entrant->process, &status, 0, &usage) < 0)
    error(EXIT_FAILURE, errno, "cannot wait for %s", entrant->name);
  entrant->seconds = seconds_in(usage.ru_utime) + (with_system ? seconds_in(usage.ru_stime) : 0);
  g_autoptr(GError) failure = NULL;
  if (!g_spawn_check_wait_status(status, &failure))
    error(0, 0, "%s failed: %s", entrant->name, failure->message);
  return !failure;
}

static GBytes *take_output(const struct entrant *entrant) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(entrant->output, false, &failure);
  if (!file)
    error(EXIT_FAILURE, 0, "output of %s: %s", entrant->name, failure->message);
  close(entrant->output);
  return g_mapped_file_get_bytes(file);
}

static bool outputs_agree(const struct race *race) {
  g_autoptr(GBytes) expected = take_output(&race->entrants[0]);
  bool agree = true;
  for (int i = 1; i < race->count; i++) {
    g_autoptr(GBytes) output = take_output(&race->entrants[i]);
    if (!g_bytes_equal(output, expected)) {
      error(0, 0, "%s and %s print different results", race->entrants[i].name,
            race->entrants[0].name);
      agree = false;
    }
  }
  return agree;
}

static bool run_round(const struct race *race) {
  bool succeeded = true;
  const int first = g_random_int_range(0, race->count); /* No one always has the head start. */
  for (int i = 0; i < race->count; i++) {
    struct entrant *entrant = &race->entrants[(first + i) % race->count];
    start(entrant, race->argv);
    if (race->solo)
      succeeded &= finish(entrant, race->with_system);
  }
  for (int i = 0; i < race->count && !race->solo; i++)
    succeeded &= finish(&race->entrants[i], race->with_system);
  return succeeded && outputs_agree(race);
}

static int parse_number(const char *text, int least, const struct argp_state *state) {
  gint64 number = 0;
  if (!g_ascii_string_to_signed(text, 10, least, G_MAXINT, &number, NULL))
    argp_error(state, "expected a number from %d, not '%s'", least, text);
  return (int)number;
}

static error_t parse_option(int key, char *value, struct argp_state *state) {
  struct race *race = state->input;
  switch (key) {
  case 'c':
    race->core = parse_number(value, 0, state);
    return 0;
  case 'r':
    race->rounds = parse_number(value, 1, state);
    return 0;
  case 'a':
    race->solo = true;
    return 0;
  case 's':
    race->with_system = true;
    return 0;
  case ARGP_KEY_ARG: {
    const char *name = strsep(&value, "=");
    if (!value)
      argp_error(state, "expected NAME=PROGRAM, not '%s'", name);
    race->entrants[race->count++] = (struct entrant){.name = name, .program = value};
    return 0;
  }
  case ARGP_KEY_NO_ARGS:
    argp_usage(state);
    return 0;
  default:
    return ARGP_ERR_UNKNOWN;
  }
}

int main(int argc, char **argv) {
  static const struct argp_option options[] = {
      {"core", 'c', "N", 0, "Use the Nth of the allowed cores", 0},
      {"rounds", 'r', "N", 0, "Run N times", 0},
      {"solo", 'a', NULL, 0, "Run one program at a time", 0},
      {"with-system", 's', NULL, 0, "Add system time to user time", 0},
      {0}};
  static const struct argp parser = {
      .options = options,
      .parser = parse_option,
      .args_doc = "NAME=PROGRAM... [-- ARGUMENT...]",
      .doc = "Print each program's name and CPU seconds, round by round.  Fail unless all of them "
             "succeed and print the same."};
  int own = 1;
  while (own < argc && strcmp(argv[own], "--") != 0)
    own++;
  g_autofree struct entrant *entrants = g_new(struct entrant, own);
  char *no_arguments[2] = {NULL};
  struct race race = {.core = -1,
                      .rounds = 1,
                      .entrants = entrants,
                      .argv = own < argc ? &argv[own] : no_arguments};
  argp_parse(&parser, own, argv, 0, NULL, &race);

  pin(race.core);
  for (int round = 0; round < race.rounds; round++) {
    if (!run_round(&race))
      return EXIT_FAILURE;
    for (int i = 0; i < race.count; i++)
      printf("%s %.6f\n", entrants[i].name, entrants[i].seconds);
    fflush(stdout);
  }
  return EXIT_SUCCESS;
}
