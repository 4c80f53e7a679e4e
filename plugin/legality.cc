#include "plugin/legality.h"

namespace csspgo {
namespace {

bool has_attribute(tree decl, const char *name) {
  return lookup_attribute(name, DECL_ATTRIBUTES(decl)) != NULL_TREE;
}

bool optimizes_for_speed(tree decl) {
  return opt_for_fn(decl, optimize) >= 2 && !opt_for_fn(decl, optimize_size) &&
         !opt_for_fn(decl, optimize_debug);
}

bool signature_fits(const gcall *call, tree callee) {
  unsigned index = 0;
  for (tree param = DECL_ARGUMENTS(callee); param; param = DECL_CHAIN(param), index++) {
    if (index == gimple_call_num_args(call))
      return false;
    tree given = TREE_TYPE(gimple_call_arg(call, index));
    if (!useless_type_conversion_p(TREE_TYPE(param), given) &&
        !useless_type_conversion_p(DECL_ARG_TYPE(param), given))
      return false;
  }
  tree type = TREE_TYPE(callee), called_as = gimple_call_fntype(call);
  return index == gimple_call_num_args(call) && !stdarg_p(type) &&
         useless_type_conversion_p(TREE_TYPE(called_as), TREE_TYPE(type)) &&
         targetm.comp_type_attributes(called_as, type) != 0;
}

cgraph_edge *calls_of(built_in_function builtin) {
  tree decl = builtin_decl_explicit(builtin);
  const cgraph_node *node = decl ? cgraph_node::get(decl) : nullptr;
  return node ? node->callers : nullptr;
}

bool is_among_callers(const cgraph_node *node, const cgraph_edge *calls) {
  while (calls && calls->caller != node)
    calls = calls->next_caller;
  return calls != nullptr;
}

/* Whether NODE asks where it was called from, itself or through a callee. */
bool looks_at_its_caller(const cgraph_node *node) {
  for (const built_in_function builtin : {BUILT_IN_RETURN_ADDRESS, BUILT_IN_FRAME_ADDRESS})
    for (const cgraph_edge *use = calls_of(builtin); use; use = use->next_caller)
      if (use->caller == node || (use->call_stmt && gimple_call_num_args(use->call_stmt) &&
                                  !integer_zerop(gimple_call_arg(use->call_stmt, 0)) &&
                                  is_among_callers(node, use->caller->callers)))
        return true;
  return false;
}

const char *copy_obstacle(cgraph_node *caller, const gcall *call, cgraph_node *callee) {
  availability reach;
  cgraph_node *body = callee->ultimate_alias_target(&reach, caller);
  tree decl = body->decl;
  if (!optimizes_for_speed(caller->decl) || !optimizes_for_speed(decl))
    return "the code is not optimised for speed";
  if (has_attribute(decl, "noipa"))
    return "the callee is noipa";
  if (reach <= AVAIL_INTERPOSABLE)
    return "the callee can be interposed";
  if (looks_at_its_caller(body))
    return "the callee looks at its return address";
  if (flag_live_patching)
    return "the code is built for live patching";
  if (!tree_versionable_function_p(decl) || body->calls_comdat_local || fndecl_built_in_p(decl) ||
      DECL_IS_OPERATOR_NEW_P(decl) || DECL_IS_OPERATOR_DELETE_P(decl) ||
      has_attribute(decl, "omp declare simd") || body->offloadable || flag_tm)
    return "the callee cannot be copied";
  if (!signature_fits(call, decl))
    return "the call does not fit the callee's type";
  return nullptr;
}

bool can_be_called_indirectly(cgraph_node *node) {
  return node->address_taken || node->externally_visible || DECL_VIRTUAL_P(node->decl) ||
         node->has_aliases_p();
}

bool is_possible_virtual_target(gcall *call, cgraph_node *node) {
  return possible_polymorphic_call_target_p(gimple_call_fn(call), call, node);
}

/* A thunk has no counters, so the profile names the function behind it. */
cgraph_node *thunk_for(gcall *call, cgraph_node *target) {
  for (cgraph_edge *from = target->callers; from; from = from->next_caller)
    if (from->caller->thunk && is_possible_virtual_target(call, from->caller))
      return from->caller;
  ipa_ref *alias;
  FOR_EACH_ALIAS (target, alias)
    if (cgraph_node *thunk = thunk_for(call, dyn_cast<cgraph_node *>(alias->referring)))
      return thunk;
  return nullptr;
}

} // namespace

const char *inline_obstacle(cgraph_node *caller, const gcall *call, cgraph_node *callee) {
  tree from = caller->decl, decl = callee->ultimate_alias_target()->decl;
  if (opt_for_fn(from, flag_no_inline) || !opt_for_fn(from, flag_inline_small_functions) ||
      (!opt_for_fn(from, flag_inline_functions) && !DECL_DECLARED_INLINE_P(decl)))
    return "inlining is turned off";
  if (has_attribute(decl, "noinline"))
    return "the callee is noinline";
  if (const char *obstacle = copy_obstacle(caller, call, callee))
    return obstacle;
  if (!tree_inlinable_function_p(decl) || has_attribute(decl, "always_inline"))
    return "GCC cannot inline the callee";
  if (opts_for_fn(from) != opts_for_fn(decl) || !targetm.target_option.can_inline_p(from, decl))
    return "the two are compiled with different options";
  return nullptr;
}

bool may_specialize(cgraph_node *caller, const gcall *call, cgraph_node *callee) {
  tree decl = callee->ultimate_alias_target()->decl;
  /* People write noinline to keep one function under one name, for a debugger or a tracer. */
  return opt_for_fn(decl, flag_ipa_cp_clone) && !opt_for_fn(caller->decl, flag_no_inline) &&
         !has_attribute(decl, "noinline") && !has_attribute(decl, "always_inline") &&
         !copy_obstacle(caller, call, callee);
}

bool notices_direct_calls(const cgraph_node *target) {
  return looks_at_its_caller(target) || is_among_callers(target, calls_of(BUILT_IN_CONSTANT_P));
}

cgraph_node *promotion_target(cgraph_node *caller, gcall *call, cgraph_node *target) {
  constexpr int unusual = ECF_NORETURN | ECF_RETURNS_TWICE;
  if (!optimizes_for_speed(caller->decl) ||
      !opt_for_fn(caller->decl, flag_value_profile_transformations) || !gimple_vdef(call) ||
      gimple_call_chain(call) || gimple_call_must_tail_p(call) ||
      stmt_can_make_abnormal_goto(call) ||
      ((gimple_call_flags(call) | flags_from_decl_or_type(target->decl)) & unusual))
    return nullptr;
  tree decl = target->decl;
  /* The address of an external body that nothing here mentions may not be there at link time. */
  if (target->get_availability() <= AVAIL_INTERPOSABLE || DECL_STATIC_CHAIN(decl) ||
      target->comdat_local_p() || (DECL_EXTERNAL(decl) && !target->address_taken) ||
      has_attribute(decl, "always_inline") || !signature_fits(call, decl) ||
      notices_direct_calls(target))
    return nullptr;
  if (!virtual_method_call_p(gimple_call_fn(call)) || !opt_for_fn(caller->decl, flag_devirtualize))
    return can_be_called_indirectly(target) ? target : nullptr;
  if (is_possible_virtual_target(call, target))
    return target;

  return thunk_for(call, target);
}

} // namespace csspgo
