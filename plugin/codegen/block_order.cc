/* Orders the blocks again after GCC's own pass, whose copies of small blocks are kept. */
#include "plugin/codegen/techniques.h"

namespace core {
extern "C" {
#include "profile/layout/ext_tsp.h"
}
} // namespace core

namespace csspgo {
namespace {

core::jump_kind kind_of(edge e) {
  if (any_condjump_p(BB_END(e->src)))
    return core::JUMP_CONDITIONAL;
  return e->flags & EDGE_FALLTHRU ? core::JUMP_UNCONDITIONAL : core::JUMP_INDIRECT;
}

std::vector<basic_block> best_order(const std::vector<basic_block> &part) {
  std::unordered_map<basic_block, uint32_t> indices;
  std::vector<core::layout_block> blocks;
  for (basic_block bb : part) {
    indices[bb] = blocks.size();
    blocks.push_back({times_run(bb->count), size_of(bb)});
  }
  std::vector<core::layout_jump> jumps;
  for (basic_block bb : part)
    for (edge e : bb->succs)
      if (indices.count(e->dest) && !(e->flags & EDGE_EH)) {
        /* Where the counts say nothing, GCC's guess stands. */
        const bool falls_through = e->dest == bb->next_bb && kind_of(e) != core::JUMP_INDIRECT;
        jumps.push_back(
            {indices[bb], indices[e->dest], times_run(e->count()) + falls_through, kind_of(e)});
      }

  const core::layout_graph graph = {uint32_t(blocks.size()), uint32_t(jumps.size()), blocks.data(),
                                    jumps.data()};
  std::vector<uint32_t> order(part.size());
  std::iota(order.begin(), order.end(), 0);
  const double score_before = core::ext_tsp_score(&graph, order.data());
  core::ext_tsp_order(&graph, order.data());
  if (core::ext_tsp_score(&graph, order.data()) <= score_before)
    return part;
  std::vector<basic_block> ordered(part.size());
  std::transform(order.begin(), order.end(), ordered.begin(), [&](uint32_t i) { return part[i]; });
  return ordered;
}

unsigned reorder_blocks(function *fun) {
  if (!is_wanted(TECHNIQUE_EXT_TSP) || !flag_reorder_blocks || targetm.cannot_modify_jumps_p() ||
      !has_block(fun, is_hot))
    return 0;
  /* GCC refuses to go back to this mode, lest hot and cold blocks mix.  They are parted below. */
  const bool was_complete = std::exchange(crtl->bb_reorder_complete, false);
  cfg_layout_initialize(CLEANUP_NO_PARTITIONING);

  std::vector<basic_block> first_part, second_part;
  basic_block bb, first = ENTRY_BLOCK_PTR_FOR_FN(fun)->next_bb;
  FOR_EACH_BB_FN (bb, fun)
    (BB_PARTITION(bb) == BB_PARTITION(first) ? first_part : second_part).push_back(bb);
  std::vector<basic_block> order = best_order(first_part);
  order.insert(order.end(), second_part.begin(), second_part.end());
  for (size_t i = 0; i < order.size(); i++)
    order[i]->aux = i + 1 < order.size() ? order[i + 1] : nullptr;

  crtl->bb_reorder_complete = was_complete;
  cfg_layout_finalize();
  FOR_EACH_BB_FN (bb, fun)
    df_recompute_luids(bb);
  return 0;
}

} // namespace

void set_up_block_order() {
  add_function_pass(RTL_PASS, "csspgo_layout", {PASS_POS_INSERT_AFTER, "bbro"}, reorder_blocks);
}

} // namespace csspgo
