#include "profile/tool/record/recorder.h"

#include "profile/tool/common/command.h"
#include "profile/tool/record/account.h"
#include "runtime/counters/raw_format.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { MAX_ANCESTORS = 256, MAX_AT_ONCE = 64, PATIENCE_SECONDS = 10 };

struct recorder recorder_open(const char *folder, const char *megabytes) {
  struct recorder recorder = {.folder = folder};
  g_strlcpy(recorder.reply.megabytes, megabytes ? megabytes : "", sizeof recorder.reply.megabytes);
  g_autofree char *marker = g_build_filename(folder, RECORDER_MARKER, NULL);
  g_file_set_contents_full(marker, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
  prctl(PR_SET_NAME, RECORDER_NAME);

  struct sockaddr_un address = {.sun_family = AF_UNIX};
  const int length = g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1,
                                RECORDER_SOCKET_PREFIX "%d", getpid());
  recorder.socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (recorder.socket < 0 ||
      bind(recorder.socket, (const struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + 1 + length) != 0 ||
      listen(recorder.socket, SOMAXCONN) != 0) {
    report_warning("a process that clears its environment will be left out: cannot listen: %s",
                   g_strerror(errno));
    recorder_close(&recorder);
  }
  return recorder;
}

void recorder_close(struct recorder *recorder) {
  if (recorder->socket >= 0)
    close(recorder->socket);
  recorder->socket = -1;
}

/* The value of a line of /proc/PROCESS/status, or NULL. */
static char *status_of(pid_t process, const char *key) {
  g_autofree char *path = g_strdup_printf("/proc/%d/status", process);
  g_autofree char *text = NULL;
  g_auto(GStrv) lines =
      g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", 0);
  for (char **line = lines; *line; line++)
    if (g_str_has_prefix(*line, key))
      return g_strdup(g_strstrip(*line + strlen(key)));
  return NULL;
}

/* Anyone on the machine can connect. */
static bool is_descendant(pid_t process) {
  for (int i = 0; i < MAX_ANCESTORS && process > 0 && process != getpid(); i++) {
    g_autofree char *parent = status_of(process, "PPid:");
    process = parent ? (pid_t)g_ascii_strtoll(parent, NULL, 10) : 0;
  }
  return process == getpid();
}

/* Returns the process's answer. */
static int send_reply(struct recorder *recorder, int connection, int file) {
  union {
    struct cmsghdr head;
    char bytes[CMSG_SPACE(sizeof file)];
  } control = {.head = {.cmsg_len = CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS}};
  memcpy(control.bytes + CMSG_LEN(0), &file, sizeof file);
  struct iovec data = {&recorder->reply, sizeof recorder->reply};
  const struct msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  const struct timeval patience = {PATIENCE_SECONDS, 0};
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  int cause = ECONNRESET;
  if (sendmsg(connection, &message, MSG_NOSIGNAL) < 0 ||
      recv(connection, &cause, sizeof cause, 0) < 0)
    return errno;
  return cause;
}

static void serve(struct recorder *recorder, int connection, pid_t process) {
  g_autofree char *program = status_of(process, "Name:");
  g_autofree char *path =
      g_strdup_printf("%s/%d-%u" RAW_SUFFIX, recorder->folder, process, recorder->files++);
  const int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  const int cause =
      file < 0 || flock(file, LOCK_SH) ? errno : send_reply(recorder, connection, file);
  if (file >= 0)
    close(file);
  if (!cause)
    return;
  unlink(path);
  if (recorder->refusals++ < MAX_NAMED_PROCESSES)
    report_warning("process %d (%s) is left out: %s", process, program ? program : "?",
                   cause == EPERM ? "it has another user or is set-uid, so record must run as root"
                                  : g_strerror(cause));
}

bool recorder_serve(struct recorder *recorder) {
  int served = 0;
  for (int connection; served < MAX_AT_ONCE &&
                       (connection = accept4(recorder->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;
       served++) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        is_descendant(peer.pid))
      serve(recorder, connection, peer.pid);
    close(connection);
  }
  return served;
}
