#include "profile/inline/benefit.h"

/* Beside a call and its return: a jump that is not taken, and an argument that folds away. */
static const double JUMP_GAIN = 0.1, CONSTANT_ARGUMENT_GAIN = 0.5;

/* A body that only moves into its caller adds no code, but still crowds the caller's registers. */
static const double MOVED_CODE_COST = 0.1;

double inlining_worth(const struct body_site *site, const struct body *callee, double count,
                      bool is_last_call) {
  const double cost = callee->size * (callee->is_removable && is_last_call ? MOVED_CODE_COST : 1);
  return count * (1 + CONSTANT_ARGUMENT_GAIN * site->constant_arguments) / MAX(cost, 1);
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

double specializing_worth(const struct copy *copy, const struct body *body) {
  double jumps_saved = 0;
  for (uint32_t i = 0; i < body->branch_count; i++) {
    const struct frame_share *own = &copy->frames[body->branches[i].frame];
    const struct frame_share average = {.whole = own->whole, .fill = 1};
    const uint32_t block = body->branches[i].block;
    if (share_is_known(own))
      jumps_saved += share_branch_count(own, block, likeliest_edge(own, block)) -
                     share_branch_count(own, block, likeliest_edge(&average, block));
  }
  return jumps_saved * JUMP_GAIN / MAX(body->size, 1);
}

double specializing_worth_bound(const struct copy *base, const struct body *body) {
  double jumps = 0;
  for (uint32_t i = 0; i < body->branch_count; i++) {
    const struct frame_share *share = &base->frames[body->branches[i].frame];
    const uint32_t block = body->branches[i].block;
    if (share_is_known(share)) {
      const struct frame_share average = {.whole = share->whole, .fill = 1};
      jumps += share_probe_count(share, shape_block_probe(share->whole->function->shape, block)) -
               share_branch_count(share, block, likeliest_edge(&average, block));
    }
  }
  return jumps * JUMP_GAIN / MAX(body->size, 1);
}
