#include "plugin/annotate/legality.h"

#include "plugin/annotate/hazards.h"
#include "plugin/annotate/signature.h"

namespace csspgo {
namespace {

bool has_attribute(tree decl, const char *name) {
  return lookup_attribute(name, DECL_ATTRIBUTES(decl)) != NULL_TREE;
}

bool optimizes_for_speed(tree decl) {
  return opt_for_fn(decl, optimize) >= 2 && !opt_for_fn(decl, optimize_size) &&
         !opt_for_fn(decl, optimize_debug);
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

const char *obstacle_in_body(cgraph_node *node) {
  tree decl = node->decl;
  if (remembered<looks_at_its_caller>(node))
    return "the callee looks at its return address";
  if (const char *hazard = copy_hazard(node))
    return hazard;
  if (flag_live_patching)
    return "the code is built for live patching";
  if (!tree_versionable_function_p(decl) || fndecl_built_in_p(decl) ||
      DECL_IS_OPERATOR_NEW_P(decl) || DECL_IS_OPERATOR_DELETE_P(decl) ||
      has_attribute(decl, "omp declare simd") || node->offloadable || flag_tm)
    return "the callee cannot be copied";
  return nullptr;
}

const char *copy_obstacle(const known_call &call) {
  availability reach;
  const cgraph_node *body = call.callee->ultimate_alias_target(&reach, call.caller);
  if (!optimizes_for_speed(call.caller->decl) || !optimizes_for_speed(body->decl))
    return "the code is not optimised for speed";
  if (has_attribute(body->decl, "noipa"))
    return "the callee is noipa";
  if (reach <= AVAIL_INTERPOSABLE)
    return "the callee can be interposed";
  if (call.of_callee.copy_obstacle)
    return call.of_callee.copy_obstacle;
  if (body->calls_comdat_local)
    return "the callee cannot be copied";
  if (call.of_call.signature != call.of_callee.signature)
    return "the call does not fit the callee's type";
  return nullptr;
}

bool notices_direct_calls(const cgraph_node *target) {
  return remembered<looks_at_its_caller>(target) || remembered<tests_for_constants>(target);
}

constexpr int unusual_returns = ECF_NORETURN | ECF_RETURNS_TWICE;

bool can_be_called_indirectly(cgraph_node *node) {
  return !node->local && (node->address_taken || node->externally_visible ||
                          DECL_VIRTUAL_P(node->decl) || node->has_aliases_p());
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
cgraph_node *thunk_for(cgraph_edge *call, cgraph_node *target) {
  for (cgraph_node *thunk : remembered<thunks_of>(target))
    if (!thunk->local && possible_polymorphic_call_target_p(call, thunk))
      return thunk;
  return nullptr;
}

} // namespace

core::function_traits traits_of(cgraph_node *node, bool may_run) {
  core::function_traits traits = {};
  /* Not the options themselves, which keep_subtracted_labels_together is going to change. */
  traits.options = hash_of_options(node->decl);
  traits.warns_of_clobbering = warn_clobbered && DECL_STRUCT_FUNCTION(node->decl)->calls_setjmp;
  traits.copy_obstacle = "the callee never ran";
  if (!may_run)
    return traits;
  traits.signature = signature_of(node->decl);
  traits.stack_size = estimated_stack_frame_size(node);
  traits.copy_obstacle = obstacle_in_body(node);
  traits.frame_obstacle =
      tree_inlinable_function_p(node->decl) ? frame_hazard(node) : "GCC cannot inline the callee";
  traits.may_be_target = may_be_target(node);
  return traits;
}

core::call_traits traits_of_call(const cgraph_node *caller, gcall *call) {
  core::call_traits traits = {};
  traits.signature = signature_of(call);
  for (unsigned i = 0; i < gimple_call_num_args(call); i++)
    traits.constant_arguments += is_gimple_ip_invariant(gimple_call_arg(call, i));
  traits.is_indirect = !gimple_call_fndecl(call) && !gimple_call_internal_p(call);
  traits.may_be_promoted = traits.is_indirect && may_be_promoted(caller, call);
  traits.may_be_dropped = !gimple_has_side_effects(call);
  return traits;
}

const char *inline_obstacle(const known_call &call) {
  tree from = call.caller->decl, decl = call.callee->ultimate_alias_target()->decl;
  if (opt_for_fn(from, flag_no_inline) || !opt_for_fn(from, flag_inline_small_functions) ||
      (!opt_for_fn(from, flag_inline_functions) && !DECL_DECLARED_INLINE_P(decl)))
    return "inlining is turned off";
  if (has_attribute(decl, "noinline"))
    return "the callee is noinline";
  if (const char *obstacle = copy_obstacle(call))
    return obstacle;
  if (DECL_UNINLINABLE(decl) || has_attribute(decl, "always_inline"))
    return "GCC cannot inline the callee";
  if (call.of_caller.options != call.of_callee.options ||
      !targetm.target_option.can_inline_p(from, decl))
    return "the two are compiled with different options";
  if (attributes_conflict(from, decl))
    return "the two differ in their attributes";
  if (call.of_caller.warns_of_clobbering)
    return "the callee's variables would seem clobbered by longjmp";
  return call.of_callee.frame_obstacle;
}

bool may_specialize(const known_call &call) {
  tree decl = call.callee->ultimate_alias_target()->decl;
  /* People write noinline to keep one function under one name, for a debugger or a tracer. */
  return opt_for_fn(decl, flag_ipa_cp_clone) && !opt_for_fn(call.caller->decl, flag_no_inline) &&
         !has_attribute(decl, "noinline") && !has_attribute(decl, "always_inline") &&
         !copy_obstacle(call);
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

cgraph_node *promotion_target(const known_call &call, cgraph_edge *indirect) {
  cgraph_node *target = call.callee;
  /* The address of an external body that nothing here mentions may not be there at link time. */
  if (!call.of_call.may_be_promoted || !call.of_callee.may_be_target ||
      target->get_availability() <= AVAIL_INTERPOSABLE || target->comdat_local_p() ||
      (DECL_EXTERNAL(target->decl) && !target->address_taken) ||
      call.of_call.signature != call.of_callee.signature)
    return nullptr;
  const bool is_virtual =
      is_polymorphic(indirect) && opt_for_fn(call.caller->decl, flag_devirtualize);
  if (is_virtual && !possible_polymorphic_call_target_p(indirect, target))
    return thunk_for(indirect, target);
  return can_be_called_indirectly(target) ? target : nullptr;
}

} // namespace csspgo
