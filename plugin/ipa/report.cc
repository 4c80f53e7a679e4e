#include "plugin/ipa/report.h"

#include "plugin/common/section.h"

namespace core {
extern "C" {
#include "profile/format/fragment.h"
#include "profile/format/stats.h"
#include "profile/model/demangle.h"
#include "profile/report/cause.h"
#include "profile/report/staleness.h"
}
} // namespace core

namespace csspgo {
namespace {

/* The source file without a line, so that a note reads "app.c: note: ...". */
location_t whole_file() {
  /* Files may still be open, of which this one would seem to be an include. */
  const unsigned depth = std::exchange(line_table->depth, 0);
  const bool listed_includes = std::exchange(line_table->trace_includes, false);
  linemap_add(line_table, LC_ENTER, false, main_input_filename, 0);
  const location_t place = linemap_line_start(line_table, 0, 0);
  line_table->trace_includes = listed_includes;
  line_table->depth = depth;
  return place;
}

std::string what_was_recovered(const core::record_staleness &row) {
  const uint64_t *stats = row.stats;
  const uint64_t samples = stats[core::STAT_SAMPLES];
  const uint64_t kept = core::count_subtract(samples, stats[core::STAT_LOST_SAMPLES]);
  return "recovered " + std::to_string(kept) + " of " + std::to_string(samples) + " samples and " +
         std::to_string(stats[core::STAT_RECOVERED_CALLSITES]) + " of " +
         std::to_string(stats[core::STAT_MISMATCHED_CALLSITES]) + " moved callsites";
}

void note_function(const core::record_staleness &row, const function_places &places,
                   location_t file) {
  g_autofree char *old_name = core::demangled_name(row.old_name);
  if (!row.name) {
    inform(file, "%qs is gone, and its %s samples are lost", old_name,
           std::to_string(row.stats[core::STAT_LOST_SAMPLES]).c_str());
    return;
  }
  g_autofree char *name = core::demangled_name(row.name);
  const auto place = places.find(row.name);
  const location_t at = place == places.end() ? file : place->second;
  const std::string outcome = what_was_recovered(row);
  if (row.state == core::MATCH_GIVEN_UP)
    inform(at, "%qs has changed and was not matched: %s", name, outcome.c_str());
  else if (row.name != row.old_name)
    inform(at, "%qs takes the profile of %qs: %s", name, old_name, outcome.c_str());
  else
    inform(at, "%qs has changed: %s", name, outcome.c_str());
}

void note_unit(const options &chosen, const uint64_t *stats, bool probe_based,
               const core::rebase_result &match, const function_places &places) {
  const location_t file = whole_file();
  g_auto(GStrv) sentences = core::staleness_report(stats, probe_based);
  for (char **sentence = sentences; *sentence; sentence++)
    inform(file, "%s", *sentence);
  if (match.probe_order == core::PROBE_ORDER_BLOCKS_FIRST)
    inform(file, "the profile has the old probe order, with all blocks before all calls");

  FOR_EACH_ELEMENT (const core::record_staleness, row, match.records) {
    if (row->hit_size_limit)
      inform(file, "%qs is past the matcher%'s size limit, so a cheaper matcher was used",
             row->name ? row->name : row->old_name);
    if (chosen.report == report_level::function && core::staleness_is_stale(row->stats))
      note_function(*row, places, file);
  }
}

/* Autoconf takes any message for the failure of a check, which would change the build. */
bool is_configure_check() {
  return g_str_has_prefix(lbasename(main_input_filename), "conftest.");
}

/* A profile from -O0 is always a mistake.  A file that the profile does not know often is not, so
   that takes an option that asks about the fit, or GCC's own for missing profiles. */
void note_cause(const options &chosen, const char *profile, core::staleness_cause cause) {
  if (cause == core::CAUSE_NONE || is_configure_check())
    return;
  const char *explanation = core::cause_explanation(cause);
  if (core::cause_is_unprofiled(cause) && global_options_set.x_warn_missing_profile)
    warning_at(whole_file(), OPT_Wmissing_profile, "%s: %s", profile, explanation);
  else if (cause == core::CAUSE_PROFILED_AT_O0 || chosen.report != report_level::none ||
           chosen.max_stale < 100)
    inform(whole_file(), "%s: %s", profile, explanation);
}

void persist(const core::unit &unit, const core::profile_extract &extract,
             const core::rebase_result &match, core::staleness_cause cause) {
  core::unit_stats stats = {};
  stats.unit_name = unit.name;
  stats.unit_id = unit.id;
  stats.profile_hash = extract.file_hash;
  stats.probe_based = extract.profile->probe_based;
  stats.cause = cause;
  stats.records = match.records;
  g_autoptr(GBytes) bytes = core::stats_encode(&stats);
  emit_section(STATS_SECTION, bytes);
}

void enforce_limit(const options &chosen, const uint64_t *stats) {
  const double lost = core::staleness_lost_percent(stats);
  if (lost <= chosen.max_stale)
    return;
  g_autofree char *amounts = g_strdup_printf(
      "%.3g%% of this file's samples are lost after matching, more than max-stale=%g allows", lost,
      chosen.max_stale);
  error_at(whole_file(), "profile %qs is too stale: %s", chosen.profile, amounts);
}

} // namespace

void report_staleness(const options &chosen, const core::unit &unit,
                      const core::profile_extract &extract, const core::rebase_result &match,
                      const function_places &places) {
  uint64_t stats[core::STAT_COUNT] = {};
  FOR_EACH_ELEMENT (const core::record_staleness, row, match.records)
    core::staleness_add(stats, row);

  if (chosen.report == report_level::always ||
      (chosen.report != report_level::none && core::staleness_is_stale(stats)))
    note_unit(chosen, stats, extract.profile->probe_based, match, places);
  const core::staleness_cause cause =
      core::find_cause(&unit, optimize, extract.profile->source, match.records, match.old_units);
  if (chosen.persist_staleness)
    persist(unit, extract, match, cause);
  enforce_limit(chosen, stats);
  note_cause(chosen, extract.name, cause);

  g_autoptr(GError) failure = nullptr;
  const core::rebased_unit rebased = {main_input_filename, match.rebased, match.old_units,
                                      match.records};
  if (chosen.rebase && !seen_error() &&
      !core::fragment_write(chosen.rebase, &rebased, chosen.profile, &extract, &failure))
    error_at(UNKNOWN_LOCATION, "%s", failure->message);
}

} // namespace csspgo
