/* SPDX-License-Identifier: MIT */
#include "runtime/counters/recorder.h"

#include "runtime/counters/system.h"
#include "runtime/counters/text.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

enum { MAX_ANCESTORS = 256, PATIENCE_SECONDS = 30 };

static struct text name;

/* Reads "ID (NAME) STATE PARENT ...".  Returns the parent, or 0. */
static long describe(long process, bool *is_recorder) {
  name.length = 0;
  append(&name, "/proc/");
  append_number(&name, process);
  append(&name, "/stat");
  const long fd = SYSTEM(openat, AT_FDCWD, name.bytes, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return 0;
  char line[128] = {0};
  SYSTEM(read, fd, line, sizeof line - sizeof ") S ");
  SYSTEM(close, fd);
  const char *parent = "";
  for (const char *at = line; *at; at++) {
    *is_recorder |= starts_with(at, "(" RECORDER_NAME ")");
    if (*at == ')')
      parent = at + sizeof ") S " - 1;
  }
  long id = 0;
  while (*parent >= '0' && *parent <= '9')
    id = 10 * id + *parent++ - '0';
  return id;
}

/* Anyone may listen under any name, so PEER tells who did. */
static long connect_to(long process, struct ucred *peer) {
  name.length = 0;
  append(&name, RECORDER_SOCKET_PREFIX);
  append_number(&name, process);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  copy_string(address.sun_path + 1, sizeof address.sun_path - 1, name.bytes);
  const long fd = SYSTEM(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
  if (fd < 0)
    return fd;
  const struct timeval patience = {PATIENCE_SECONDS, 0};
  SYSTEM(setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  SYSTEM(setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  socklen_t size = sizeof *peer;
  if (SYSTEM(connect, fd, &address, offsetof(struct sockaddr_un, sun_path) + 1 + name.length) ==
          0 &&
      SYSTEM(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, peer, &size) == 0 && peer->pid == process)
    return fd;
  SYSTEM(close, fd);
  return -1;
}

static bool receive(struct recorder *recorder) {
  union {
    struct cmsghdr head;
    int words[CMSG_SPACE(sizeof(int)) / sizeof(int)];
  } control = {.words = {0}};
  struct iovec data = {&recorder->reply, sizeof recorder->reply - 1};
  struct msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  long result;
  do
    result = SYSTEM(recvmsg, recorder->socket, &message, MSG_CMSG_CLOEXEC);
  while (result == -EINTR);
  recorder->file = control.words[CMSG_LEN(0) / sizeof(int)];
  return result > 0 && control.head.cmsg_type == SCM_RIGHTS;
}

/* The file will hold pointers, so whoever else can write it can take over the process. */
static bool is_trusted(const struct ucred *peer) {
  return peer->uid == 0 || (peer->uid == SYSTEM(geteuid) && !getauxval(AT_SECURE));
}

bool recorder_ask(struct recorder *recorder) {
  long process = SYSTEM(getppid);
  for (int i = 0; process > 0 && i < MAX_ANCESTORS; i++) {
    bool is_recorder = false;
    const long parent = describe(process, &is_recorder);
    struct ucred peer = {0};
    *recorder = (struct recorder){.socket = is_recorder ? connect_to(process, &peer) : -1};
    if (recorder->socket >= 0) {
      const bool has_file = receive(recorder);
      if (has_file && is_trusted(&peer))
        return true;
      if (has_file)
        SYSTEM(close, recorder->file);
      recorder_answer(recorder, has_file ? EPERM : EMFILE);
      break;
    }
    process = parent;
  }
  return false;
}

void recorder_answer(const struct recorder *recorder, int cause) {
  SYSTEM(sendto, recorder->socket, &cause, sizeof cause, MSG_NOSIGNAL);
  SYSTEM(close, recorder->socket);
}
