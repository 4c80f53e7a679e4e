#include "plugin/instrument/markers.h"

namespace csspgo {
namespace {

/* A marker calls the internal function behind std::launder, with more arguments.  To GCC that has
   no size, touches no memory, and must be neither removed nor moved: frame = .LAUNDER (entry,
   function);  .LAUNDER (kind, id, frame);  */
enum argument { KIND, ID, FRAME };

gcall *build_marker(marker_kind kind, uint32_t id, tree frame) {
  tree kind_argument = build_int_cst(unsigned_type_node, static_cast<int>(kind));
  tree id_argument = build_int_cst(unsigned_type_node, id);
  return kind == marker_kind::entry
             ? gimple_build_call_internal(IFN_LAUNDER, 2, kind_argument, id_argument)
             : gimple_build_call_internal(IFN_LAUNDER, 3, kind_argument, id_argument, frame);
}

/* The dispatcher of abnormal edges is never executed, and a marker before __builtin_unreachable
   would keep alive a test that GCC means to drop. */
bool never_runs(const gimple *first) {
  return first && (gimple_call_internal_p(first, IFN_ABNORMAL_DISPATCHER) ||
                   gimple_call_builtin_p(first, BUILT_IN_UNREACHABLE));
}

/* Insert MARKERS before STMT, or as soon after it as GCC allows. */
void insert_at(gimple *stmt, gimple_seq markers) {
  gimple_stmt_iterator at = gsi_for_stmt(stmt);
  if (!is_second_entry(stmt))
    gsi_insert_seq_before(&at, markers, GSI_SAME_STMT);
  else if (!stmt_ends_bb_p(stmt))
    gsi_insert_seq_after(&at, markers, GSI_SAME_STMT);
  else if (edge next = find_fallthru_edge(gimple_bb(stmt)->succs))
    gsi_insert_seq_on_edge(next, markers);
}

void mark_block(basic_block bb, gcall *marker) {
  gimple *first = gsi_stmt(gsi_start_nondebug_after_labels_bb(bb));
  gimple_stmt_iterator start = gsi_after_labels(bb);
  if (!first)
    gsi_insert_before(&start, marker, GSI_SAME_STMT);
  else if (!never_runs(first))
    insert_at(first, marker);
}

void mark_calls_and_edges(const described_function &described, uint32_t block, tree frame) {
  const core::shape *shape = described.record->shape;
  const core::shape_block &described_block = shape->blocks[block];
  for (uint32_t i = 0; i < described_block.call_count; i++) {
    const uint32_t call = described_block.first_call + i;
    insert_at(described.calls[call],
              build_marker(marker_kind::call, core::shape_call_probe(block, call), frame));
  }
  for (uint32_t i = 0; i < described_block.edge_count; i++) {
    edge e = EDGE_SUCC(described.blocks[block], i);
    const uint32_t id = described_block.first_edge + i;
    if (is_splittable(e) && core::shape_edge_is_critical(shape, block, id))
      gsi_insert_on_edge(e, build_marker(marker_kind::edge, id, frame));
  }
}

/* Passes that put a loop in closed form leave copies of the frame behind. */
gimple *entry_marker_of(tree frame) {
  std::vector<tree> pending = {frame};
  std::unordered_set<tree> seen;
  while (!pending.empty()) {
    tree name = pending.back();
    pending.pop_back();
    if (TREE_CODE(name) != SSA_NAME)
      continue;
    gimple *definition = SSA_NAME_DEF_STMT(name);
    if (is_marker(definition))
      return definition;
    if (!seen.insert(name).second)
      continue;
    if (gimple_assign_single_p(definition))
      pending.push_back(gimple_assign_rhs1(definition));
    else if (const gphi *phi = dyn_cast<gphi *>(definition))
      for (unsigned i = 0; i < gimple_phi_num_args(phi); i++)
        pending.push_back(gimple_phi_arg_def(phi, i));
  }
  return nullptr;
}

void remove_marker(gimple_stmt_iterator *at) {
  gimple *stmt = gsi_stmt(*at);
  tree frame = gimple_call_lhs(stmt);
  if (frame) {
    gsi_replace(at, gimple_build_assign(frame, build_zero_cst(TREE_TYPE(frame))), false);
    gsi_next(at);
  } else {
    gsi_remove(at, true);
  }
}

} // namespace

bool is_second_entry(const gimple *stmt) {
  return is_gimple_call(stmt) && ((gimple_call_flags(stmt) & ECF_RETURNS_TWICE) ||
                                  gimple_call_builtin_p(stmt, BUILT_IN_SETJMP_RECEIVER));
}

void insert_markers(const described_function &described, uint32_t index) {
  const core::shape *shape = described.record->shape;
  tree frame = make_ssa_name(unsigned_type_node);
  gcall *entry = build_marker(marker_kind::entry, index, NULL_TREE);
  gimple_call_set_lhs(entry, frame);
  gsi_insert_on_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun)), entry);
  for (uint32_t block = 0; block < shape->block_count; block++) {
    if (block)
      mark_block(described.blocks[block],
                 build_marker(marker_kind::block, core::shape_block_probe(shape, block), frame));
    mark_calls_and_edges(described, block, frame);
  }
  gsi_commit_edge_inserts();
}

bool is_marker(const gimple *stmt) {
  return gimple_call_internal_p(stmt, IFN_LAUNDER) && gimple_call_num_args(stmt) > 1;
}

marker read_marker(gimple *stmt) {
  const auto kind = static_cast<marker_kind>(tree_to_uhwi(gimple_call_arg(stmt, KIND)));
  const uint32_t id = tree_to_uhwi(gimple_call_arg(stmt, ID));
  return {kind, id,
          kind == marker_kind::entry ? stmt : entry_marker_of(gimple_call_arg(stmt, FRAME))};
}

void remove_markers() {
  basic_block bb;
  FOR_EACH_BB_FN (bb, cfun)
    for (gimple_stmt_iterator at = gsi_start_bb(bb); !gsi_end_p(at);)
      if (is_marker(gsi_stmt(at)))
        remove_marker(&at);
      else
        gsi_next(&at);
}

} // namespace csspgo
