#include "plugin/annotate/scan.h"

#include "plugin/annotate/legality.h"
#include "plugin/common/passes.h"

namespace csspgo {
namespace {

class scanner {
public:
  scanner(const statement_tags &tags, scanned_function &scanned)
      : tags(tags), scanned(scanned), summary(*scanned.summary) {
    add_frame(scanned.described, NO_INDEX, 0);
  }

  void add_statement(gimple *stmt, uint32_t tag) {
    if (tags[tag].place.function != scanned.described)
      return;
    const auto [frame, place] = locate(0, tag);
    if ((place.call != NO_INDEX) != is_gimple_call(stmt))
      return;

    const auto [added, is_new] = scanned.statements.insert({tag, {NO_INDEX, false, {}}});
    tagged_statement &at = added->second;
    if (!is_new)
      at.is_repeated = true;
    else if (auto *call = dyn_cast<gcall *>(stmt))
      add_call(at, call, frame, core::shape_call_probe(place.block, place.call));
    else if (place.block == NO_INDEX)
      add_rewritten_branch(at, frame, tags.rewritten_flows(tag));
    else
      add_branch(at, frame, place);
  }

private:
  void add_frame(uint32_t function, uint32_t parent, uint32_t probe) {
    const core::inline_frame frame = core::frame_inlined_at(tags.record(function), parent, probe);
    g_array_append_val(summary.frames, frame);
  }

  uint32_t child_frame(uint32_t parent, const source_place &call, uint32_t callee) {
    const uint32_t probe = core::shape_call_probe(call.block, call.call);
    const auto [frame, is_new] = frame_index.insert({{parent, probe, callee}, summary.frames->len});
    if (is_new)
      add_frame(callee, parent, probe);
    return frame->second;
  }

  /* The frame and the place that TAG leads to from FRAME. */
  std::pair<uint32_t, source_place> locate(uint32_t frame, uint32_t tag) {
    const origin *from = &tags[tag];
    for (; from->inner != NO_INDEX; from = &tags[from->inner])
      frame = child_frame(frame, from->place, tags[from->inner].place.function);
    return {frame, from->place};
  }

  void add_call(tagged_statement &at, gcall *call, uint32_t frame, uint32_t probe) {
    const core::summary_call found = {frame, probe, traits_of_call(scanned.node, call)};
    at.call = summary.calls->len;
    g_array_append_val(summary.calls, found);
  }

  /* The planner takes a rewritten branch for the first that it came from. */
  void list_branch(const tagged_statement &at) {
    if (at.terms.empty() || at.terms[0].edge == NO_INDEX)
      return;
    const core::branch_probe branch = {at.terms[0].frame, at.terms[0].place};
    g_array_append_val(summary.branches, branch);
  }

  void add_branch(tagged_statement &at, uint32_t frame, const source_place &place) {
    const core::shape_block &block = tags.record(place.function)->shape->blocks[place.block];
    at.terms.reserve(block.edge_count);
    for (uint32_t saved = 0; saved < block.edge_count; saved++)
      at.terms.push_back({frame, place.block, block.first_edge + saved, saved, 1});
    list_branch(at);
  }

  uint32_t probe_at(const source_place &place) const {
    return place.call == NO_INDEX
               ? core::shape_block_probe(tags.record(place.function)->shape, place.block)
               : core::shape_call_probe(place.block, place.call);
  }

  void add_rewritten_branch(tagged_statement &at, uint32_t own_frame,
                            const std::vector<flow_sum> &flows) {
    for (uint32_t saved = 0; saved < flows.size(); saved++)
      for (const flow_term &term : flows[saved]) {
        const auto [frame, place] = locate(own_frame, term.tag);
        at.terms.push_back({frame, term.edge == NO_INDEX ? probe_at(place) : place.block, term.edge,
                            saved, term.weight});
      }
    list_branch(at);
  }

  const statement_tags &tags;
  scanned_function &scanned;
  core::inline_summary &summary;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> frame_index;
};

uint32_t size_of(gimple *stmt) {
  return estimate_num_insns(stmt, &eni_size_weights);
}

void describe_edges(basic_block bb, core::body_block &block, core::body &body) {
  block.first_edge = body.edges->len;
  block.edge_count = EDGE_COUNT(bb->succs);
  for (edge e : bb->succs) {
    const core::body_edge described = {uint32_t(e->dest->index), branch_kind_of(e),
                                       e->probability.initialized_p()
                                           ? float(e->probability.to_reg_br_prob_base()) /
                                                 REG_BR_PROB_BASE
                                           : -1};
    g_array_append_val(body.edges, described);
  }
}

void describe_call(gcall *call, const scanned_function &scanned, core::body &body) {
  const tagged_statement *found = scanned.find(cfun, call);
  core::body_call described = {};
  described.block = gimple_bb(call)->index;
  described.statement = gimple_uid(call) + 1;
  described.call = found ? found->call : NO_INDEX;
  described.is_repeated = found && found->is_repeated;
  described.is_promoted =
      described.call != NO_INDEX && gimple_call_fndecl(call) &&
      core::summary_call_at(scanned.summary.get(), described.call)->traits.is_indirect;
  g_array_append_val(body.calls, described);
}

void describe_branch(const statement_tags &tags, gimple *branch, const tagged_statement &at,
                     core::body &body) {
  const std::vector<uint32_t> taken =
      tags.saved_edges_of(tags.tag_of(cfun, branch)).successors(cfun, branch);
  if (taken.empty() || at.terms.empty())
    return;
  const core::body_branch described = {uint32_t(gimple_bb(branch)->index),
                                       uint32_t(at.terms.size()), at.is_repeated};
  g_array_append_val(body.branches, described);
  for (core::body_term term : at.terms) {
    term.successor = taken[term.successor];
    g_array_append_val(body.terms, term);
  }
}

} // namespace

const tagged_statement *scanned_function::find(function *fun, gimple *stmt) const {
  const uint32_t tag = statement_tags::tag_of(fun, stmt);
  const auto found = tag == NO_INDEX ? statements.end() : statements.find(tag);
  return found == statements.end() ? nullptr : &found->second;
}

scanned_function scan_function(const statement_tags &tags, cgraph_node *node, uint32_t described,
                               bool may_run) {
  scanned_function scanned = {node, described, 0, owned_summary(core::inline_summary_new()), {}};
  const function_scope scope(node->decl);
  /* Callees may have turned out pure or nothrow since this function was last touched. */
  if (execute_fixup_cfg() & TODO_cleanup_cfg)
    cleanup_tree_cfg();
  if (need_ssa_update_p(cfun))
    update_ssa(TODO_update_ssa);
  cgraph_edge::rebuild_edges();

  scanner finder(tags, scanned);
  visit_statements(cfun, [&](gimple *stmt) {
    scanned.size += size_of(stmt);
    if (const uint32_t tag = tags.tag_of(cfun, stmt); tag != NO_INDEX)
      finder.add_statement(stmt, tag);
  });
  scanned.summary->traits = traits_of(node, may_run);
  return scanned;
}

owned_body describe_body(const statement_tags &tags, const scanned_function &scanned) {
  owned_body body(core::body_new());
  g_array_set_size(body->blocks, last_basic_block_for_fn(cfun));
  for (uint32_t index = 0; index < body->blocks->len; index++) {
    basic_block bb = BASIC_BLOCK_FOR_FN(cfun, index);
    if (!bb)
      continue;
    core::body_block &block = g_array_index(body->blocks, core::body_block, index);
    describe_edges(bb, block, *body);
    for (auto at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at)) {
      gimple *stmt = gsi_stmt(at);
      block.size += size_of(stmt);
      if (auto *call = dyn_cast<gcall *>(stmt)) {
        block.leaks |= gimple_has_side_effects(call);
        describe_call(call, scanned, *body);
      } else if (const tagged_statement *found = scanned.find(cfun, stmt)) {
        describe_branch(tags, stmt, *found, *body);
      }
    }
  }
  return body;
}

} // namespace csspgo
