/* The process's side of recorder_protocol.h.  SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_RECORDER_H
#define CSSPGO_RUNTIME_COUNTERS_RECORDER_H

#include "runtime/counters/recorder_protocol.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

struct recorder {
  long socket, file;
  struct recorder_reply reply;
};

/* Whether an ancestor is a recorder, and has given a file that this process may trust. */
bool recorder_ask(struct recorder *recorder);

/* Tell it the errno of using the file, or 0. */
void recorder_answer(const struct recorder *recorder, int cause);

#pragma GCC visibility pop

#endif
