/* The stats section, and the sums made of it. */
#include "profile/format/stats.h"
#include "profile/report/program.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  g_autoptr(GArray) units = stats_array_new();
  g_autoptr(GError) error = NULL;
  if (!stats_decode(data, size, "input", names, units, &error))
    return 0;
  struct program_staleness program = program_staleness_new();
  FOR_EACH_ELEMENT (const struct unit_stats, unit, units)
    program_staleness_add(&program, unit->unit_name, unit->records);
  g_ptr_array_unref(program_stale_rows(&program));
  g_strfreev(staleness_report(program_totals(&program).stats, true));
  program_staleness_clear(&program);
  return 0;
}
