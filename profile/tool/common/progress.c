#include "profile/tool/common/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { REDRAW_INTERVAL = G_USEC_PER_SEC / 10 };

struct progress progress_start(const char *label, uint64_t total) {
  const bool can_draw = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
  return (struct progress){.label = label,
                           .total = total,
                           .next_draw =
                               can_draw ? g_get_monotonic_time() + REDRAW_INTERVAL : INT64_MAX};
}

void progress_advance(struct progress *progress, uint64_t steps) {
  static const char full[] = "##############################";
  const int width = sizeof full - 1;
  progress->done = MIN(progress->done + steps, progress->total ? progress->total : UINT64_MAX);
  const int64_t now = g_get_monotonic_time();
  if (now < progress->next_draw)
    return;
  if (!progress->total)
    fprintf(stderr, ERASE_LINE "%s %" PRIu64, progress->label, progress->done);
  else
    fprintf(stderr, ERASE_LINE "%s [%-*.*s] %" PRIu64 "/%" PRIu64, progress->label, width,
            (int)count_scale(width, progress->done, progress->total), full, progress->done,
            progress->total);
  progress->next_draw = now + REDRAW_INTERVAL;
  progress->is_drawn = true;
}

void progress_clear(struct progress *progress) {
  if (progress->is_drawn)
    fputs(ERASE_LINE, stderr);
  progress->is_drawn = false;
}
