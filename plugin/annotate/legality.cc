#include "plugin/annotate/legality.h"

#include "plugin/annotate/hazards.h"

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

/* What FIND says of NODE.  It scans a body or a list of calls, which must not be done again at each
   of the function's call sites. */
template <auto find> const auto &remembered(const cgraph_node *node) {
  static std::unordered_map<unsigned, decltype(find(nullptr))> answers;
  const unsigned key = DECL_UID(node->decl);
  const auto known = answers.find(key);
  if (known != answers.end())
    return known->second;
  return answers.emplace(key, find(const_cast<cgraph_node *>(node))).first->second;
}

bool calls_builtin(const cgraph_edge *call, built_in_function builtin) {
  return call->callee->decl == builtin_decl_explicit(builtin);
}

bool asks_for_a_frame(const cgraph_edge *call) {
  return calls_builtin(call, BUILT_IN_RETURN_ADDRESS) ||
         calls_builtin(call, BUILT_IN_FRAME_ADDRESS);
}

bool looks_past_its_caller(const cgraph_node *node) {
  for (const cgraph_edge *call = node->callees; call; call = call->next_callee)
    if (asks_for_a_frame(call) && call->call_stmt && gimple_call_num_args(call->call_stmt) &&
        !integer_zerop(gimple_call_arg(call->call_stmt, 0)))
      return true;
  return false;
}

/* Whether NODE asks where it was called from, itself or through a callee. */
bool looks_at_its_caller(const cgraph_node *node) {
  for (const cgraph_edge *call = node->callees; call; call = call->next_callee)
    if (asks_for_a_frame(call) || remembered<looks_past_its_caller>(call->callee))
      return true;
  return false;
}

bool tests_for_constants(const cgraph_node *node) {
  for (const cgraph_edge *call = node->callees; call; call = call->next_callee)
    if (calls_builtin(call, BUILT_IN_CONSTANT_P))
      return true;
  return false;
}

bool is_inlinable(const cgraph_node *node) {
  return tree_inlinable_function_p(node->decl);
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
  if (remembered<looks_at_its_caller>(body))
    return "the callee looks at its return address";
  if (const char *hazard = remembered<copy_hazard>(body))
    return hazard;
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

bool notices_direct_calls(const cgraph_node *target) {
  return remembered<looks_at_its_caller>(target) || remembered<tests_for_constants>(target);
}

constexpr int unusual_returns = ECF_NORETURN | ECF_RETURNS_TWICE;

bool can_be_called_indirectly(cgraph_node *node) {
  return node->address_taken || node->externally_visible || DECL_VIRTUAL_P(node->decl) ||
         node->has_aliases_p();
}

bool is_possible_virtual_target(gcall *call, cgraph_node *node) {
  return possible_polymorphic_call_target_p(gimple_call_fn(call), call, node);
}

std::vector<cgraph_node *> thunks_of(cgraph_node *target) {
  std::vector<cgraph_node *> thunks;
  for (cgraph_edge *from = target->callers; from; from = from->next_caller)
    if (from->caller->thunk)
      thunks.push_back(from->caller);
  ipa_ref *alias;
  FOR_EACH_ALIAS (target, alias)
    for (cgraph_node *thunk : thunks_of(dyn_cast<cgraph_node *>(alias->referring)))
      thunks.push_back(thunk);
  return thunks;
}

/* A thunk has no counters, so the profile names the function behind it. */
cgraph_node *thunk_for(gcall *call, cgraph_node *target) {
  for (cgraph_node *thunk : remembered<thunks_of>(target))
    if (is_possible_virtual_target(call, thunk))
      return thunk;
  return nullptr;
}

} // namespace

const char *inline_obstacle(cgraph_node *caller, const gcall *call, cgraph_node *callee) {
  const cgraph_node *body = callee->ultimate_alias_target();
  tree from = caller->decl, decl = body->decl;
  if (opt_for_fn(from, flag_no_inline) || !opt_for_fn(from, flag_inline_small_functions) ||
      (!opt_for_fn(from, flag_inline_functions) && !DECL_DECLARED_INLINE_P(decl)))
    return "inlining is turned off";
  if (has_attribute(decl, "noinline"))
    return "the callee is noinline";
  if (const char *obstacle = copy_obstacle(caller, call, callee))
    return obstacle;
  if (!remembered<is_inlinable>(body) || has_attribute(decl, "always_inline"))
    return "GCC cannot inline the callee";
  if (opts_for_fn(from) != opts_for_fn(decl) || !targetm.target_option.can_inline_p(from, decl))
    return "the two are compiled with different options";
  if (attributes_conflict(from, decl))
    return "the two differ in their attributes";
  if (warn_clobbered && DECL_STRUCT_FUNCTION(from)->calls_setjmp)
    return "the callee's variables would seem clobbered by longjmp";
  return remembered<frame_hazard>(body);
}

bool may_specialize(cgraph_node *caller, const gcall *call, cgraph_node *callee) {
  tree decl = callee->ultimate_alias_target()->decl;
  /* People write noinline to keep one function under one name, for a debugger or a tracer. */
  return opt_for_fn(decl, flag_ipa_cp_clone) && !opt_for_fn(caller->decl, flag_no_inline) &&
         !has_attribute(decl, "noinline") && !has_attribute(decl, "always_inline") &&
         !copy_obstacle(caller, call, callee);
}

bool may_be_promoted(const cgraph_node *caller, gcall *call) {
  return optimizes_for_speed(caller->decl) &&
         opt_for_fn(caller->decl, flag_value_profile_transformations) && gimple_vdef(call) &&
         !gimple_call_chain(call) && !gimple_call_must_tail_p(call) &&
         !stmt_can_make_abnormal_goto(call) && !(gimple_call_flags(call) & unusual_returns) &&
         !stdarg_p(gimple_call_fntype(call));
}

bool may_be_target(const cgraph_node *node) {
  tree decl = node->decl;
  return !(flags_from_decl_or_type(decl) & unusual_returns) && !DECL_STATIC_CHAIN(decl) &&
         !stdarg_p(TREE_TYPE(decl)) && !has_attribute(decl, "always_inline") &&
         !notices_direct_calls(node);
}

cgraph_node *promotion_target(cgraph_node *caller, gcall *call, cgraph_node *target) {
  /* The address of an external body that nothing here mentions may not be there at link time. */
  if (!may_be_promoted(caller, call) || !may_be_target(target) ||
      target->get_availability() <= AVAIL_INTERPOSABLE || target->comdat_local_p() ||
      (DECL_EXTERNAL(target->decl) && !target->address_taken) ||
      !signature_fits(call, target->decl))
    return nullptr;
  if (!virtual_method_call_p(gimple_call_fn(call)) || !opt_for_fn(caller->decl, flag_devirtualize))
    return can_be_called_indirectly(target) ? target : nullptr;
  if (is_possible_virtual_target(call, target))
    return target;

  return thunk_for(call, target);
}

} // namespace csspgo
