#include "plugin/ipa/link_time.h"

#include "plugin/annotate/legality.h"
#include "plugin/probes/function.h"

namespace csspgo {
namespace {

/* GCC wants 31 bits, and not 0. */
int target_id(const char *name) {
  return int(XXH3_64bits(name, strlen(name)) % INT32_MAX) + 1;
}

} // namespace

void set_profile_id(cgraph_node *node) {
  if (may_be_target(node))
    node->profile_id = target_id(linkage_name(node->decl));
}

void leave_targets_for_link_time(gcall *call, const core::frame_share &share, uint32_t probe,
                                 const std::vector<const char *> &promoted, gcov_type count) {
  if (!core::share_is_known(&share) || !may_be_promoted(cgraph_node::get(cfun->decl), call))
    return;
  uint32_t target_count;
  const core::call_target *targets =
      core::context_targets_at(share.whole, core::probe_location(probe), &target_count);
  const char *best = nullptr;
  gcov_type most = 0;
  for (uint32_t i = 0; i < target_count; i++) {
    const char *name = targets[i].callee;
    const gcov_type calls = core::round_count(core::share_target_count(&share, probe, name));
    if (calls > most && std::find(promoted.begin(), promoted.end(), name) == promoted.end()) {
      best = name;
      most = calls;
    }
  }
  if (!best || count <= 0)
    return;

  /* All calls, the number of targets, then each one's id and calls. */
  const gcov_type counters[] = {count, 1, target_id(best), MIN(most, count)};
  histogram_value targets_seen = gimple_alloc_histogram_value(cfun, HIST_TYPE_INDIR_CALL, call);
  targets_seen->n_counters = ARRAY_SIZE(counters);
  targets_seen->hvalue.counters = XDUPVEC(gcov_type, counters, ARRAY_SIZE(counters));
  gimple_add_histogram_value(cfun, call, targets_seen);
}

} // namespace csspgo
