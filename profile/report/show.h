/* What `profgen-lite show` has to say, and its ways of saying it. */
#ifndef CSSPGO_REPORT_SHOW_H
#define CSSPGO_REPORT_SHOW_H

#include "profile/model/probe_order.h"
#include "profile/model/summary.h"
#include "profile/report/hotspots.h"

struct view {
  const struct profile *profile;
  struct summary summary;
  struct probe_order_vote vote;
  enum probe_order probe_order;
  const char *probe_order_basis;   /* "given", "stated" or "voted". */
  const struct hotspots *hotspots; /* NULL for the summary alone. */
  bool with_counts;                /* List each function's lines too. */
  bool demangle;
};

void show_text(const struct view *view);
void show_folded(const struct view *view);
void show_json(const struct view *view);

#endif
