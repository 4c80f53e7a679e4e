#include "plugin/probes/function.h"

namespace csspgo {

core::branch_kind branch_kind_of(edge e) {
  if (e->flags & EDGE_EH)
    return core::BRANCH_EXCEPTION;
  const gimple *last = gsi_stmt(gsi_last_nondebug_bb(e->src));
  if (e->flags & EDGE_ABNORMAL)
    return last && gimple_code(last) == GIMPLE_GOTO ? core::BRANCH_COMPUTED
                                                    : core::BRANCH_EXCEPTION;
  if (e->flags & (EDGE_TRUE_VALUE | EDGE_FALSE_VALUE))
    return e->flags & EDGE_TRUE_VALUE ? core::BRANCH_TRUE : core::BRANCH_FALSE;
  if (last && gimple_code(last) == GIMPLE_SWITCH)
    return core::BRANCH_CASE;
  if (last && gimple_code(last) == GIMPLE_EH_DISPATCH && !single_succ_p(e->src))
    return core::BRANCH_EXCEPTION;
  const bool falls_through = single_succ_p(e->src) || (e->flags & EDGE_FALLTHRU);
  return falls_through ? core::BRANCH_ALWAYS : core::BRANCH_COMPUTED;
}

tree forced_label(basic_block bb) {
  for (auto at = gsi_start_bb(bb); !gsi_end_p(at) && is_a<glabel *>(gsi_stmt(at)); gsi_next(&at))
    if (tree label = gimple_label_label(as_a<glabel *>(gsi_stmt(at))); FORCED_LABEL(label))
      return label;
  return NULL_TREE;
}

const char *linkage_name(tree decl) {
  return targetm.strip_name_encoding(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(decl)));
}

bool is_call_site(const gimple *stmt) {
  if (!is_gimple_call(stmt) || gimple_call_internal_p(stmt))
    return false;
  tree callee = gimple_call_fndecl(stmt);
  if (!callee || !fndecl_built_in_p(callee))
    return true;
  if (!fndecl_built_in_p(callee, BUILT_IN_NORMAL) || is_inexpensive_builtin(callee))
    return false;
  /* One that may fall back on a library function goes by that function's name. */
  const char *name = linkage_name(callee);
  return !g_str_has_prefix(name, "__builtin_") && !g_str_has_prefix(name, "__sync_") &&
         !g_str_has_prefix(name, "__atomic_");
}

} // namespace csspgo
