#include "profile/inline/benefit.h"

/* Code that only moves into its caller adds nothing, but still crowds the caller's registers. */
double inlining_benefit(const struct inline_params *params, const struct call_site *site,
                        double count, bool is_last_call) {
  const bool only_moves = site->callee->is_removable && is_last_call;
  const double growth = site->callee->size * (only_moves ? percent(params->moved_code_percent) : 1);
  return count * (1 + percent(params->constant_argument_percent) * site->constant_arguments) /
         MAX(growth, 1);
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
