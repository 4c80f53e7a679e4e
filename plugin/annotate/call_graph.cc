#include "plugin/annotate/call_graph.h"

#include "plugin/annotate/legality.h"
#include "plugin/annotate/limits.h"
#include "plugin/common/passes.h"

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

  std::vector<scanned_function> run() {
    cgraph_node *node;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node)
      add_function(node);
    for (scanned_function &scanned : functions)
      scan(scanned);
    const auto recursive = find_recursive_functions(rare_calls);
    for (scanned_function &scanned : functions)
      set_growth_limits(scanned.described, scanned.node->decl, recursive.count(scanned.node));
    return std::move(functions);
  }

private:
  const core::function *known_function(uint32_t described) const {
    return described == NO_INDEX ? nullptr : lookup(known, tags.record(described)->name, nullptr);
  }

  /* NULL unless FUNCTION is known to have run. */
  const core::context *sum_of(const core::function *function) const {
    const core::function *flat = function ? lookup(whole, function->name, nullptr) : nullptr;
    return flat ? flat->root : nullptr;
  }

  void add_function(cgraph_node *node) {
    const bool is_version = DECL_FUNCTION_VERSIONED(node->decl);
    uint32_t described = tags.function_of(node->decl);
    if (described == NO_INDEX && is_version)
      described = tags.function_of(DECL_ORIGIN(node->decl));
    const core::function *record = known_function(described);
    if (!record || (!is_version && !node_named.try_emplace(record->name, node).second))
      return;
    const char *name = linkage_name(node->decl);
    const uint64_t id = core::function_id(record);
    functions.push_back({node, {}, {core::frame_inlined_at(record, NO_INDEX, 0)}, {}, {}, {}});
    functions.back().described.id = is_version ? XXH3_64bits_withSeed(name, strlen(name), id) : id;
    functions.back().described.is_version = is_version;
    if (!is_version)
      id_of[node] = id;
    if (!is_version && !DECL_EXTERNAL(node->decl))
      id_named[record->name] = id;
  }

  void scan(scanned_function &scanned) {
    core::graph_node &described = scanned.described;
    const function_scope scope(scanned.node->decl);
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
          add_statement(scanned, gsi_stmt(at), tag);
      }
    cgraph_edge::rebuild_edges();

    described.frames = scanned.frames.data();
    described.frame_count = scanned.frames.size();
    described.sites = scanned.sites.data();
    described.site_count = scanned.sites.size();
    described.branches = scanned.branches.data();
    described.branch_count = scanned.branches.size();
    if (sum_of(scanned.frames[0].function))
      described.stack_size = estimated_stack_frame_size(scanned.node);
    described.is_removable =
        scanned.node->can_remove_if_no_direct_calls_p() || DECL_EXTERNAL(scanned.node->decl);
  }

  uint32_t child_frame(scanned_function &scanned, uint32_t parent, const source_place &call,
                       uint32_t callee) {
    const uint32_t probe = core::shape_call_probe(call.block, call.call);
    const auto added =
        frame_index.insert({{parent, probe, callee}, uint32_t(scanned.frames.size())});
    if (added.second)
      scanned.frames.push_back(core::frame_inlined_at(known_function(callee), parent, probe));
    return added.first->second;
  }

  /* The frame and the place that TAG leads to from FRAME. */
  std::pair<uint32_t, source_place> locate(scanned_function &scanned, uint32_t frame,
                                           uint32_t tag) {
    const origin *from = &tags[tag];
    for (; from->inner != NO_INDEX; from = &tags[from->inner])
      frame = child_frame(scanned, frame, from->place, tags[from->inner].place.function);
    return {frame, from->place};
  }

  void add_statement(scanned_function &scanned, gimple *stmt, uint32_t tag) {
    if (known_function(tags[tag].place.function) != scanned.frames[0].function)
      return;
    const auto [frame, place] = locate(scanned, 0, tag);
    if ((place.call != NO_INDEX) != is_gimple_call(stmt))
      return;

    const auto [added, is_new] =
        scanned.statements.insert({tag, {frame, place, uint32_t(scanned.sites.size()), false, {}}});
    if (!is_new)
      added->second.is_repeated = true;
    else if (auto *call = dyn_cast<gcall *>(stmt))
      add_sites(scanned, call, frame, core::shape_call_probe(place.block, place.call));
    else if (place.block == NO_INDEX)
      add_rewritten_branch(scanned, added->second, tags.rewritten_flows(tag));
    else
      add_branch(scanned, added->second);
  }

  void add_branch(scanned_function &scanned, tagged_statement &at) {
    scanned.branches.push_back({at.frame, at.place.block});
    const core::shape_block &block = tags.record(at.place.function)->shape->blocks[at.place.block];
    at.terms.reserve(block.edge_count);
    for (uint32_t saved = 0; saved < block.edge_count; saved++)
      at.terms.push_back({at.frame, at.place, block.first_edge + saved, saved, 1});
  }

  void add_rewritten_branch(scanned_function &scanned, tagged_statement &at,
                            const std::vector<flow_sum> &flows) {
    for (uint32_t saved = 0; saved < flows.size(); saved++)
      for (const flow_term &term : flows[saved]) {
        const auto [frame, place] = locate(scanned, at.frame, term.tag);
        at.terms.push_back({frame, place, term.edge, saved, term.weight});
      }
    /* The planner takes it for the first branch that it came from. */
    if (!at.terms.empty() && at.terms[0].edge != NO_INDEX)
      scanned.branches.push_back({at.terms[0].frame, at.terms[0].place.block});
  }

  void add_site(scanned_function &scanned, gcall *call, core::call_site site, cgraph_node *callee) {
    site.callee_id = callee ? lookup(id_of, callee->ultimate_alias_target(), 0) : 0;
    if (site.callee_id) {
      site.may_be_dropped = !gimple_has_side_effects(call);
      site.constant_arguments = count_constant_arguments(call);
      site.inline_obstacle = inline_obstacle(scanned.node, call, callee);
      site.may_specialize = may_specialize(scanned.node, call, callee);
    } else if (callee && !callee->definition) {
      /* An asm label can name a function of this unit without GCC's knowing. */
      site.callee_id = lookup(id_named, linkage_name(callee->decl), 0);
      site.inline_obstacle = "the callee is declared under another name";
    }
    scanned.sites.push_back(site);
  }

  void add_sites(scanned_function &scanned, gcall *call, uint32_t frame, uint32_t probe) {
    core::call_site site = {};
    site.frame = frame;
    site.probe = probe;
    constexpr uint64_t rare_divisor = 32;
    const core::context *sum = sum_of(scanned.frames[frame].function);
    if (scanned.frames[frame].function &&
        (!sum || core::context_count(sum, core::probe_location(probe)) <= sum->head / rare_divisor))
      rare_calls.insert(call);
    tree callee = gimple_call_fndecl(call);
    if (!callee)
      add_target_sites(scanned, call, site);
    add_site(scanned, call, site, callee ? cgraph_node::get(callee) : nullptr);
  }

  void add_target_sites(scanned_function &scanned, gcall *call, core::call_site site) {
    const core::context *sum = sum_of(scanned.frames[site.frame].function);
    if (!sum)
      return;
    uint32_t count;
    const core::call_target *targets =
        core::context_targets_at(sum, core::probe_location(site.probe), &count);
    for (uint32_t i = 0; i < count; i++) {
      cgraph_node *node = lookup(node_named, targets[i].callee, nullptr);
      cgraph_node *entry = node ? promotion_target(scanned.node, call, node) : nullptr;
      if (!entry)
        continue;
      site.target = targets[i].callee;
      add_site(scanned, call, site, node);
      if (entry != node) {
        scanned.sites.back().inline_obstacle = "the call goes through a thunk";
        scanned.sites.back().may_specialize = false;
      }
    }
  }

  const statement_tags &tags;
  const function_index known, whole;
  std::vector<scanned_function> functions;
  std::unordered_set<const gimple *> rare_calls;
  std::unordered_map<cgraph_node *, uint64_t> id_of;
  std::unordered_map<std::string_view, uint64_t> id_named;
  std::unordered_map<const char *, cgraph_node *> node_named;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> frame_index;
};

} // namespace

const tagged_statement *scanned_function::find(function *fun, gimple *stmt) const {
  const uint32_t tag = statement_tags::tag_of(fun, stmt);
  const auto found = tag == NO_INDEX ? statements.end() : statements.find(tag);
  return found == statements.end() ? nullptr : &found->second;
}

unit_graph::unit_graph(const statement_tags &tags, const core::profile *rebased,
                       const core::profile *flat)
    : functions(scanner(tags, rebased, flat).run()), by_uid(functions.size()) {
  std::vector<core::graph_node *> nodes;
  for (scanned_function &scanned : functions)
    nodes.push_back(&scanned.described);
  graph = core::call_graph_new(nodes.data(), nodes.size());
  for (const scanned_function &scanned : functions)
    by_uid[scanned.described.uid] = &scanned;
}

} // namespace csspgo
