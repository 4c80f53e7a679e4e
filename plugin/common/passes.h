/* Putting our work into GCC's pipeline.  Our passes are timed as "csspgo" in -ftime-report. */
#ifndef CSSPGO_PLUGIN_COMMON_PASSES_H
#define CSSPGO_PLUGIN_COMMON_PASSES_H

#include "plugin/common/gcc.h"

namespace csspgo {

/* The first instance of one of GCC's passes, and which side of it. */
struct pass_place {
  pass_positioning_ops side;
  const char *pass;
};

/* Work on the whole unit, or on one function (GIMPLE_PASS or RTL_PASS) returning TODO flags.
   Neither runs once an error was reported.  NAME is that of the dump. */
void add_unit_pass(const char *name, pass_place place, std::function<void()> work);
void add_function_pass(opt_pass_type type, const char *name, pass_place place,
                       std::function<unsigned(function *)> work);

/* A pass of -flto: WRITE runs when a unit is streamed out, READ and then WORK at the link. */
struct link_hooks {
  std::function<void()> write, read, work;
};
void add_link_pass(const char *name, pass_place place, link_hooks hooks);

/* Put PASS, a new instance of one of GCC's, in place of the first.  BEFORE sees each function as
   the pass gets it, and may return work for when the pass is done but has not yet cleaned up. */
void watch_pass(opt_pass *pass, std::function<std::function<void()>(function *)> before);

/* Call WORK with the name of each GIMPLE pass that is about to run on a control-flow graph. */
void before_each_function_pass(std::function<void(const char *, function *)> work);

/* Call WORK with GCC's data at each EVENT. */
void on_event(plugin_event event, std::function<void(void *)> work);

/* Whether this is lto1.  Unlike in_lto_p, it is known when the plugin starts. */
inline bool at_link_time() {
  return strcmp(lang_hooks.name, "GNU GIMPLE") == 0;
}

template <typename Visit> void visit_statements(function *fun, Visit visit) {
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun)
    for (auto at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at))
      visit(gsi_stmt(at));
}

/* 0 for a guess. */
inline uint64_t times_run(profile_count count) {
  return count.ipa().initialized_p() ? count.ipa().to_gcov_type() : 0;
}

inline bool has_block(function *fun, bool (*wanted)(basic_block)) {
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun)
    if (wanted(bb))
      return true;
  return false;
}

/* Its direct calls, then its indirect ones.  VISIT may redirect the call that it is given. */
template <typename Visit> void visit_calls(const cgraph_node *node, Visit visit) {
  for (cgraph_edge *first : {node->callees, node->indirect_calls})
    for (cgraph_edge *call = first; call; call = call->next_callee)
      visit(call);
}

/* Makes a function the current one for a scope. */
class function_scope {
public:
  explicit function_scope(tree decl) { push_cfun(DECL_STRUCT_FUNCTION(decl)); }
  ~function_scope() { pop_cfun(); }
  function_scope(const function_scope &) = delete;
  function_scope &operator=(const function_scope &) = delete;
};

} // namespace csspgo

#endif
