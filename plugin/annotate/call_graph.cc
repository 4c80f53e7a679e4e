#include "plugin/annotate/call_graph.h"

#include "plugin/common/passes.h"
#include "plugin/ipa/legality.h"

namespace csspgo {
namespace {

using function_index = std::unordered_map<const char *, const core::function *>;

function_index index_by_name(const core::profile *profile) {
  function_index index;
  g_autoptr(GPtrArray) functions = core::sorted_functions(profile->functions);
  FOR_EACH_POINTER (const core::function, record, functions)
    index[record->name] = record;
  return index;
}

template <typename Map, typename Value>
typename Map::mapped_type lookup(const Map &map, typename Map::key_type key, Value otherwise) {
  const auto found = map.find(key);
  return found == map.end() ? otherwise : found->second;
}

uint32_t count_constant_arguments(const gcall *call) {
  uint32_t count = 0;
  for (unsigned i = 0; i < gimple_call_num_args(call); i++)
    count += is_gimple_ip_invariant(gimple_call_arg(call, i));
  return count;
}

class scanner {
public:
  scanner(const statement_tags &tags, const core::profile *rebased, const core::profile *flat)
      : tags(tags), known(index_by_name(rebased)), whole(index_by_name(flat)) {}

  unit_bodies run() {
    cgraph_node *node;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node)
      add_body(node);
    for (uint32_t i = 0; i < bodies.scanned.size(); i++)
      scan(bodies.scanned[i], bodies.described[i]);
    return std::move(bodies);
  }

private:
  const core::function *known_function(uint32_t described) const {
    return described == NO_INDEX ? nullptr : lookup(known, tags.record(described)->name, nullptr);
  }

  void add_body(cgraph_node *node) {
    const bool is_version = DECL_FUNCTION_VERSIONED(node->decl);
    uint32_t described = tags.function_of(node->decl);
    if (described == NO_INDEX && is_version)
      described = tags.function_of(DECL_ORIGIN(node->decl));
    const core::function *record = known_function(described);
    if (!record)
      return;
    if (!is_version) {
      body_of_node[node] = bodies.scanned.size();
      body_of_name[record->name] = bodies.scanned.size();
    }
    bodies.scanned.push_back({node, {{record, NO_INDEX, 0}}, {}, {}, {}});
    bodies.described.push_back({});
    bodies.described.back().is_version = is_version;
  }

  void scan(scanned_body &body, core::body &described) {
    const function_scope scope(body.node->decl);
    /* Callees may have turned out pure or nothrow since this function was last touched. */
    if (execute_fixup_cfg() & TODO_cleanup_cfg)
      cleanup_tree_cfg();
    if (need_ssa_update_p(cfun))
      update_ssa(TODO_update_ssa);

    frame_index.clear();
    basic_block bb;
    FOR_EACH_BB_FN (bb, cfun)
      for (auto at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at)) {
        described.size += estimate_num_insns(gsi_stmt(at), &eni_size_weights);
        if (const uint32_t tag = tags.tag_of(cfun, gsi_stmt(at)); tag != NO_INDEX)
          add_anchor(body, gsi_stmt(at), tag);
      }
    cgraph_edge::rebuild_edges();

    described.frames = body.frames.data();
    described.frame_count = body.frames.size();
    described.sites = body.sites.data();
    described.site_count = body.sites.size();
    described.branches = body.branches.data();
    described.branch_count = body.branches.size();
    if (lookup(whole, body.frames[0].function->name, nullptr)->root)
      described.stack_size = estimated_stack_frame_size(body.node);
    described.is_removable =
        body.node->can_remove_if_no_direct_calls_p() || DECL_EXTERNAL(body.node->decl);
  }

  uint32_t child_frame(scanned_body &body, uint32_t parent, const source_place &call,
                       uint32_t callee) {
    const uint32_t probe = core::shape_call_probe(call.block, call.call);
    const auto added = frame_index.insert({{parent, probe, callee}, uint32_t(body.frames.size())});
    if (added.second)
      body.frames.push_back({known_function(callee), parent, probe});
    return added.first->second;
  }

  /* The frame and the place that TAG leads to from FRAME. */
  std::pair<uint32_t, source_place> locate(scanned_body &body, uint32_t frame, uint32_t tag) {
    const origin *from = &tags[tag];
    for (; from->inner != NO_INDEX; from = &tags[from->inner])
      frame = child_frame(body, frame, from->place, tags[from->inner].place.function);
    return {frame, from->place};
  }

  void add_anchor(scanned_body &body, gimple *stmt, uint32_t tag) {
    if (known_function(tags[tag].place.function) != body.frames[0].function)
      return;
    const auto [frame, place] = locate(body, 0, tag);
    if ((place.call != NO_INDEX) != is_gimple_call(stmt))
      return;

    const auto [added, is_new] =
        body.anchors.insert({tag, {frame, place, uint32_t(body.sites.size()), false, {}}});
    if (!is_new)
      added->second.is_repeated = true;
    else if (auto *call = dyn_cast<gcall *>(stmt))
      add_sites(body, call, frame, core::shape_call_probe(place.block, place.call));
    else if (place.block == NO_INDEX)
      add_rewritten_branch(body, added->second, tags.rewritten_flows(tag));
    else
      add_branch(body, added->second);
  }

  void add_branch(scanned_body &body, anchor &at) {
    body.branches.push_back({at.frame, at.place.block});
    const core::shape_block &block = tags.record(at.place.function)->shape->blocks[at.place.block];
    at.terms.reserve(block.edge_count);
    for (uint32_t way = 0; way < block.edge_count; way++)
      at.terms.push_back({at.frame, at.place, block.first_edge + way, way, 1});
  }

  void add_rewritten_branch(scanned_body &body, anchor &at, const std::vector<flow_sum> &flows) {
    for (uint32_t way = 0; way < flows.size(); way++)
      for (const flow_term &term : flows[way]) {
        const auto [frame, place] = locate(body, at.frame, term.tag);
        at.terms.push_back({frame, place, term.edge, way, term.weight});
      }
    /* The planner takes it for the first branch that it came from. */
    if (!at.terms.empty() && at.terms[0].edge != NO_INDEX)
      body.branches.push_back({at.terms[0].frame, at.terms[0].place.block});
  }

  void add_site(scanned_body &body, gcall *call, core::body_site site, cgraph_node *callee) {
    site.callee =
        callee ? lookup(body_of_node, callee->ultimate_alias_target(), NO_INDEX) : NO_INDEX;
    if (site.callee != NO_INDEX) {
      site.may_be_dropped = !gimple_has_side_effects(call);
      site.constant_arguments = count_constant_arguments(call);
      site.inline_obstacle = inline_obstacle(body.node, call, callee);
      site.may_specialize = may_specialize(body.node, call, callee);
    }
    body.sites.push_back(site);
  }

  void add_sites(scanned_body &body, gcall *call, uint32_t frame, uint32_t probe) {
    core::body_site site = {};
    site.frame = frame;
    site.probe = probe;
    tree callee = gimple_call_fndecl(call);
    if (!callee)
      add_target_sites(body, call, site);
    add_site(body, call, site, callee ? cgraph_node::get(callee) : nullptr);
  }

  void add_target_sites(scanned_body &body, gcall *call, core::body_site site) {
    const core::function *caller = body.frames[site.frame].function;
    const core::function *sum = caller ? lookup(whole, caller->name, nullptr) : nullptr;
    if (!sum || !sum->root)
      return;
    uint32_t count;
    const core::call_target *targets =
        core::context_targets_at(sum->root, core::probe_location(site.probe), &count);
    for (uint32_t i = 0; i < count; i++) {
      const uint32_t index = lookup(body_of_name, targets[i].callee, NO_INDEX);
      cgraph_node *node = index == NO_INDEX ? nullptr : bodies.scanned[index].node;
      cgraph_node *entry = node ? promotion_target(body.node, call, node) : nullptr;
      if (!entry)
        continue;
      site.target = targets[i].callee;
      add_site(body, call, site, node);
      if (entry != node) {
        body.sites.back().inline_obstacle = "the call goes through a thunk";
        body.sites.back().may_specialize = false;
      }
    }
  }

  const statement_tags &tags;
  const function_index known, whole;
  unit_bodies bodies;
  std::unordered_map<cgraph_node *, uint32_t> body_of_node;
  std::unordered_map<const char *, uint32_t> body_of_name;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> frame_index;
};

} // namespace

const anchor *scanned_body::find(function *fun, gimple *stmt) const {
  const uint32_t tag = statement_tags::tag_of(fun, stmt);
  const auto found = tag == NO_INDEX ? anchors.end() : anchors.find(tag);
  return found == anchors.end() ? nullptr : &found->second;
}

unit_bodies scan_bodies(const statement_tags &tags, const core::profile *rebased,
                        const core::profile *flat) {
  return scanner(tags, rebased, flat).run();
}

} // namespace csspgo
