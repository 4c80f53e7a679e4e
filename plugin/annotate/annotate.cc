/* Tagged calls and branches have counts.  Flow inference gives the rest of the function theirs. */
#include "plugin/annotate/annotate.h"

namespace core {
extern "C" {
#include "profile/infer/flow.h"
}
} // namespace core

namespace csspgo {
namespace {

/* The current function's blocks and edges, beside the graph that inference works on. */
class function_flow {
public:
  function_flow()
      : blocks(last_basic_block_for_fn(cfun)), first_edge(last_basic_block_for_fn(cfun)) {
    basic_block bb;
    FOR_ALL_BB_FN (bb, cfun) {
      first_edge[bb->index] = edges.size();
      for (edge e : bb->succs)
        edges.push_back(describe(e));
    }
  }

  void measure_block(basic_block bb, double count) {
    core::flow_block &block = blocks[bb->index];
    if (block.certainty == core::COUNT_UNKNOWN)
      block.count = round_count(count);
    block.certainty = core::COUNT_MEASURED;
  }

  void note_leak(basic_block bb) { blocks[bb->index].leaks = true; }

  /* COUNTS is by successor.  Unless they are ABSOLUTE only their ratio holds. */
  void measure_branch(basic_block bb, const std::vector<double> &counts, bool absolute) {
    double total = 0;
    for (const double count : counts)
      total += count;
    for (uint32_t i = 0; i < counts.size(); i++) {
      core::flow_edge &edge = edges[first_edge[bb->index] + i];
      if (total > 0)
        edge.guess = counts[i] / total;
      if (absolute || counts[i] == 0) {
        edge.count = round_count(counts[i]);
        edge.certainty = core::COUNT_MEASURED;
      }
    }
  }

  void infer() {
    static_assert(ENTRY_BLOCK == 0, "inference starts at block 0");
    core::flow_graph graph = {uint32_t(blocks.size()), uint32_t(edges.size()), blocks.data(),
                              edges.data(), true};
    core::flow_infer(&graph);
  }

  gcov_type count(basic_block bb) const { return round_count(blocks[bb->index].count); }
  gcov_type count(basic_block bb, uint32_t successor) const {
    return round_count(edges[first_edge[bb->index] + successor].count);
  }

private:
  static core::flow_edge describe(edge e) {
    core::flow_edge described = {};
    described.source = e->src->index;
    described.target = e->dest->index;
    described.kind = branch_kind_of(e);
    described.guess = e->probability.initialized_p()
                          ? float(e->probability.to_reg_br_prob_base()) / REG_BR_PROB_BASE
                          : -1;
    return described;
  }

  std::vector<core::flow_block> blocks; /* By GCC's index, which may have gaps. */
  std::vector<core::flow_edge> edges;
  std::vector<uint32_t> first_edge;
};

double count_of(const statement_tags &tags, const frame_term &term,
                const core::frame_share &share) {
  const source_place &place = term.place;
  if (term.edge != NO_INDEX)
    return core::share_branch_count(&share, place.block, term.edge);
  return core::share_probe_count(
      &share, place.call == NO_INDEX
                  ? core::shape_block_probe(tags.record(place.function)->shape, place.block)
                  : core::shape_call_probe(place.block, place.call));
}

/* Only exact counts can be subtracted: averages and samples may leave nothing for an edge that ran.
 */
void measure_branch(const statement_tags &tags, gimple *branch, const tagged_statement &at,
                    const core::clone &clone, bool are_counters, function_flow &flow) {
  basic_block bb = gimple_bb(branch);
  const std::vector<uint32_t> taken =
      tags.saved_edges_of(tags.tag_of(cfun, branch)).successors(cfun, branch);
  if (taken.empty())
    return;
  std::vector<double> added(EDGE_COUNT(bb->succs)), left(added.size());
  bool is_exact = are_counters;
  for (const frame_term &term : at.terms) {
    const core::frame_share &share = clone.frames[term.frame];
    if (!core::share_is_known(&share))
      return;
    const double count = term.weight * count_of(tags, term, share);
    added[taken[term.saved]] += MAX(count, 0);
    left[taken[term.saved]] += count;
    is_exact &= share.fill == 0 && (share.scale == 0 || share.scale == 1);
  }
  bool can_subtract = true;
  for (uint32_t i = 0; i < left.size(); i++)
    can_subtract &= left[i] == added[i] || left[i] >= (is_exact ? 0 : 1);
  flow.measure_branch(bb, can_subtract ? left : added, can_subtract && !at.is_repeated);
}

void measure_block(const statement_tags &tags, const scanned_function &scanned,
                   const core::clone &clone, bool are_counters, basic_block bb,
                   function_flow &flow) {
  for (auto at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at)) {
    gimple *stmt = gsi_stmt(at);
    if (is_gimple_call(stmt) && gimple_has_side_effects(stmt))
      flow.note_leak(bb);
    const tagged_statement *found = scanned.find(cfun, stmt);
    if (!found)
      continue;
    const core::frame_share *share = &clone.frames[found->frame];
    if (!is_gimple_call(stmt))
      measure_branch(tags, stmt, *found, clone, are_counters, flow);
    else if (!found->is_repeated && core::share_is_known(share))
      flow.measure_block(bb, core::share_probe_count(share, scanned.sites[found->site].probe));
  }
}

/* For a block that never ran, where GCC has made no guess. */
void spread_evenly(basic_block bb) {
  int normal = 0;
  for (edge e : bb->succs)
    normal += !(e->flags & EDGE_COMPLEX);
  for (edge e : bb->succs)
    e->probability = normal && (e->flags & EDGE_COMPLEX)
                         ? profile_probability::never()
                         : profile_probability::guessed_always().apply_scale(
                               1, normal ? normal : EDGE_COUNT(bb->succs));
}

void keep_guesses(basic_block bb) {
  for (edge e : bb->succs)
    if (!e->probability.initialized_p())
      return spread_evenly(bb);
}

void set_probabilities(basic_block bb, const function_flow &flow) {
  gcov_type total = 0;
  for (uint32_t i = 0; i < EDGE_COUNT(bb->succs); i++)
    total = MIN(total + flow.count(bb, i), profile_count::max_count);
  if (!total)
    return keep_guesses(bb);

  bool untrained = false;
  for (uint32_t i = 0; i < EDGE_COUNT(bb->succs); i++) {
    edge e = EDGE_SUCC(bb, i);
    const gcov_type count = flow.count(bb, i);
    untrained |= !count && !(e->probability == profile_probability::never());
    e->probability = profile_probability::probability_in_gcov_type(count, total);
    /* A rare edge must not round to one that is never taken. */
    if (count && e->probability == profile_probability::never())
      e->probability = e->probability.adjusted();
  }
  if (untrained && flag_profile_partial_training)
    for (edge e : bb->succs)
      e->probability = e->probability.guessed();
}

void record_loop_estimates() {
  for (class loop *loop : *get_loops(cfun)) {
    gcov_type iterations;
    if (loop && loop->num && loop->header && loop->header->count > 0 &&
        counted_iterations(loop, iterations)) {
      loop->any_estimate = false;
      record_niter_bound(loop, gcov_type_to_wide_int(iterations), true, false);
    }
  }
}

void finish_annotation() {
  profile_status_for_fn(cfun) = PROFILE_READ;
  mark_profile_complete();
  update_max_bb_count();
  cgraph_node::get(current_function_decl)->count = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
  compute_function_frequency();
}

} // namespace

gcov_type round_count(double count) {
  /* GCC's passes multiply counts, so leave them room. */
  constexpr double most = profile_count::max_count >> 8;
  return count <= 0 ? 0 : count < 1 ? 1 : gcov_type(MIN(count, most) + 0.5);
}

void annotate_function(const statement_tags &tags, const scanned_function &scanned,
                       const core::clone &clone, core::profile_source source) {
  function_flow flow;
  flow.measure_block(ENTRY_BLOCK_PTR_FOR_FN(cfun), clone.entries);
  basic_block bb;
  FOR_EACH_BB_FN (bb, cfun)
    measure_block(tags, scanned, clone, source == core::SOURCE_COUNTERS, bb, flow);
  flow.infer();

  FOR_ALL_BB_FN (bb, cfun) {
    set_probabilities(bb, flow);
    const gcov_type count = bb->index == ENTRY_BLOCK ? MAX(flow.count(bb), 1) : flow.count(bb);
    /* Only a precise zero is cold, and later passes make those by subtracting precise counts. */
    const bool is_proof =
        !flag_profile_partial_training && (source == core::SOURCE_COUNTERS || !count);
    bb->count = profile_count::from_gcov_type(count, is_proof ? PRECISE : ADJUSTED);
  }
  finish_annotation();
  record_loop_estimates();
}

void annotate_unexecuted_function() {
  basic_block bb;
  FOR_ALL_BB_FN (bb, cfun) {
    keep_guesses(bb);
    /* The guesses still say what is likely should it run after all. */
    if (!bb->count.initialized_p())
      bb->count = profile_count::zero();
    else if (!(bb->count == profile_count::zero()))
      bb->count = bb->count.global0();
  }
  finish_annotation();
}

} // namespace csspgo
