#include "plugin/instrument/loops.h"

#include "plugin/instrument/access.h"
#include "plugin/instrument/markers.h"

namespace csspgo {
namespace {

/* More would be spilled, and each costs a load at the entry and an addition at every exit. */
constexpr size_t max_counters_per_loop = 4, max_exits = 8;
/* The most iterations that a killed thread can lose: some milliseconds' worth. */
constexpr unsigned max_unrecorded_iterations = 1 << 22;

template <typename Test> bool all_statements(const class loop *loop, Test test) {
  const std::unique_ptr<basic_block[], void (*)(void *)> body(get_loop_body(loop), free);
  for (unsigned i = 0; i < loop->num_nodes; i++)
    for (gimple_stmt_iterator at = gsi_start_bb(body[i]); !gsi_end_p(at); gsi_next(&at))
      if (!test(gsi_stmt(at)))
        return false;
  return true;
}

/* Whether STMT is quick, and can neither run counted code nor leave the function. */
bool is_plain(gimple *stmt) {
  return always_returns(stmt, {}) &&
         (!is_gimple_call(stmt) || gimple_call_internal_p(stmt) ||
          (gimple_call_builtin_p(stmt) && (gimple_call_flags(stmt) & (ECF_CONST | ECF_PURE))));
}

class loop *loop_of(const code_place &place) {
  if (place.before)
    return gimple_bb(place.before)->loop_father;
  return place.on ? find_common_loop(place.on->src->loop_father, place.on->dest->loop_father)
                  : place.in->loop_father;
}

std::vector<edge> exits_of(const class loop *loop) {
  const auto_vec<edge> exits = get_loop_exit_edges(loop);
  return {exits.begin(), exits.end()};
}

std::vector<edge> entries_of(const class loop *loop) {
  std::vector<edge> entries;
  for (edge e : loop->header->preds)
    if (!flow_bb_inside_loop_p(loop, e->src))
      entries.push_back(e);
  return entries;
}

bool has_plain_borders(const class loop *loop) {
  const std::vector<edge> entries = entries_of(loop), exits = exits_of(loop);
  return exits.size() <= max_exits && std::all_of(entries.begin(), entries.end(), is_splittable) &&
         std::all_of(exits.begin(), exits.end(), is_splittable);
}

promoted_counter promote(uint32_t arc, class loop *inner, const class loop *outer) {
  promoted_counter counter = {arc, entries_of(outer), exits_of(outer), {}};
  for (; inner != outer; inner = loop_outer(inner))
    for (edge e : exits_of(inner))
      if (is_splittable(e) && flow_bb_inside_loop_p(loop_outer(inner), e->dest))
        counter.inner_exits.push_back(e);
  return counter;
}

/* Whether OPERAND is no memory, or memory that the loop of STMT steps through evenly. */
bool is_affine(tree operand, const gimple *stmt) {
  innermost_loop_behavior behavior;
  return !REFERENCE_CLASS_P(operand) ||
         dr_analyze_innermost(&behavior, operand, gimple_bb(stmt)->loop_father, stmt);
}

/* This also leaves out the statements that are likely to crash. */
bool could_vectorize(gimple *stmt) {
  if (is_progress_store(stmt))
    return true;
  if (gimple_code(stmt) == GIMPLE_ASM || gimple_has_side_effects(stmt))
    return false;
  if (!is_gimple_assign(stmt))
    return !gimple_vuse(stmt);
  if (gimple_vuse(stmt))
    return is_affine(gimple_assign_lhs(stmt), stmt) && is_affine(gimple_assign_rhs1(stmt), stmt);
  return FLOAT_TYPE_P(TREE_TYPE(gimple_assign_lhs(stmt))) || !gimple_could_trap_p(stmt);
}

/* The number of times that LOOP repeats, if it is one to take the stores from; else NULL_TREE. */
tree repeats_of_candidate(class loop *loop) {
  tree_niter_desc counted;
  if (loop->inner || !single_exit(loop) ||
      all_statements(loop, [](gimple *stmt) { return !is_progress_store(stmt); }) ||
      !all_statements(loop, could_vectorize) ||
      !number_of_iterations_exit(loop, single_exit(loop), &counted, false) ||
      TYPE_PRECISION(TREE_TYPE(counted.niter)) > 64)
    return NULL_TREE;
  return counted.niter;
}

void remove_progress_stores(const class loop *loop) {
  std::vector<gimple *> stores;
  all_statements(loop, [&](gimple *stmt) {
    if (is_progress_store(stmt))
      stores.push_back(stmt);
    return true;
  });
  for (gimple *store : stores) {
    gimple_stmt_iterator at = gsi_for_stmt(store);
    gsi_remove(&at, true);
  }
}

/* Leave LOOP to the runs of few REPEATS, and give the others a copy. */
bool version_for_short_runs(class loop *loop, tree repeats) {
  if (!can_duplicate_loop_p(loop))
    return false;
  gimple_seq seq = nullptr;
  repeats = rewrite_to_non_trapping_overflow(fold_convert(uint64_type_node, unshare_expr(repeats)));
  repeats = force_gimple_operand(repeats, &seq, true, NULL_TREE);
  gsi_insert_seq_on_edge_immediate(loop_preheader_edge(loop), seq);
  tree is_short = build2(LE_EXPR, boolean_type_node, repeats,
                         build_int_cstu(uint64_type_node, max_unrecorded_iterations));
  const profile_probability mostly = profile_probability::likely();
  initialize_original_copy_tables();
  const bool is_versioned =
      loop_version(loop, is_short, nullptr, mostly, mostly.invert(), mostly, mostly.invert(), true);
  free_original_copy_tables();
  update_ssa(TODO_update_ssa);
  scev_reset();
  return is_versioned;
}

} // namespace

std::vector<promoted_counter> choose_promoted_counters(const flow_graph &graph,
                                                       uint32_t counter_count) {
  std::vector<promoted_counter> promoted;
  if (!has_counter_instructions || !optimize || cfun->calls_setjmp)
    return promoted;
  loop_optimizer_init(AVOID_CFG_MODIFICATIONS);
  std::vector<std::vector<uint32_t>> arcs_within(number_of_loops(cfun));
  for (uint32_t arc = 0; arc < graph.arcs.size(); arc++)
    if (graph.arcs[arc].value < counter_count)
      for (class loop *loop = loop_of(graph.places[arc]);
           loop_outer(loop) && arcs_within[loop->num].size() <= max_counters_per_loop;
           loop = loop_outer(loop))
        arcs_within[loop->num].push_back(arc);

  for (std::vector<class loop *> pending = {current_loops->tree_root}; !pending.empty();) {
    class loop *loop = pending.back();
    pending.pop_back();
    const std::vector<uint32_t> &arcs = arcs_within[loop->num];
    if (loop_outer(loop) && arcs.size() <= max_counters_per_loop &&
        promoted.size() + arcs.size() <= core::RAW_MAX_PROMOTED && all_statements(loop, is_plain) &&
        has_plain_borders(loop))
      for (uint32_t arc : arcs)
        promoted.push_back(promote(arc, loop_of(graph.places[arc]), loop));
    else
      for (class loop *inner = loop->inner; inner; inner = inner->next)
        pending.push_back(inner);
  }
  loop_optimizer_finalize();
  return promoted;
}

unsigned drop_progress_stores(function *fun) {
  if (!scev_initialized_p())
    return 0;
  /* The copies that are made on the way keep their stores. */
  for (unsigned i = 1, count = number_of_loops(fun); i < count; i++) {
    class loop *loop = get_loop(fun, i);
    tree repeats = loop ? repeats_of_candidate(loop) : NULL_TREE;
    if (!repeats)
      continue;
    if (TREE_CODE(repeats) == INTEGER_CST
            ? compare_tree_int(repeats, max_unrecorded_iterations) <= 0
            : version_for_short_runs(loop, repeats))
      remove_progress_stores(loop);
  }
  return 0;
}

} // namespace csspgo
