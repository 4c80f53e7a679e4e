#include "profile/tool/merge/parts.h"

#include "profile/format/native/catalog.h"
#include "profile/model/foreign_names.h"
#include "profile/model/join.h"
#include "profile/rebase.h"
#include "profile/report/program.h"
#include "profile/tool/common/command.h"
#include "profile/tool/common/progress.h"

struct onto {
  const struct profile *target;
  GPtrArray *units;
  bool is_one_program;
  struct profile *sum; /* NULL until a unit has been matched. */
  uint64_t stats[STAT_COUNT];
  struct progress progress;
};

/* Taking only what a compile would read keeps the cost of a unit apart from the size of PILE. */
static void join_unit(struct profile **whole, struct program_staleness *program,
                      const struct profile *pile, struct catalog *catalog,
                      const struct profile *today, const struct unit *unit) {
  g_autoptr(profile_t) part = catalog_extract(catalog, today);
  for (int depth = 1; part; depth++) {
    g_autoptr(profile_t) wider = with_vanished_callees(today, part, depth);
    if (!wider)
      break;
    profile_free(part);
    part = catalog_extract(catalog, wider);
  }
  const struct match_options options = {.matcher = MATCHER_SHAPE, .all_versions = true};
  struct rebase_result match = rebase_unit(part ? part : pile, unit, &options);
  if (!*whole)
    *whole = profile_new_like(match.rebased);
  profile_join(*whole, match.rebased);
  program_staleness_add(program, unit->name, match.records);
  rebase_result_clear(&match);
}

static struct profile *match_unit_by_unit(struct onto *onto, const struct profile *pile,
                                          struct usable_samples *samples) {
  struct catalog *catalog = catalog_new(pile);
  struct profile *whole = NULL;
  struct program_staleness program = program_staleness_new();
  FOR_EACH_POINTER (const struct unit, unit, onto->units) {
    g_autoptr(profile_t) today = profile_describe_unit(onto->target, unit);
    join_unit(&whole, &program, pile, catalog, today, profile_import_unit(today, unit));
    progress_advance(&onto->progress, 1);
  }
  catalog_free(catalog);
  program_staleness_close(&program, pile);
  const struct program_totals totals = program_totals(&program);
  *samples = (struct usable_samples){totals.stats[STAT_SAMPLES], totals.stats[STAT_LOST_SAMPLES]};
  program_staleness_clear(&program);
  return whole;
}

static void add_pile(struct onto *onto, const struct profile *pile) {
  struct usable_samples samples;
  const bool is_at_once = onto->is_one_program && pile->source != SOURCE_FOREIGN;
  g_autoptr(profile_t) whole = is_at_once ? match_onto_program(pile, onto->target, &samples)
                                          : match_unit_by_unit(onto, pile, &samples);
  if (is_at_once)
    progress_advance(&onto->progress, onto->units->len);
  onto->stats[STAT_SAMPLES] = count_add(onto->stats[STAT_SAMPLES], samples.all);
  onto->stats[STAT_LOST_SAMPLES] = count_add(onto->stats[STAT_LOST_SAMPLES], samples.lost);
  if (whole && onto->sum)
    profile_absorb(onto->sum, whole);
  else if (whole)
    onto->sum = g_steal_pointer(&whole);
}

struct profile *match_onto(const GPtrArray *piles, const char *path, GError **error) {
  const struct profile *first = piles->pdata[0];
  g_autoptr(profile_t) target = profile_read(path, first->names, error);
  if (!target)
    return NULL;
  g_autoptr(GPtrArray) units = sorted_units(target->units);
  struct onto onto = {.target = target,
                      .units = units,
                      .is_one_program = is_one_program(units),
                      .progress = progress_start("Matching", (uint64_t)piles->len * units->len)};
  bool is_matched =
      units->len || fail(error, "%s: --onto needs a profile with shapes, as csspgo records", path);
  for (unsigned i = 0; i < piles->len && is_matched; i++)
    add_pile(&onto, piles->pdata[i]);
  progress_clear(&onto.progress);

  g_autoptr(profile_t) sum = onto.sum;
  const uint64_t lost = onto.stats[STAT_LOST_SAMPLES];
  if (is_matched && lost >= onto.stats[STAT_SAMPLES])
    is_matched = fail(error, "%s: no usable samples: none of the inputs' match its code", path);
  if (is_matched && lost)
    report_warning("%.3g%% of the samples match nothing in %s and are left out",
                   staleness_lost_percent(onto.stats), path);
  return is_matched ? g_steal_pointer(&sum) : NULL;
}
