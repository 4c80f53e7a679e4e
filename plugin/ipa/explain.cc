#include "plugin/ipa/explain.h"

namespace csspgo {
namespace {

/* The frames that lead to SITE, written as in a text profile: "main:3 @ f:2 @ ". */
std::string path_to(const core::clone &clone, uint32_t site) {
  const core::graph_node &node = *clone.node;
  std::string path;
  uint32_t probe = node.sites[site].probe;
  for (uint32_t at = node.sites[site].frame; at != NO_INDEX; at = node.frames[at].parent) {
    const core::function *frame = node.frames[at].function;
    path.insert(0, std::string(frame ? frame->name : "?") + ":" + std::to_string(probe) + " @ ");
    probe = node.frames[at].callsite.offset;
  }
  return clone.caller ? path_to(*clone.caller, clone.site) + path : path;
}

void tell(dump_flags_t kind, const dump_user_location_t &call, const char *what,
          const core::clone &clone, uint32_t site, const char *why = nullptr) {
  const core::graph_node &callee = *clone.node->sites[site].callee;
  const gcov_type calls = core::round_count(core::clone_site_count(&clone, site));
  const std::string text = std::string("csspgo: ") + what + " [" + path_to(clone, site) +
                           callee.frames[0].function->name + "] (" + std::to_string(calls) +
                           " calls, size " + std::to_string(callee.size) + ")" +
                           (why ? std::string(": ") + why : "");
  dump_printf_loc(kind, call, "%s\n", text.c_str());
}

const char *state_text(core::match_state state) {
  switch (state) {
  case core::MATCH_EXACT:
    return "unchanged";
  case core::MATCH_RECOVERED:
    return "changed, and matched";
  case core::MATCH_GIVEN_UP:
    return "changed, and not matched";
  default:
    return "an orphan, which no function takes";
  }
}

void dump_counts(const core::function *record) {
  fprintf(dump_file, "Counts of %s by probe:%s", record->name, record->root ? "" : " never ran");
  for (uint32_t probe = 1; record->root && probe <= core::shape_probe_count(record->shape); probe++)
    fprintf(dump_file, " %" PRIu32 ":%" PRIu64, probe,
            core::context_count(record->root, core::probe_location(probe)));
  fputc('\n', dump_file);
}

} // namespace

void explain_call(const core::clone &clone, uint32_t site, const dump_user_location_t &call) {
  if (!dump_enabled_p())
    return;
  const core::clone_call &chosen = clone.calls[site];
  if (chosen.choice == core::CHOICE_INLINE)
    return tell(MSG_OPTIMIZED_LOCATIONS, call, "inlined context", clone, site);
  if (chosen.refusal)
    tell(MSG_MISSED_OPTIMIZATION, call, "not inlining context", clone, site, chosen.refusal);
  if (chosen.choice == core::CHOICE_SPECIALIZE)
    tell(MSG_OPTIMIZED_LOCATIONS, call, "made a clone for context", clone, site);
}

void explain_promotion(const core::clone &clone, uint32_t site, const dump_user_location_t &call) {
  if (dump_enabled_p())
    tell(MSG_OPTIMIZED_LOCATIONS, call, "promoted indirect call", clone, site);
}

void explain_matching(const core::rebase_result &match, const core::profile *flat) {
  if (!dump_file)
    return;
  FOR_EACH_ELEMENT (const core::record_staleness, row, match.records)
    fprintf(dump_file, "Record %s: %s\n", row->old_name, state_text(row->state));
  g_autoptr(GPtrArray) functions = core::sorted_functions(flat->functions);
  FOR_EACH_POINTER (const core::function, record, functions)
    dump_counts(record);
}

} // namespace csspgo
