/* Finds the command and hands it the rest of the arguments. */
#include "profile/tool/common/command.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct command {
  const char *name, *summary;
  int (*run)(int argc, char **argv);
};

static const struct command commands[] = {
#define COMMAND(name, summary) {#name, summary, name##_main},
#include "profile/tool/common/commands.def"
#undef COMMAND
    {0}};

static const char description[] =
    "Record, merge and inspect profiles for the csspgo GCC plugin.\v"
    "Examples:\n"
    "  profgen-lite record -o app.prof -- ./app workload\n"
    "  profgen-lite merge -o all.prof monday.prof tuesday.prof\n"
    "  profgen-lite show app.prof\n"
    "  profgen-lite staleness --profile app.prof app\n\n"
    "'profgen-lite COMMAND --help' explains a command.\n"
    "Exit status: 0 done, 1 bad input or a limit exceeded, 2 bad usage.";

struct invocation {
  const struct command *command;
  int first_argument;
};

static error_t parse_option(int key, char *value, struct argp_state *state) {
  struct invocation *invocation = state->input;
  if (key == ARGP_KEY_NO_ARGS)
    argp_state_help(state, stderr, ARGP_HELP_STD_HELP ^ ARGP_HELP_EXIT_OK ^ ARGP_HELP_EXIT_ERR);
  if (key != ARGP_KEY_ARG)
    return ARGP_ERR_UNKNOWN;
  const struct command *command = commands;
  while (command->name && strcmp(command->name, value) != 0)
    command++;
  if (!command->name)
    argp_error(state, "unknown command '%s'", value);
  *invocation = (struct invocation){command, state->next - 1};
  state->next = state->argc;
  return 0;
}

static struct invocation find_command(int argc, char **argv) {
  struct argp_option options[G_N_ELEMENTS(commands) + 2] = {{.doc = "Commands:"}};
  int count = 1;
  for (const struct command *command = commands; command->name; command++, count++)
    options[count] = (struct argp_option){.name = command->name,
                                          .flags = OPTION_DOC | OPTION_NO_USAGE,
                                          .doc = command->summary,
                                          .group = count + 1};
  options[count] = (struct argp_option){.doc = "Options:", .group = -1};
  const struct argp parser = {.options = options,
                              .parser = parse_option,
                              .args_doc = "COMMAND [ARGUMENT...]",
                              .doc = description};
  struct invocation invocation = {0};
  if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &invocation) != 0)
    exit(STATUS_BAD_USAGE);
  return invocation;
}

static void do_nothing(int number G_GNUC_UNUSED) {}

/* Makes a write past `ulimit -f` an error that we report.  Unlike SIG_IGN, a handler does not pass
   to the commands that we run. */
static void survive_size_limit(void) {
  if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
    signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv) {
  survive_size_limit();
  argp_program_version = "profgen-lite (csspgo) " CSSPGO_VERSION;
  argp_err_exit_status = STATUS_BAD_USAGE;
  const struct invocation invocation = find_command(argc, argv);
  g_autofree char *name = g_strconcat("profgen-lite ", invocation.command->name, NULL);
  argv[invocation.first_argument] = name;
  const int status =
      invocation.command->run(argc - invocation.first_argument, argv + invocation.first_argument);
  if (fflush(stdout) == 0 && !ferror(stdout))
    return status;
  GError *error = NULL;
  fail(&error, "standard output: cannot write: %s", g_strerror(errno));
  return report_error(error);
}
