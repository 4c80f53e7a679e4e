#include "plugin/instrument/tail_calls.h"

#include "plugin/instrument/markers.h"

namespace csspgo {
namespace {

constexpr size_t longest_path = 64;

bool is_idle(const gimple *stmt) {
  return is_marker(stmt) || is_gimple_debug(stmt) || gimple_clobber_p(stmt) ||
         gimple_code(stmt) == GIMPLE_LABEL || gimple_code(stmt) == GIMPLE_PREDICT ||
         gimple_nop_p(stmt);
}

/* Follows the result of a call on its way to a return. */
class tail_walk {
public:
  explicit tail_walk(const gcall *call)
      : result(gimple_call_lhs(call)),
        may_accumulate(gimple_call_fndecl(call) && !DECL_EXTERNAL(gimple_call_fndecl(call))) {}

  bool passes(gimple *stmt) {
    if (is_idle(stmt))
      return true;
    if (!is_gimple_assign(stmt) || gimple_has_side_effects(stmt) || stmt_could_throw_p(cfun, stmt))
      return false;
    const bool uses_result =
        result && (gimple_assign_rhs1(stmt) == result || gimple_assign_rhs2(stmt) == result);
    if (!uses_result)
      return !gimple_vuse(stmt);
    result = gimple_assign_lhs(stmt);
    if (gimple_vdef(stmt) && !auto_var_in_fn_p(result, cfun->decl))
      return false;
    /* GCC turns `return n * f (n - 1)` into a loop. */
    return gimple_assign_single_p(stmt) || gimple_assign_cast_p(stmt) || may_accumulate;
  }

  void cross(edge e) {
    for (gphi_iterator at = gsi_start_phis(e->dest); !gsi_end_p(at); gsi_next(&at))
      if (PHI_ARG_DEF_FROM_EDGE(at.phi(), e) == result) {
        result = gimple_phi_result(at.phi());
        return;
      }
  }

  bool ends_at(const greturn *stmt) const {
    tree value = gimple_return_retval(stmt);
    return !value || value == result || DECL_BY_REFERENCE(DECL_RESULT(cfun->decl));
  }

private:
  tree result;
  const bool may_accumulate;
};

gcall *last_call(basic_block bb) {
  for (gimple_stmt_iterator at = gsi_last_bb(bb); !gsi_end_p(at); gsi_prev(&at))
    if (is_gimple_call(gsi_stmt(at)) && !gimple_call_internal_p(gsi_stmt(at)))
      return as_a<gcall *>(gsi_stmt(at));
  return nullptr;
}

/* Whether an exception that lands in BB only goes on to the caller. */
bool only_rethrows(basic_block bb) {
  for (size_t steps = 0; steps < longest_path; steps++, bb = single_succ(bb)) {
    for (gimple_stmt_iterator at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at)) {
      gimple *stmt = gsi_stmt(at);
      if (gimple_code(stmt) == GIMPLE_RESX && EDGE_COUNT(bb->succs) == 0)
        return stmt_can_throw_external(cfun, stmt);
      if (gimple_code(stmt) != GIMPLE_RESX && !is_idle(stmt) &&
          !gimple_call_builtin_p(stmt, BUILT_IN_EH_COPY_VALUES))
        return false;
    }
    if (!single_succ_p(bb))
      break;
  }
  return false;
}

} // namespace

tail_call find_tail_call(basic_block bb) {
  tail_call found = {last_call(bb), {}};
  const bool keeps_all = flag_optimize_sibling_calls && !runs_at_load_or_unload(cfun->decl);
  if (!found.call || cfun->calls_setjmp || (!keeps_all && !gimple_call_must_tail_p(found.call)))
    return {};
  tail_walk walk(found.call);
  gimple_stmt_iterator at = gsi_for_stmt(found.call);
  for (gsi_next(&at); found.path.size() < longest_path;
       at = gsi_start_bb(found.path.back()->dest)) {
    for (; !gsi_end_p(at); gsi_next(&at)) {
      if (const greturn *stmt = dyn_cast<greturn *>(gsi_stmt(at)))
        return walk.ends_at(stmt) ? found : tail_call{};
      if (!walk.passes(gsi_stmt(at)))
        return {};
    }
    edge next = find_fallthru_edge(at.bb->succs);
    if (!next)
      break;
    found.path.push_back(next);
    walk.cross(next);
  }
  return {};
}

bool free_tail_calls() {
  bool changed = false;
  basic_block bb;
  FOR_EACH_BB_FN (bb, cfun)
    for (edge e : bb->succs) {
      gcall *call =
          e->flags & EDGE_EH && only_rethrows(e->dest) ? find_tail_call(bb).call : nullptr;
      if (call && stmt_ends_bb_p(call)) {
        remove_stmt_from_eh_lp(call);
        remove_edge(e);
        changed = true;
        break;
      }
    }
  return changed;
}

} // namespace csspgo
