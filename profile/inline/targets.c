#include "profile/inline/targets.h"

enum { MAX_PROMOTED_TARGETS = 3 };

/* Of the calls that get as far as a target's test.  The rest pay for the test and gain nothing. */
static const double LEAST_SHARE = 0.3;

/* The sites from FIRST up to CALL are the targets of CALL. */
static void choose_among(const struct copies *copies, struct copy *copy, uint32_t first,
                         uint32_t call, double hot) {
  double left = copy_site_count(copies, copy, call);
  for (uint32_t i = first; i < call; i++)
    copy->calls[i].is_promoted = false;
  for (int promoted = 0; promoted < MAX_PROMOTED_TARGETS; promoted++) {
    uint32_t best = first;
    double most = 0;
    for (uint32_t i = first; i < call; i++) {
      const double count = copy->calls[i].is_promoted ? 0 : copy_site_count(copies, copy, i);
      if (count > most) {
        most = count;
        best = i;
      }
    }
    if (most < hot || most < left * LEAST_SHARE)
      return;
    copy->calls[best].is_promoted = true;
    left -= most;
  }
}

void choose_targets(const struct copies *copies, struct copy *copy, double hot) {
  const struct body *body = &copies->bodies[copy->body];
  for (uint32_t first = 0, call = 0; first < body->site_count; first = ++call) {
    while (body->sites[call].target)
      call++;
    if (call > first)
      choose_among(copies, copy, first, call, hot);
  }
}
