#include "profile/inline/targets.h"

/* The sites from FIRST up to CALL are the targets of CALL. */
static void choose_among(struct clone *clone, const struct inline_params *params, uint32_t first,
                         uint32_t call, double hot) {
  double left = clone_site_count(clone, call);
  uint32_t promoted = 0;
  for (uint32_t i = first; i < call; i++) {
    clone->calls[i].is_promoted = clone->node->sites[i].is_tested;
    promoted += clone->calls[i].is_promoted;
    left -= clone->calls[i].is_promoted ? clone_site_count(clone, i) : 0;
  }
  for (; promoted < params->max_promoted_targets; promoted++) {
    uint32_t best = first;
    double most = 0;
    for (uint32_t i = first; i < call; i++) {
      const double count = clone->calls[i].is_promoted ? 0 : clone_site_count(clone, i);
      if (count > most) {
        most = count;
        best = i;
      }
    }
    /* The other calls that get as far as this test pay for it and gain nothing. */
    if (most < hot || most < left * percent(params->min_target_percent))
      return;
    clone->calls[best].is_promoted = true;
    left -= most;
  }
}

void choose_targets(struct clone *clone, const struct inline_params *params, double hot) {
  const struct graph_node *node = clone->node;
  for (uint32_t first = 0, call = 0; first < node->site_count; first = ++call) {
    while (node->sites[call].target)
      call++;
    if (call > first)
      choose_among(clone, params, first, call, hot);
  }
}
