#include "profile/match/units.h"

#include "profile/match/likeness.h"

#include <math.h>
#include <string.h>

/* How alike the code must be when no symbol vouches for a unit. */
static const double LIKENESS_WITH_NAME_AND_MAIN = 0.2, LIKENESS_WITH_ONE_CLUE = 0.5;

static bool defines_main(const struct unit *unit) {
  return g_ptr_array_find_with_equal_func(unit->symbols, "main", g_str_equal, NULL);
}

uint32_t units_common_symbols(const struct unit *a, const struct unit *b) {
  uint32_t common = 0;
  for (uint32_t i = 0, j = 0; i < a->symbols->len && j < b->symbols->len;) {
    const int order = strcmp(a->symbols->pdata[i], b->symbols->pdata[j]);
    common += order == 0 && strcmp(a->symbols->pdata[i], "main") != 0;
    i += order <= 0;
    j += order >= 0;
  }
  return common;
}

/* The extension may change, as when a project moves from C to C++. */
static bool have_same_stem(const struct unit *a, const struct unit *b) {
  const char *dot = strrchr(a->name, '.');
  return dot ? strncmp(a->name, b->name, dot - a->name + 1) == 0 : a->name == b->name;
}

/* A unit that only gave a few functions to today's lives on under its own name. */
static bool symbols_vouch_for(const struct unit *old, const struct unit *today) {
  const uint32_t common = units_common_symbols(old, today);
  return common &&
         (have_same_stem(old, today) || 2 * common > old->symbols->len - defines_main(old));
}

static GArray *unit_features(const struct unit *unit, bool with_statics) {
  g_autoptr(GPtrArray) shapes = g_ptr_array_new();
  g_autoptr(GPtrArray) functions = sorted_functions(unit->functions);
  FOR_EACH_POINTER (const struct function, function, functions)
    if (function->unit && function->shape && (with_statics || !function->is_static))
      g_ptr_array_add(shapes, function->shape);
  return features_of((const struct shape *const *)shapes->pdata, shapes->len);
}

static double unit_likeness(const struct unit *a, const struct unit *b, bool with_statics) {
  g_autoptr(GArray) ours = unit_features(a, with_statics);
  g_autoptr(GArray) theirs = unit_features(b, with_statics);
  return features_likeness(ours, theirs);
}

/* The share of OLD's static functions whose names TODAY has too. */
static double statics_kept(const struct unit *old, const struct unit *today) {
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) ours = sorted_functions(today->functions);
  FOR_EACH_POINTER (const struct function, function, ours)
    g_hash_table_add(names, (void *)function->name);
  uint32_t statics = 0, kept = 0;
  g_autoptr(GPtrArray) theirs = sorted_functions(old->functions);
  FOR_EACH_POINTER (const struct function, function, theirs) {
    statics += function->is_static;
    kept += function->is_static && g_hash_table_contains(names, function->name);
  }
  return statics ? (double)kept / statics : 0;
}

static const struct shape *main_shape(const struct unit *unit) {
  g_autoptr(GPtrArray) functions = sorted_functions(unit->functions);
  FOR_EACH_POINTER (const struct function, function, functions)
    if (strcmp(function->name, "main") == 0)
      return function->shape;
  return NULL;
}

/* Any part of a program that is still there vouches for its `main`. */
static double program_likeness(const struct unit *old, const struct unit *today) {
  const double worth_of_names = 0.75; /* Tools share names like `usage`. */
  const struct shape *theirs = main_shape(old), *ours = main_shape(today);
  const double mains = theirs && ours ? shape_likeness(theirs, ours) : 0;
  return fmax(fmax(mains, unit_likeness(old, today, true)),
              worth_of_names * statics_kept(old, today));
}

/* How well the code bears out a common name or a common `main`; 0 if it does not. */
static double code_evidence(const struct unit *old, const struct unit *today) {
  const bool name = have_same_stem(old, today), main = defines_main(old) && defines_main(today);
  if (!name && !main)
    return 0;
  /* Two files called util.c may well share a static function, so the external ones must agree too.
   */
  const double evidence =
      main ? program_likeness(old, today)
           : fmin(unit_likeness(old, today, true), unit_likeness(old, today, false));
  const double needed = name && main ? LIKENESS_WITH_NAME_AND_MAIN : LIKENESS_WITH_ONE_CLUE;
  return evidence < needed ? 0 : evidence + name + (old->id == today->id);
}

GPtrArray *recognise_units(const struct profile *profile, const struct unit *unit) {
  GPtrArray *recognised = g_ptr_array_new();
  g_autoptr(GPtrArray) units = sorted_units(profile->units);
  FOR_EACH_POINTER (struct unit, old, units)
    if (symbols_vouch_for(old, unit) || (old->id == unit->id && !defines_main(unit)))
      g_ptr_array_add(recognised, old);
  bool lacks_main = defines_main(unit);
  FOR_EACH_POINTER (const struct unit, old, recognised)
    lacks_main &= !defines_main(old);
  if (recognised->len && !lacks_main)
    return recognised;

  struct unit *best = NULL;
  double best_evidence = 0;
  FOR_EACH_POINTER (struct unit, old, units) {
    const double evidence = !recognised->len || defines_main(old) ? code_evidence(old, unit) : 0;
    if (evidence > best_evidence) {
      best = old;
      best_evidence = evidence;
    }
  }
  if (best)
    g_ptr_array_add(recognised, best);
  return recognised;
}
