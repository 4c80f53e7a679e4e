/* Load, match, report, plan, annotate. */
#include "plugin/ipa/use.h"

#include "plugin/annotate/annotate.h"
#include "plugin/annotate/rewrites.h"
#include "plugin/common/passes.h"
#include "plugin/ipa/explain.h"
#include "plugin/ipa/flags.h"
#include "plugin/ipa/link_time.h"
#include "plugin/ipa/order.h"
#include "plugin/ipa/report.h"
#include "plugin/ipa/transform.h"
#include "plugin/ipa/warnings.h"

namespace core {
extern "C" {
#include "profile/inline/guessed.h"
#include "profile/model/layout.h"
}
} // namespace core

namespace csspgo {
namespace {

class profile_user {
public:
  explicit profile_user(const options &chosen) : chosen(chosen) { follow_rewrites(tags); }

  void load(const described_unit &unit) {
    g_autoptr(GError) failure = nullptr;
    if (!core::profile_read_for_unit(chosen.profile, unit.profile, &extract, &failure)) {
      error_at(UNKNOWN_LOCATION, "%s", failure->message);
      return;
    }
    today = unit.profile;
    this->unit = unit.unit;
    note_aliases();
    for (const described_function &described : unit.functions)
      places[described.record->name] = DECL_SOURCE_LOCATION(described.node->decl);
    if (optimize)
      tags.tag_unit(unit);
  }

  void use() {
    if (!today)
      return;
    core::rebase_result match = core::rebase_unit(extract.profile, unit, &chosen.matching);
    report_staleness(chosen, *unit, extract, match, places);
    core::profile *flat = core::profile_flatten(match.rebased);
    explain_matching(match, flat);
    if (optimize && !seen_error())
      optimize_unit(match, flat);
    core::profile_free(flat);
    core::rebase_result_clear(&match);
    core::profile_extract_clear(&extract);
    core::profile_free(today);
  }

private:
  /* Now, because the early passes remove aliases with their last call. */
  void note_aliases() {
    const auto name_of = [this](const cgraph_node *node) {
      return const_cast<char *>(core::profile_intern(today, linkage_name(node->decl)));
    };
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node)
      if (node->alias && node->analyzed)
        g_hash_table_insert(aliases, name_of(node), name_of(node->ultimate_alias_target()));
  }

  void tell_gcc_the_summary() const {
    profile_info = XCNEW(gcov_summary);
    profile_info->runs = 1;
    profile_info->sum_max = round_count(extract.summary.max_block_count);
    if (!global_options_set.x_param_hot_bb_count_fraction)
      set_hot_bb_threshold(round_count(core::hot_threshold(&extract.summary, &chosen.params)));
  }

  void optimize_unit(const core::rebase_result &match, const core::profile *flat) {
    const core::profile *rebased = match.rebased;
    tell_gcc_the_summary();
    const unit_graph functions(tags, rebased, flat);
    core::inline_plan *plan = core::inline_plan_new(&functions.graph, rebased, flat, aliases);
    const context_use contexts = chosen.contexts;
    core::plan_inlining(plan, &extract.summary, &chosen.params,
                        contexts == context_use::on || contexts == context_use::average);
    if (contexts == context_use::average || contexts == context_use::off)
      core::plan_distribute(plan, false);
    g_autoptr(GHashTable) guessed =
        core::functions_guessed_cool(flat, match.records, match.unsampled,
                                     core::hot_threshold(&extract.summary, &chosen.params));
    carry_out(tags, functions, *plan, rebased->source, guessed);
    core::inline_plan_free(plan);

    keep_subtracted_labels_together();
    cgraph_node *node;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
      if (tags.function_of(node->decl) != NO_INDEX)
        set_profile_id(node);
      tags.strip(DECL_STRUCT_FUNCTION(node->decl));
    }
  }

  const options &chosen;
  statement_tags tags;
  function_places places;
  core::profile *today = nullptr;
  const core::unit *unit = nullptr;
  core::profile_extract extract = {};
  GHashTable *const aliases = g_hash_table_new(nullptr, nullptr);
};

} // namespace

void set_up_profile_use(const options &chosen) {
  /* The counts were applied when each unit was compiled. */
  if (at_link_time())
    return silence_again_at_link_time();
  if (optimize)
    enable_feedback_optimizations(chosen);

  static profile_user user(chosen);
  on_unit_described([](const described_unit &unit) { user.load(unit); });
  /* Small functions have been inlined by now, so each of their copies gets counts of its own.
     Replacing GCC's pass keeps the one below it, which splits functions by their counts. */
  add_unit_pass("csspgo", {PASS_POS_REPLACE, "profile"}, [] { user.use(); });
  /* Again once GCC has inlined and cloned too, which with -flto it does only at link time. */
  on_event(PLUGIN_ALL_IPA_PASSES_END, [](void *) {
    if (optimize && !seen_error())
      rank_functions({});
  });
}

} // namespace csspgo
