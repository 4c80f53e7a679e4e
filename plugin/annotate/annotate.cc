#include "plugin/annotate/annotate.h"

namespace csspgo {
namespace {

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

/* COUNTS is by successor. */
void set_probabilities(basic_block bb, const uint64_t *counts) {
  gcov_type total = 0;
  for (uint32_t i = 0; i < EDGE_COUNT(bb->succs); i++)
    total = MIN(total + counts[i], profile_count::max_count);
  if (!total)
    return keep_guesses(bb);

  bool untrained = false;
  for (uint32_t i = 0; i < EDGE_COUNT(bb->succs); i++) {
    edge e = EDGE_SUCC(bb, i);
    const gcov_type count = counts[i];
    untrained |= !count && !(e->probability == profile_probability::never());
    e->probability = probability_of(count, total);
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

void mark_profile_read() {
  profile_status_for_fn(cfun) = PROFILE_READ;
  mark_profile_complete();
  update_max_bb_count();
}

} // namespace

profile_probability probability_of(gcov_type count, gcov_type total) {
  const auto share = profile_probability::probability_in_gcov_type(count, total);
  /* A rare edge must not round to one that is never taken. */
  return count && share == profile_probability::never() ? share.adjusted() : share;
}

body_counts infer_counts(const core::body &body, const core::inline_summary &summary,
                         const core::clone &clone, double entries, core::profile_source source) {
  static_assert(ENTRY_BLOCK == 0, "inference starts at block 0");
  g_autoptr(GArray) counts = core::body_counts(&body, &summary, clone.frames, entries, source);
  const uint64_t *first = &g_array_index(counts, uint64_t, 0);
  return {first, first + counts->len};
}

profile_count gcc_count(uint64_t count, tree decl, core::profile_source source) {
  /* Only a precise zero is cold, and later passes make those by subtracting precise counts. */
  const bool is_proof = !opt_for_fn(decl, flag_profile_partial_training) &&
                        (source == core::SOURCE_COUNTERS || !count);
  return profile_count::from_gcov_type(count, is_proof ? PRECISE : ADJUSTED);
}

bool counts_fit_body(const body_counts &counts) {
  return counts.size() == size_t(last_basic_block_for_fn(cfun)) + n_edges_for_fn(cfun);
}

void annotate_body(const body_counts &counts, core::profile_source source) {
  const uint32_t block_count = last_basic_block_for_fn(cfun);
  const uint64_t *edge_counts = counts.data() + block_count;
  for (uint32_t index = 0; index < block_count; index++)
    if (basic_block bb = BASIC_BLOCK_FOR_FN(cfun, index)) {
      set_probabilities(bb, edge_counts);
      edge_counts += EDGE_COUNT(bb->succs);
      bb->count = gcc_count(counts[index], cfun->decl, source);
    }
  mark_profile_read();
  record_loop_estimates();
}

void annotate_node() {
  cgraph_node::get(current_function_decl)->count = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
  compute_function_frequency();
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
  mark_profile_read();
  annotate_node();
}

} // namespace csspgo
