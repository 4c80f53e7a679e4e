#include "profile/rebase.h"

#include "profile/match/match.h"
#include "profile/remap/contexts.h"
#include "profile/remap/synthetic.h"
#include "profile/report/records.h"

struct rebase_result rebase_unit(const struct profile *profile, const struct unit *unit,
                                 const struct match_options *options) {
  struct matching *matching = match_profile(profile, unit, options);
  const struct line_profile *lines = matching->lines;
  struct rebase_result result = {
      .rebased = profile_new_collected(profile->names, lines ? SOURCE_SAMPLES : profile->source),
      .unsampled = g_hash_table_new(NULL, NULL),
      .old_units = g_ptr_array_ref(matching->old_units),
      .probe_order = lines                  ? lines->probe_order
                     : options->probe_order ? options->probe_order
                                            : profile->probe_order,
  };
  rebase_contexts(result.rebased, matching, options);
  result.records = describe_records(matching, options->matcher);
  /* Without shapes nothing says whether a function without a record was there to be sampled. */
  if (!lines && (matching->has_changed || profile->source != SOURCE_COUNTERS))
    synthesize_counts(result.rebased, matching, options->is_whole_program, result.unsampled);
  matching_free(matching);
  return result;
}

void rebase_result_clear(struct rebase_result *result) {
  g_clear_pointer(&result->rebased, profile_free);
  g_clear_pointer(&result->records, g_array_unref);
  g_clear_pointer(&result->unsampled, g_hash_table_unref);
  g_clear_pointer(&result->old_units, g_ptr_array_unref);
}
