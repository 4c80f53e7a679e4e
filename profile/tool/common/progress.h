/* A progress bar on standard error.  It shows only on a terminal, and only for a slow job. */
#ifndef CSSPGO_TOOL_COMMON_PROGRESS_H
#define CSSPGO_TOOL_COMMON_PROGRESS_H

#include "profile/model/base.h"

struct progress {
  const char *label;
  uint64_t done, total;
  int64_t next_draw; /* On the monotonic clock. */
  bool is_drawn;
};

/* Where TOTAL is 0, for unknown, only the steps done are shown. */
struct progress progress_start(const char *label, uint64_t total);
void progress_advance(struct progress *progress, uint64_t steps);
/* Erase the bar: at the end, and before printing anything else. */
void progress_clear(struct progress *progress);

#endif
