#include "plugin/ipa/explain.h"

#include "plugin/annotate/annotate.h"

namespace csspgo {
namespace {

/* The frames that lead to SITE, written as in a text profile: "main:3 @ f:2 @ ". */
std::string path_to(const core::copies &plan, const core::copy &copy, uint32_t site) {
  const core::body &body = plan.bodies[copy.body];
  std::string path;
  uint32_t probe = body.sites[site].probe;
  for (uint32_t at = body.sites[site].frame; at != NO_INDEX; at = body.frames[at].parent) {
    const core::function *frame = body.frames[at].function;
    path.insert(0, std::string(frame ? frame->name : "?") + ":" + std::to_string(probe) + " @ ");
    probe = body.frames[at].probe;
  }
  return copy.caller ? path_to(plan, *copy.caller, copy.site) + path : path;
}

void tell(dump_flags_t kind, gcall *call, const char *what, const core::copies &plan,
          const core::copy &copy, uint32_t site, const char *why = nullptr) {
  const core::body &callee = plan.bodies[plan.bodies[copy.body].sites[site].callee];
  const gcov_type calls = round_count(core::copy_site_count(&plan, &copy, site));
  const std::string text = std::string("csspgo: ") + what + " [" + path_to(plan, copy, site) +
                           callee.frames[0].function->name + "] (" + std::to_string(calls) +
                           " calls, size " + std::to_string(callee.size) + ")" +
                           (why ? std::string(": ") + why : "");
  dump_printf_loc(kind, call, "%s\n", text.c_str());
}

const char *fate_text(core::record_fate fate) {
  switch (fate) {
  case core::FATE_EXACT:
    return "unchanged";
  case core::FATE_RECOVERED:
    return "changed, and matched";
  case core::FATE_GIVEN_UP:
    return "changed, and not matched";
  default:
    return "not claimed by any function";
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

void explain_call(const core::copies &plan, const core::copy &copy, uint32_t site, gcall *call) {
  if (!dump_enabled_p())
    return;
  const core::copy_call &chosen = copy.calls[site];
  if (chosen.choice == core::CHOICE_INLINE)
    return tell(MSG_OPTIMIZED_LOCATIONS, call, "inlined context", plan, copy, site);
  if (chosen.refusal)
    tell(MSG_MISSED_OPTIMIZATION, call, "not inlining context", plan, copy, site, chosen.refusal);
  if (chosen.choice == core::CHOICE_SPECIALIZE)
    tell(MSG_OPTIMIZED_LOCATIONS, call, "made a clone for context", plan, copy, site);
}

void explain_promotion(const core::copies &plan, const core::copy &copy, uint32_t site,
                       gcall *call) {
  if (dump_enabled_p())
    tell(MSG_OPTIMIZED_LOCATIONS, call, "promoted indirect call", plan, copy, site);
}

void explain_matching(const core::match_result &match, const core::profile *flat) {
  if (!dump_file)
    return;
  FOR_EACH_ELEMENT (const core::record_staleness, row, match.records)
    fprintf(dump_file, "Record %s: %s\n", row->old_name, fate_text(row->fate));
  g_autoptr(GPtrArray) functions = core::sorted_functions(flat->functions);
  FOR_EACH_POINTER (const core::function, record, functions)
    dump_counts(record);
}

} // namespace csspgo
