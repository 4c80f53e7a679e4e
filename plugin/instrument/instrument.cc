#include "plugin/instrument/instrument.h"

#include "plugin/common/passes.h"
#include "plugin/instrument/emit.h"
#include "plugin/instrument/markers.h"
#include "plugin/instrument/tail_calls.h"

namespace csspgo {
namespace {

/* GCC's own limit is 6 at -O2. */
constexpr int early_inlining_insns = 30;

/* What the first pass leaves for the second. */
struct marked_unit {
  core::profile *description = nullptr;  /* Functions that it lacks are unknown, not cold. */
  std::vector<core::function *> records; /* By the index in an entry marker. */
  std::unordered_set<unsigned> spared;   /* The DECL_UID of each function to leave alone. */
};

bool forbids_counters(tree decl) {
  for (const char *name : {"no_profile_instrument_function", "naked", "interrupt",
                           "no_caller_saved_registers", "omp declare target"})
    if (lookup_attribute(name, DECL_ATTRIBUTES(decl)))
      return true;
  return false;
}

/* An IFUNC resolver runs before thread-local storage is set up, and so does all that it calls. */
void spare_resolvers(std::unordered_set<unsigned> &spared) {
  std::vector<cgraph_node *> pending;
  cgraph_node *node;
  FOR_EACH_DEFINED_FUNCTION (node)
    if (node->ifunc_resolver && node->alias && node->analyzed)
      pending.push_back(node->get_alias_target());
  while (!pending.empty()) {
    node = pending.back()->ultimate_alias_target();
    pending.pop_back();
    if (spared.insert(DECL_UID(node->decl)).second)
      for (cgraph_edge *call = node->callees; call; call = call->next_callee)
        pending.push_back(call->callee);
  }
}

void repair_function() {
  free_dominance_info(CDI_DOMINATORS);
  free_dominance_info(CDI_POST_DOMINATORS);
  if (current_loops)
    loops_state_set(LOOPS_NEED_FIXUP);
  mark_virtual_operands_for_renaming(cfun);
  cleanup_tree_cfg(TODO_update_ssa);
  free_dominance_info(CDI_DOMINATORS);
  cgraph_edge::rebuild_edges();
}

/* Calls of a function that counts may no longer be merged or dropped. */
void give_side_effects(const std::vector<cgraph_node *> &nodes) {
  bool changed = false;
  for (cgraph_node *node : nodes) {
    changed |= node->set_const_flag(false, false);
    changed |= node->set_pure_flag(false, false);
  }
  cgraph_node *caller;
  FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (caller) {
    if (!changed || !gimple_in_ssa_p(DECL_STRUCT_FUNCTION(caller->decl)))
      continue;
    const function_scope scope(caller->decl);
    for (cgraph_edge *call = caller->callees; call; call = call->next_callee) {
      /* C keeps `const` in the type of the call too. */
      tree type = gimple_call_fntype(call->call_stmt);
      if (call->callee->definition && !TREE_READONLY(call->callee->decl) && TYPE_READONLY(type))
        gimple_call_set_fntype(call->call_stmt,
                               build_qualified_type(type, TYPE_QUALS(type) & ~TYPE_QUAL_CONST));
      update_stmt(call->call_stmt);
    }
    repair_function();
  }
}

void mark_unit(const described_unit &unit, marked_unit &marked) {
  spare_resolvers(marked.spared);
  marked.description = core::profile_new_like(unit.profile);
  core::unit *owner = core::profile_import_unit(marked.description, unit.unit);
  std::vector<cgraph_node *> nodes;
  for (const described_function &described : unit.functions) {
    tree decl = described.node->decl;
    if (forbids_counters(decl))
      marked.spared.insert(DECL_UID(decl));
    if (marked.spared.count(DECL_UID(decl)))
      continue;
    const function_scope scope(decl);
    insert_markers(described, marked.records.size());
    free_dominance_info(CDI_DOMINATORS);
    marked.records.push_back(core::profile_import_function(marked.description, described.record));
    g_hash_table_add(owner->functions, marked.records.back());
    nodes.push_back(described.node);
  }
  give_side_effects(nodes);
}

bool fits_runtime(const placed_function &placed) {
  if (placed.counters.size() <= core::RAW_MAX_COUNTERS &&
      placed.slots.size() <= core::RAW_MAX_SLOTS)
    return true;
  error_at(DECL_SOURCE_LOCATION(placed.node->decl),
           "%qD is too large to instrument; give it the %qs attribute", placed.node->decl,
           "no_profile_instrument_function");
  return false;
}

cgraph_node *function_named(const char *name) {
  return cgraph_node::get_for_asmname(get_identifier(name));
}

bool limits_file_size(const cgraph_node *setter) {
  for (const cgraph_edge *call = setter ? setter->callers : nullptr; call;
       call = call->next_caller) {
    tree resource = call->call_stmt && gimple_call_num_args(call->call_stmt)
                        ? gimple_call_arg(call->call_stmt, 0)
                        : NULL_TREE;
    if (tree_fits_shwi_p(resource) && tree_to_shwi(resource) == RLIMIT_FSIZE)
      return true;
  }
  return false;
}

unsigned unit_flags() {
  unsigned flags = function_named("csspgo_reset") ? core::RAW_CALLS_RESET : 0;
  for (const char *name : {"chroot", "setuid", "seteuid", "setreuid", "setresuid"})
    flags |= function_named(name) ? core::RAW_GIVES_UP_FILES : 0;
  for (const char *name : {"setrlimit", "setrlimit64"})
    flags |= limits_file_size(function_named(name)) ? core::RAW_GIVES_UP_FILES : 0;
  return flags;
}

void count_unit(const marked_unit &marked) {
  std::vector<const core::counter_map *> maps;
  const returning_functions returning = find_returning_functions();
  std::vector<placed_function> functions;
  cgraph_node *node;
  FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
    if (!gimple_in_ssa_p(DECL_STRUCT_FUNCTION(node->decl)))
      continue;
    const function_scope scope(node->decl);
    if (free_tail_calls())
      repair_function();
    placed_function placed = {};
    if (!marked.spared.count(DECL_UID(node->decl)))
      placed = place_function(node, marked.records, returning, marked.description);
    if (placed.map && fits_runtime(placed)) {
      maps.push_back(placed.map);
      functions.push_back(std::move(placed));
    } else {
      remove_markers();
    }
  }

  g_autoptr(GBytes) encoded = core::raw_unit_encode(marked.description, maps.data(), maps.size());
  const counter_emitter emitter(encoded);
  for (uint32_t i = 0; i < functions.size(); i++) {
    const function_scope scope(functions[i].node->decl);
    free_dominance_info(CDI_DOMINATORS);
    emitter.instrument(functions[i], i);
    remove_markers();
    repair_function();
    core::counter_map_free(functions[i].map);
  }
  emitter.register_unit(unit_flags());
  core::profile_free(marked.description);
}

bool needs_inlining(const cgraph_node *node) {
  for (const cgraph_edge *call = node->callees; call; call = call->next_callee)
    if (DECL_DISREGARD_INLINE_LIMITS(call->callee->decl))
      return true;
  return false;
}

bool disturbs_markers(const char *pass, const marked_unit &marked) {
  /* What is inlined into a function that must not count would lose its counts. */
  if (strcmp(pass, "einline") == 0)
    return marked.spared.count(DECL_UID(cfun->decl)) &&
           !needs_inlining(cgraph_node::get(cfun->decl));
  /* This one takes a function of markers for const, so that calls of it would be dropped. */
  if (strcmp(pass, "modref") == 0)
    return true;
  /* These would part a call's marker from its callee's, or a frame from its entry marker.  Later
     passes thread jumps and remove tail recursion all the same. */
  return strcmp(pass, "ethread") == 0 || strcmp(pass, "tailr") == 0 || strcmp(pass, "fnsplit") == 0;
}

} // namespace

void set_up_instrumentation() {
  static marked_unit marked;
  /* A function that is inlined early needs no node, and shares its caller's counters. */
  if (!global_options_set.x_param_early_inlining_insns)
    param_early_inlining_insns = early_inlining_insns;
  on_unit_described([](const described_unit &unit) {
    if (POINTER_SIZE == 64)
      mark_unit(unit, marked);
    else
      error("%<-fplugin-arg-csspgo-instrument%> needs a 64-bit target");
  });
  /* Early inlining is over, and GCC's own counters go in here.  It runs at -O0 too. */
  add_unit_pass("csspgo_instrument", {PASS_POS_INSERT_AFTER, "profile"}, [] {
    if (!marked.records.empty())
      count_unit(marked);
    marked = {};
  });
  add_function_pass(GIMPLE_PASS, "csspgo_progress", {PASS_POS_INSERT_AFTER, "loopinit"},
                    drop_progress_stores);
  on_event(PLUGIN_OVERRIDE_GATE, [](void *gate) {
    if (!marked.records.empty() && current_pass && disturbs_markers(current_pass->name, marked))
      *static_cast<bool *>(gate) = false;
  });
}

} // namespace csspgo
