/* Running the command of `record`. */
#ifndef CSSPGO_TOOL_RECORD_SUPERVISE_H
#define CSSPGO_TOOL_RECORD_SUPERVISE_H

#include "profile/model/base.h"

#include <sys/types.h>

/* A shell adds this to the signal that ended a command. */
enum { STATUS_SIGNALLED = 128 };

struct supervised_command {
  char **argv, **environment;
  bool output_to_stderr; /* Standard output is taken by the profile. */
  /* Called often while it runs, unless NULL.  Returns whether it found work. */
  bool (*poll)(void *data);
  /* Unless NULL, called while the new process waits.  If it fails, the command is not run. */
  bool (*before_exec)(pid_t process, void *data, GError **error);
  void *data;
};

/* Run COMMAND to its end, passing on to it the signals that would end us, and give the processes
   that it leaves behind a few seconds more.  STATUS is what a shell would report, even on failure.
   The signals stay blocked, as do those of a failed write, so that the profile gets written. */
bool supervise(const struct supervised_command *command, int *status, GError **error);

/* A new private folder in which a process may still make files after changing its user. */
char *make_drop_folder(GError **error);
/* Remove it with all its files, except a sampler that a process may yet preload. */
void remove_drop_folder(const char *path);

#endif
