#include "profile/inline/body.h"

struct body *body_new(void) {
  struct body *body = g_new(struct body, 1);
  *body = (struct body){g_array_new(false, true, sizeof(struct body_block)),
                        g_array_new(false, false, sizeof(struct body_edge)),
                        g_array_new(false, false, sizeof(struct body_call)),
                        g_array_new(false, false, sizeof(struct body_branch)),
                        g_array_new(false, false, sizeof(struct body_term))};
  return body;
}

void body_free(struct body *body) {
  g_array_unref(body->blocks);
  g_array_unref(body->edges);
  g_array_unref(body->calls);
  g_array_unref(body->branches);
  g_array_unref(body->terms);
  g_free(body);
}

uint32_t body_size(const struct body *body) {
  uint32_t size = 0;
  FOR_EACH_ELEMENT (const struct body_block, block, body->blocks)
    size += block->size;
  return size;
}

/* A block that one run in so many takes stays in the processor's caches with the rest. */
enum { RUNS_THAT_KEEP_A_BLOCK = 16 };

uint32_t body_hot_size(const struct body *body, const uint64_t *counts, double entries) {
  double size = 0;
  for (uint32_t i = 0; i < body->blocks->len; i++)
    size += g_array_index(body->blocks, struct body_block, i).size *
            MIN((double)counts[i] * RUNS_THAT_KEEP_A_BLOCK / entries, 1);
  return (uint32_t)size;
}

uint64_t round_count(double count) {
  /* GCC's counts have 61 bits, and its passes multiply them. */
  const double most = (double)(UINT64_C(1) << 53);
  return count <= 0 ? 0 : count < 1 ? 1 : (uint64_t)(MIN(count, most) + 0.5);
}

struct measuring {
  const struct body *body;
  const struct inline_summary *summary;
  const struct frame_share *frames;
  bool are_counters;
  struct flow_graph flow;
};

static struct flow_graph flow_graph_of(const struct body *body) {
  const struct flow_graph flow = {body->blocks->len, body->edges->len,
                                  g_new0(struct flow_block, body->blocks->len),
                                  g_new0(struct flow_edge, body->edges->len), true};
  for (uint32_t source = 0; source < flow.block_count; source++) {
    const struct body_block *block = &g_array_index(body->blocks, struct body_block, source);
    flow.blocks[source].leaks = block->leaks;
    for (uint32_t i = block->first_edge; i < block->first_edge + block->edge_count; i++) {
      const struct body_edge *edge = &g_array_index(body->edges, struct body_edge, i);
      flow.edges[i] = (struct flow_edge){
          .source = source, .target = edge->target, .kind = edge->kind, .guess = edge->guess};
    }
  }
  return flow;
}

static void measure_block(struct flow_block *block, double count) {
  if (block->certainty == COUNT_UNKNOWN)
    block->count = round_count(count);
  block->certainty = COUNT_MEASURED;
}

/* What the tests for an indirect call's targets leave to that call. */
struct calls_left {
  double count;
  bool has_targets, is_unknown;
};

static double promoted_count(const struct measuring *measuring, const struct body_call *call) {
  const struct summary_call *source = summary_call_at(measuring->summary, call->call);
  return share_target_count(&measuring->frames[source->frame], source->probe, call->target);
}

static void measure_calls(const struct measuring *measuring) {
  g_autofree struct calls_left *left = g_new0(struct calls_left, measuring->summary->calls->len);
  FOR_EACH_ELEMENT (const struct body_call, call, measuring->body->calls)
    if (call->is_promoted) {
      left[call->call].has_targets = true;
      left[call->call].is_unknown |= !call->target;
      left[call->call].count -= call->target ? promoted_count(measuring, call) : 0;
    }
  FOR_EACH_ELEMENT (const struct body_call, call, measuring->body->calls) {
    if (call->call == NO_INDEX || call->is_repeated || left[call->call].is_unknown)
      continue;
    const struct summary_call *source = summary_call_at(measuring->summary, call->call);
    const struct frame_share *share = &measuring->frames[source->frame];
    if (!share_is_known(share))
      continue;
    const double all = share_probe_count(share, source->probe);
    /* The indirect call is never cold: which function comes is what varies most with the input. */
    const double least = left[call->call].has_targets ? MIN(all, 1) : 0;
    measure_block(&measuring->flow.blocks[call->block],
                  call->is_promoted ? promoted_count(measuring, call)
                                    : MAX(all + left[call->call].count, least));
  }
}

/* COUNTS is by successor.  Unless they are ABSOLUTE only their ratio holds. */
static void measure_edges(struct flow_edge *edges, const double *counts, uint32_t count,
                          bool absolute) {
  double total = 0;
  for (uint32_t i = 0; i < count; i++)
    total += counts[i];
  for (uint32_t i = 0; i < count; i++) {
    if (total > 0)
      edges[i].guess = (float)(counts[i] / total);
    if (absolute || counts[i] == 0) {
      edges[i].count = round_count(counts[i]);
      edges[i].certainty = COUNT_MEASURED;
    }
  }
}

/* Only exact counts can be subtracted: averages and samples may leave nothing for an edge that ran.
 */
static void measure_branch(const struct measuring *measuring, const struct body_branch *branch,
                           const struct body_term *terms) {
  const struct body_block *block =
      &g_array_index(measuring->body->blocks, struct body_block, branch->block);
  g_autofree double *added = g_new0(double, 2 * (size_t)block->edge_count);
  double *left = added + block->edge_count;
  bool is_exact = measuring->are_counters;
  for (const struct body_term *term = terms; term < terms + branch->term_count; term++) {
    const struct frame_share *share = &measuring->frames[term->frame];
    if (!share_is_known(share))
      return;
    const double count = term->weight * (term->edge == NO_INDEX
                                             ? share_probe_count(share, term->place)
                                             : share_branch_count(share, term->place, term->edge));
    added[term->successor] += MAX(count, 0);
    left[term->successor] += count;
    is_exact &= share->fill == 0 && (share->scale == 0 || share->scale == 1);
  }
  bool can_subtract = true;
  for (uint32_t i = 0; i < block->edge_count; i++)
    can_subtract &= left[i] == added[i] || left[i] >= (is_exact ? 0 : 1);
  measure_edges(&measuring->flow.edges[block->first_edge], can_subtract ? left : added,
                block->edge_count, can_subtract && !branch->is_repeated);
}

GArray *body_counts(const struct body *body, const struct inline_summary *summary,
                    const struct frame_share *frames, double entries, enum profile_source source) {
  struct measuring measuring = {body, summary, frames, source == SOURCE_COUNTERS,
                                flow_graph_of(body)};
  struct flow_graph *flow = &measuring.flow;
  measure_block(&flow->blocks[0], entries);
  measure_calls(&measuring);
  uint32_t first_term = 0;
  FOR_EACH_ELEMENT (const struct body_branch, branch, body->branches) {
    measure_branch(&measuring, branch, &g_array_index(body->terms, struct body_term, first_term));
    first_term += branch->term_count;
  }
  flow_infer(flow);
  flow->blocks[0].count = MAX(flow->blocks[0].count, 1);

  GArray *counts =
      g_array_sized_new(false, false, sizeof(uint64_t), flow->block_count + flow->edge_count);
  for (uint32_t i = 0; i < flow->block_count + flow->edge_count; i++) {
    const uint64_t count =
        round_count((double)(i < flow->block_count ? flow->blocks[i].count
                                                   : flow->edges[i - flow->block_count].count));
    g_array_append_val(counts, count);
  }
  g_free(flow->blocks);
  g_free(flow->edges);
  return counts;
}
