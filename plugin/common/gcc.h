/* GCC's headers in an order that works.  This is the only file that tests GCC's version. */
#ifndef CSSPGO_PLUGIN_COMMON_GCC_H
#define CSSPGO_PLUGIN_COMMON_GCC_H

/* GCC poisons names that these use, so they come first. */
#include <cmath>
#include <deque>
#include <functional>
#include <glib.h>
#include <malloc.h>
#include <memory> /* GCC 11 has no INCLUDE_MEMORY. */
#include <numeric>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define INCLUDE_ALGORITHM
#define INCLUDE_MAP
#define INCLUDE_MEMORY
#define INCLUDE_STRING
#define INCLUDE_VECTOR
#include <gcc-plugin.h>

#include <bversion.h>

// clang-format off
#include <backend.h>
#include <target.h>
#include <rtl.h>
#include <tree.h>
#include <gimple.h>
#include <cfghooks.h>
#include <alloc-pool.h>
#include <tree-pass.h>
#include <ssa.h>
#include <memmodel.h>
#include <emit-rtl.h>
#include <regs.h>
#include <cgraph.h>
#include <context.h>
#include <pass_manager.h>
#include <diagnostic.h>
#include <opts.h>
#include <stringpool.h>
#include <attribs.h>
#include <builtins.h>
#include <calls.h>
#include <cfganal.h>
#include <cfgcleanup.h>
#include <cfgloop.h>
#include <cfgrtl.h>
#include <df.h>
#include <explow.h>
#include <expr.h>
#include <insn-config.h>
#include <recog.h>
#include <rtl-iter.h>
#include <file-prefix-map.h>
#include <flags.h>
#include <fold-const.h>
#include <function-abi.h>
#include <gimple-iterator.h>
#include <gimple-fold.h>
#include <gimplify.h>
#include <gimplify-me.h>
#include <internal-fn.h>
#include <ipa-utils.h>
#include <langhooks.h>
#include <output.h>
#include <predict.h>
#if BUILDING_GCC_MAJOR >= 12
#include <gcov-io.h>
#else /* It includes a header that is not installed. */
#define GCC_GCOV_IO_H
struct gcov_summary { unsigned runs; gcov_type sum_max; };
#endif
#include <lto-streamer.h>
#include <profile.h>
#include <sreal.h>
#include <symbol-summary.h>
#include <stor-layout.h>
#include <timevar.h>
#include <toplev.h>
#include <tree-cfg.h>
#include <tree-cfgcleanup.h>
#include <tree-eh.h>
#include <tree-inline.h>
#include <tree-into-ssa.h>
#include <cfgexpand.h>
#include <tree-ssa-loop.h>
#include <tree-scalar-evolution.h>
#include <tree-ssa-loop-niter.h>
#include <tree-data-ref.h>
#include <value-prof.h>
#include <varasm.h>
// clang-format on

/* Their headers need a chain of others that differs between versions. */
unsigned int early_inliner(function *fun);
void ipa_update_overall_fn_summary(cgraph_node *node, bool reset = true);
sreal do_estimate_edge_time(cgraph_edge *edge, sreal *nonspec_time = nullptr);
int do_estimate_edge_size(cgraph_edge *edge);

namespace csspgo {

#ifdef TARGET_SSE2
constexpr bool target_is_x86 = true;
#else
constexpr bool target_is_x86 = false;
#endif

/* Tell GCC that every block and edge of the current function has a count. */
inline void mark_profile_complete() {
#if BUILDING_GCC_MAJOR >= 14
  cfun->cfg->full_profile = true;
#endif
}

/* What -fauto-profile tells apart the statements of a line by. */
inline uint16_t discriminator_of([[maybe_unused]] const gimple *stmt) {
#if BUILDING_GCC_MAJOR >= 13
  return get_discriminator_from_loc(gimple_location(stmt));
#else
  return 0;
#endif
}

/* Whether the option for statement markers travels with a function to link time. */
constexpr bool markers_are_per_function = BUILDING_GCC_MAJOR >= 12;

/* Turn on statement markers in a set of optimisation options, which may be null. */
inline void allow_markers_in([[maybe_unused]] tree options) {
#if BUILDING_GCC_MAJOR >= 12
  if (options)
    TREE_OPTIMIZATION(options)->x_debug_nonbind_markers_p = true;
#endif
}

/* With counts to go by, -fprofile-use turns this guess at the target of a call off too. */
inline void stop_guessing_stored_targets() {
#if BUILDING_GCC_MAJOR >= 16
  if (!global_options_set.x_flag_speculatively_call_stored_functions)
    flag_speculatively_call_stored_functions = !flag_value_profile_transformations;
#endif
}

/* When GCC's IPA modref finds a callee to be const, it forgets that the caller reads the structure
   that it passes by value, and the stores that made it are dropped.  That needs a small function
   that was not inlined, which a profile makes of every cold call.  Without escape points GCC leaves
   nothing open until then; a limit of 0 would still allow one. */
inline void avoid_modref_miscompilation() {
#if BUILDING_GCC_MAJOR >= 12 && BUILDING_GCC_MAJOR < 16
  param_modref_max_escape_points = -1;
#endif
}

/* Whether the indirect CALL is that of a virtual method of a known type. */
inline bool is_polymorphic(const cgraph_edge *call) {
#if BUILDING_GCC_MAJOR >= 16
  return usable_polymorphic_info_p(call->indirect_info);
#else
  return call->indirect_info->polymorphic;
#endif
}

/* An option in force that asks for gcov's notes or for its further counters, or null. */
inline const char *coverage_option() {
#if BUILDING_GCC_MAJOR >= 14
  if (condition_coverage_flag)
    return "-fcondition-coverage";
#endif
#if BUILDING_GCC_MAJOR >= 15
  if (path_coverage_flag)
    return "-fpath-coverage";
#endif
  return flag_test_coverage ? "-ftest-coverage" : nullptr;
}

/* As a pragma at WHERE that ignores every warning that has an option. */
inline void ignore_warnings_from(location_t where) {
#if BUILDING_GCC_MAJOR >= 16
  diagnostic_classify_diagnostic(global_dc, 0, diagnostics::kind::ignored, where);
#else
  diagnostic_classify_diagnostic(global_dc, 0, DK_IGNORED, where);
#endif
}

/* An option of x86 that some releases keep with those of optimisation. */
template <typename Options>
auto forget_small_loops_option(Options *values)
    -> decltype(void(values->x_ix86_unroll_only_small_loops)) {
  values->x_ix86_unroll_only_small_loops = 0;
}
inline void forget_small_loops_option(void *) {}

/* The same for two functions whose options have the same values, however they came by them. */
inline hashval_t hash_of_options(tree decl) {
  cl_optimization values = *opts_for_fn(decl);
  memset(values.explicit_mask, 0, sizeof values.explicit_mask);
  values.x_flag_web = values.x_flag_rename_registers = 0; /* What a typed -funroll-loops adds. */
  forget_small_loops_option(&values);
#if BUILDING_GCC_MAJOR >= 12
  values.x_flag_tree_vectorize = 0; /* It only sets two others. */
#endif
  return cl_optimization_hash(&values);
}

/* How often LOOP repeats for each entry, by its counts. */
inline bool counted_iterations(class loop *loop, gcov_type &iterations) {
#if BUILDING_GCC_MAJOR >= 14
  sreal exact;
  if (!expected_loop_iterations_by_profile(loop, &exact))
    return false;
  iterations = exact.to_nearest_int();
#else
  iterations = expected_loop_iterations_unbounded(loop);
#endif
  return true;
}

} // namespace csspgo

#endif
