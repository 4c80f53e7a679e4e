/* A plan for a unit or for a link, with what both need to know to carry it out. */
#ifndef CSSPGO_PLUGIN_IPA_PLAN_H
#define CSSPGO_PLUGIN_IPA_PLAN_H

#include "plugin/annotate/call_graph.h"
#include "plugin/common/options.h"

namespace csspgo {

/* A profile as matched to the functions that are planned for. */
struct matched_profile {
  const core::rebase_result &match;
  const core::profile *flat;
  const core::summary &summary;
  GHashTable *aliases; /* From the other names of functions to their own. */
};

class plan {
public:
  /* Also tells GCC which counts are hot. */
  plan(std::vector<graph_function> candidates, const matched_profile &profile,
       const options &chosen, uint64_t unexecuted_size = 0);

  /* Whether GCC gets to see CLONE from one call alone, as it would not without the plan.  It
     inlines a static function into its only caller anyway, warnings and all. */
  bool is_new_copy(const core::clone &clone) const;
  /* The same for what SITE of CLONE calls. */
  bool calls_new_copy(const core::clone &clone, uint32_t site) const;

  /* Clones may leave a static function only a call that has an obstacle, and GCC would inline that.
   */
  bool must_not_be_inlined(const core::graph_node *node) const;

  /* What CLONE chose for the indirect call whose sites start at FIRST_SITE. */
  struct promotions {
    std::vector<std::pair<uint64_t, uint32_t>> targets; /* Calls and site, the likeliest first. */
    uint32_t indirect_site;
    uint64_t all;
  };
  static promotions promotions_at(const core::clone &clone, uint32_t first_site);

  function_graph functions;
  const core::profile_source source;
  const uint64_t hot;
  /* Those that are output and get counts, callers first. */
  std::vector<const core::clone *> clones;

private:
  /* The calls of a function before the plan; those left to its base; and of them, those without an
     obstacle. */
  struct call_counts {
    uint32_t before, left, free;
    bool has_clones;
  };

  void measure_hot_code();
  void add_clones(const core::clone &clone);
  void count_calls();

  const owned<core::inline_plan, core::inline_plan_free> choices;
  std::unordered_map<const core::graph_node *, call_counts> calls_of;
};

inline bool is_inlined(const core::clone &clone) {
  return clone.caller && clone.caller->calls[clone.site].choice == core::CHOICE_INLINE;
}

} // namespace csspgo

#endif
