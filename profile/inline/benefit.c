#include "profile/inline/benefit.h"

/* Instructions that a call costs: its arguments, the jumps there and back, the saved registers. */
enum { CALL_COST = 12 };

/* Code that runs costs room in the processor's caches, and the rest only room in the file.  Code
   that only moves into its caller adds to neither, but still crowds the caller's registers. */
static double growth(const struct inline_params *params, const struct call_site *site,
                     enum base_left left) {
  const struct graph_node *callee = site->callee;
  const double moved = percent(params->moved_code_percent);
  const double size = callee->size - MIN(site->size_saved, callee->size);
  const double hot_size = MIN(callee->size - callee->rare_size, size);
  const double of_file = percent(params->rare_code_percent);
  return of_file * size * (left == BASE_GOES ? moved : 1) +
         (1 - of_file) * hot_size * (left == BASE_STAYS_HOT ? 1 : moved);
}

double inlining_benefit(const struct inline_params *params, const struct call_site *site,
                        double count, enum base_left left) {
  const double folded = MAX(percent(params->constant_argument_percent) * site->constant_arguments,
                            (double)site->time_saved / CALL_COST);
  return count * (1 + folded) / MAX(growth(params, site, left), 1);
}

static uint32_t likeliest_edge(const struct frame_share *share, uint32_t block) {
  const struct shape_block *own = &share->whole->function->shape->blocks[block];
  uint32_t best = own->first_edge;
  double most = -1;
  for (uint32_t edge = own->first_edge; edge < own->first_edge + own->edge_count; edge++) {
    const double count = share_branch_count(share, block, edge);
    if (count > most) {
      most = count;
      best = edge;
    }
  }
  return best;
}

double specializing_benefit(const struct inline_params *params, const struct clone *clone) {
  const struct graph_node *node = clone->node;
  double jumps_saved = 0;
  for (uint32_t i = 0; i < node->branch_count; i++) {
    const struct frame_share *own = &clone->frames[node->branches[i].frame];
    const struct frame_share average = {.whole = own->whole, .fill = 1};
    const uint32_t block = node->branches[i].block;
    if (share_is_known(own))
      jumps_saved += share_branch_count(own, block, likeliest_edge(own, block)) -
                     share_branch_count(own, block, likeliest_edge(&average, block));
  }
  return jumps_saved * percent(params->jump_percent) / MAX(node->size, 1);
}

double specializing_benefit_bound(const struct inline_params *params, const struct clone *base) {
  const struct graph_node *node = base->node;
  double jumps = 0;
  for (uint32_t i = 0; i < node->branch_count; i++) {
    const struct frame_share *share = &base->frames[node->branches[i].frame];
    const uint32_t block = node->branches[i].block;
    if (share_is_known(share)) {
      const struct frame_share average = {.whole = share->whole, .fill = 1};
      jumps += share_probe_count(share, shape_block_probe(share->whole->function->shape, block)) -
               share_branch_count(share, block, likeliest_edge(&average, block));
    }
  }
  return jumps * percent(params->jump_percent) / MAX(node->size, 1);
}
