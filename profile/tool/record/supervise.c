#include "profile/tool/record/supervise.h"

#include "profile/tool/common/command.h"
#include "runtime/sampler/interface.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BUSY_POLL_MS = 2, IDLE_POLL_MS = 50, GRACE_SECONDS = 5 };
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

/* The command gets our signals as we got them, which posix_spawn cannot do.  It waits for a byte
   from PARENT, and answers with an errno if it cannot be run. */
static _Noreturn void become_command(const struct supervised_command *command, const sigset_t *mask,
                                     bool ignores_children, int parent) {
  char go;
  if (read(parent, &go, 1) != 1)
    _exit(STATUS_CANNOT_RUN);
  if (command->output_to_stderr)
    dup2(STDERR_FILENO, STDOUT_FILENO);
  signal(SIGCHLD, ignores_children ? SIG_IGN : SIG_DFL);
  sigprocmask(SIG_SETMASK, mask, NULL);
  execvpe(command->argv[0], command->argv, command->environment);
  const int cause = errno;
  _exit(write(parent, &cause, sizeof cause) < 0 ? STATUS_CANNOT_RUN : STATUS_NOT_FOUND);
}

/* Returns an errno, or -1 with ERROR set. */
static int spawn(const struct supervised_command *command, const sigset_t *mask,
                 bool ignores_children, pid_t *child, GError **error) {
  int ends[2], cause = 0;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return errno;
  *child = fork();
  if (*child == 0) {
    close(ends[0]);
    become_command(command, mask, ignores_children, ends[1]);
  }
  if (*child < 0)
    cause = errno;
  close(ends[1]);
  if (!cause && command->before_exec && !command->before_exec(*child, command->data, error))
    cause = -1;
  if (!cause && (write(ends[0], "", 1) < 0 || read(ends[0], &cause, sizeof cause) < 0))
    cause = errno;
  close(ends[0]);
  return cause;
}

/* Set STATUS if CHILD has ended, and return whether any process is left. */
static bool reap(pid_t child, int *status) {
  int how;
  pid_t ended;
  while ((ended = waitpid(-1, &how, WNOHANG)) > 0)
    if (ended == child)
      *status = WIFEXITED(how) ? WEXITSTATUS(how) : STATUS_SIGNALLED + WTERMSIG(how);
  return ended == 0;
}

static int wait_for(const struct supervised_command *command, pid_t child,
                    const sigset_t *signals) {
  int status = -1;
  int64_t deadline = INT64_MAX;
  long pause_ms = BUSY_POLL_MS;
  while (reap(child, &status) && g_get_monotonic_time() < deadline) {
    if (status >= 0 && deadline == INT64_MAX)
      deadline = g_get_monotonic_time() + GRACE_SECONDS * G_TIME_SPAN_SECOND;
    const bool is_busy = command->poll && command->poll(command->data);
    pause_ms = is_busy ? BUSY_POLL_MS : MIN(2 * pause_ms, IDLE_POLL_MS);
    siginfo_t signal;
    if (sigtimedwait(signals, &signal, &(struct timespec){0, pause_ms * 1000000}) < 0 ||
        signal.si_signo == SIGCHLD)
      continue;
    if (status >= 0)
      break;
    /* What the terminal sends has reached the command already. */
    if (signal.si_code != SI_KERNEL || signal.si_signo == SIGHUP)
      kill(child, signal.si_signo);
  }
  return status;
}

bool supervise(const struct supervised_command *command, int *status, GError **error) {
  static const int watched[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
  sigset_t signals, original;
  sigemptyset(&signals);
  for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
    sigaddset(&signals, watched[i]);
  sigset_t blocked = signals;
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &blocked, &original);
  const bool ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  prctl(PR_SET_CHILD_SUBREAPER, 1L);

  pid_t child = -1;
  const int cause = spawn(command, &original, ignores_children, &child, error);
  if (cause < 0) {
    *status = STATUS_BAD_INPUT;
    return false;
  }
  if (cause) {
    *status = cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    return fail(error, "%s: cannot run: %s", command->argv[0], g_strerror(cause));
  }
  *status = wait_for(command, child, &signals);
  return true;
}

/* Anyone may write to the inner folder, but only those who are told its name can find it. */
char *make_drop_folder(GError **error) {
  g_autofree char *temporary = g_canonicalize_filename(g_get_tmp_dir(), NULL);
  g_autofree char *outer = g_build_filename(temporary, "csspgo-XXXXXX", NULL);
  if (!g_mkdtemp(outer)) {
    fail(error, "%s: cannot make a folder there: %s", temporary, g_strerror(errno));
    return NULL;
  }
  g_autofree char *secret = g_uuid_string_random();
  g_autofree char *inner = g_build_filename(outer, secret, NULL);
  if (mkdir(inner, 0700) == 0 && chmod(inner, 01733) == 0 && chmod(outer, 0711) == 0)
    return g_steal_pointer(&inner);
  fail(error, "%s: cannot make a folder: %s", inner, g_strerror(errno));
  remove_drop_folder(inner);
  return NULL;
}

/* A process that is still running has the library's path in LD_PRELOAD.  Were the folder gone,
   another user could make it again. */
static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place) {
  if (strcmp(path + place->base, SAMPLER_LIBRARY) != 0 || !reap(0, &(int){0}))
    remove(path);
  return 0;
}

void remove_drop_folder(const char *path) {
  g_autofree char *outer = g_path_get_dirname(path);
  nftw(outer, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
