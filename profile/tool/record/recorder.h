/* Our side of runtime/counters/recorder_protocol.h. */
#ifndef CSSPGO_TOOL_RECORD_RECORDER_H
#define CSSPGO_TOOL_RECORD_RECORDER_H

#include "profile/model/base.h"
#include "runtime/counters/recorder_protocol.h"

struct recorder {
  int socket; /* Or -1. */
  const char *folder;
  struct recorder_reply reply;
  unsigned files, refusals;
};

/* Hand out files in FOLDER, which is from make_drop_folder.  MEGABYTES may be NULL. */
struct recorder recorder_open(const char *folder, const char *megabytes);

/* Answer the processes that are waiting.  Returns whether there were any. */
bool recorder_serve(struct recorder *recorder);

void recorder_close(struct recorder *recorder);

#endif
