#include "plugin/probes/unit.h"

#include "plugin/common/passes.h"
#include "plugin/probes/fingerprint.h"

namespace csspgo {
namespace {

/* Whether other units may hold the same definition. */
bool is_shared(symtab_node *node) {
  return DECL_COMDAT(node->decl) || DECL_EXTERNAL(node->decl) || node->get_comdat_group();
}

/* An inline wrapper, as in a fortified header, may have the very name of a function of this unit.
 */
const char *record_name(const core::profile *profile, tree decl) {
  const cgraph_node *node = cgraph_node::get(decl);
  if (node && node->definition && DECL_EXTERNAL(decl))
    for (symtab_node *other = symtab_node::get_for_asmname(DECL_ASSEMBLER_NAME(decl)); other;
         other = other->next_sharing_asm_name)
      if (other->definition && !DECL_EXTERNAL(other->decl))
        return core::profile_intern(profile, (std::string(linkage_name(decl)) + ".inline").c_str());
  return core::profile_intern(profile, linkage_name(decl));
}

core::unit *identify_unit(core::profile *profile) {
  std::vector<const char *> symbols;
  symtab_node *node;
  FOR_EACH_DEFINED_SYMBOL (node)
    if (TREE_PUBLIC(node->decl) && !is_shared(node) && !DECL_WEAK(node->decl) &&
        !(VAR_P(node->decl) && DECL_COMMON(node->decl)))
      symbols.push_back(core::profile_intern(profile, linkage_name(node->decl)));
  const char *name = core::profile_intern(profile, lbasename(main_input_filename));
  return core::profile_unit(profile, name, symbols.data(), symbols.size());
}

void list_blocks_and_calls(function *fun, described_function &described) {
  basic_block entry = ENTRY_BLOCK_PTR_FOR_FN(fun), first = single_succ(entry), bb;
  if (!single_pred_p(first) || first->index == EXIT_BLOCK)
    described.blocks.push_back(entry);
  if (first->index != EXIT_BLOCK)
    described.blocks.push_back(first);
  FOR_EACH_BB_FN (bb, fun)
    if (bb != first)
      described.blocks.push_back(bb);

  for (basic_block block : described.blocks)
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
      if (is_call_site(gsi_stmt(at)))
        described.calls.push_back(as_a<gcall *>(gsi_stmt(at)));
}

bool leads_to_exit(basic_block bb) {
  return single_succ_p(bb) && single_succ(bb)->index == EXIT_BLOCK;
}

/* By the attributes alone, which do not depend on the level of optimisation. */
core::inline_attribute inline_attribute_of(tree decl) {
  if (lookup_attribute("always_inline", DECL_ATTRIBUTES(decl)))
    return core::INLINE_ALWAYS;
  return lookup_attribute("noinline", DECL_ATTRIBUTES(decl)) ? core::INLINE_NEVER
                                                             : core::INLINE_UNSPECIFIED;
}

/* The control flow and the callees; fingerprint_function adds what the statements do. */
core::shape *outline(const described_function &described, const core::profile *profile) {
  const function *fun = DECL_STRUCT_FUNCTION(described.node->decl);
  std::vector<uint32_t> index(last_basic_block_for_fn(fun));
  uint32_t edge_count = 0;
  for (uint32_t i = 0; i < described.blocks.size(); i++) {
    basic_block bb = described.blocks[i];
    index[bb->index] = i;
    edge_count += leads_to_exit(bb) ? 0 : EDGE_COUNT(bb->succs);
  }

  core::shape *shape = core::shape_new(described.blocks.size(), edge_count, described.calls.size());
  core::shape_edge *next_edge = shape->edges;
  for (basic_block bb : described.blocks) {
    core::shape_block &block = shape->blocks[index[bb->index]];
    block.returns = leads_to_exit(bb);
    block.edge_count = block.returns ? 0 : EDGE_COUNT(bb->succs);
    for (uint32_t i = 0; i < block.edge_count; i++, next_edge++) {
      next_edge->target = index[EDGE_SUCC(bb, i)->dest->index];
      next_edge->kind = branch_kind_of(EDGE_SUCC(bb, i));
    }
  }
  for (uint32_t i = 0; i < shape->call_count; i++) {
    shape->blocks[index[gimple_bb(described.calls[i])->index]].call_count++;
    if (tree callee = gimple_call_fndecl(described.calls[i]))
      shape->calls[i].callee = record_name(profile, callee);
  }
  const char *file = DECL_SOURCE_FILE(described.node->decl);
  shape->file = core::profile_intern(profile, file ? lbasename(file) : "");
  shape->inline_attribute = inline_attribute_of(described.node->decl);
  return shape;
}

void describe_function(cgraph_node *node, described_unit &unit) {
  described_function described = {node, nullptr, {}, {}};
  list_blocks_and_calls(DECL_STRUCT_FUNCTION(node->decl), described);
  core::shape *shape = outline(described, unit.profile);
  if (core::shape_finish(shape)) {
    const uint64_t checksum = fingerprint_function(described, shape);
    const char *name = record_name(unit.profile, node->decl);
    core::unit *owner = is_shared(node) ? nullptr : unit.unit;
    described.record = core::profile_function(unit.profile, name, owner, checksum);
  }
  if (!described.record || described.record->shape) {
    core::shape_free(shape);
    return;
  }
  described.record->shape = shape;
  described.record->is_static = !TREE_PUBLIC(node->decl);
  g_hash_table_add(unit.unit->functions, described.record);
  unit.functions.push_back(std::move(described));
}

described_unit describe_unit() {
  constexpr size_t pool_block_size = 1 << 16;
  described_unit unit;
  unit.profile =
      core::profile_new_collected(g_string_chunk_new(pool_block_size), core::SOURCE_COUNTERS);
  unit.unit = identify_unit(unit.profile);
  cgraph_node *node;
  FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
    /* A body written in RTL or mid-pipeline GIMPLE skips the passes that we rely on. */
    const function *fun = DECL_STRUCT_FUNCTION(node->decl);
    if (fun && gimple_in_ssa_p(fun) && !fun->pass_startwith)
      describe_function(node, unit);
  }
  return unit;
}

} // namespace

void on_unit_described(std::function<void(const described_unit &)> use) {
  static std::vector<std::function<void(const described_unit &)>> users;
  users.push_back(std::move(use));
  if (users.size() > 1)
    return;
  /* Every function is in SSA form and nothing has been inlined yet, so probe ids do not depend on
     the level of optimisation or on the decisions that a profile is going to change. */
  add_unit_pass("csspgo_describe", {PASS_POS_INSERT_BEFORE, "opt_local_passes"}, [] {
    if (in_lto_p)
      return;
    const described_unit unit = describe_unit();
    for (const auto &user : users)
      user(unit);
  });
}

} // namespace csspgo
