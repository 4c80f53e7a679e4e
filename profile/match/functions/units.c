#include "profile/match/functions/units.h"

#include "profile/match/functions/similarity.h"
#include "profile/model/units.h"

#include <math.h>
#include <string.h>

/* How alike the code must be when no symbol vouches for a unit. */
static const double SIMILARITY_WITH_NAME_AND_MAIN = 0.2, SIMILARITY_WITH_ONE_CLUE = 0.5;

static GArray *unit_features(const struct unit *unit, bool with_statics) {
  g_autoptr(GPtrArray) shapes = g_ptr_array_new();
  FOR_EACH_FUNCTION_OF (const struct function, function, unit)
    if (function->unit && function->shape && (with_statics || !function->is_static))
      g_ptr_array_add(shapes, function->shape);
  return features_of((const struct shape *const *)shapes->pdata, shapes->len);
}

static const struct shape *main_shape(const struct unit *unit) {
  FOR_EACH_FUNCTION_OF (const struct function, function, unit)
    if (strcmp(function->name, "main") == 0)
      return function->shape;
  return NULL;
}

/* What is compared of today's unit, worked out once for all the old ones. */
struct unit_traits {
  const struct unit *unit;
  GArray *features, *external_features, *main_features; /* The last is NULL without a `main`. */
  GHashTable *names;
};

static struct unit_traits traits_of(const struct unit *unit) {
  const struct shape *main = main_shape(unit);
  const struct unit_traits today = {unit, unit_features(unit, true), unit_features(unit, false),
                                    main ? features_of(&main, 1) : NULL,
                                    g_hash_table_new(NULL, NULL)};
  FOR_EACH_FUNCTION_OF (const struct function, function, unit)
    g_hash_table_add(today.names, (void *)function->name);
  return today;
}

static void traits_clear(struct unit_traits *today) {
  g_array_unref(today->features);
  g_array_unref(today->external_features);
  g_clear_pointer(&today->main_features, g_array_unref);
  g_hash_table_unref(today->names);
}

static double unit_similarity(const struct unit *old, const struct unit_traits *today,
                              bool with_statics) {
  g_autoptr(GArray) theirs = unit_features(old, with_statics);
  return features_similarity(theirs, with_statics ? today->features : today->external_features);
}

/* The share of OLD's static functions whose names TODAY has too. */
static double statics_kept(const struct unit *old, const struct unit_traits *today) {
  uint32_t statics = 0, kept = 0;
  FOR_EACH_FUNCTION_OF (const struct function, function, old) {
    statics += function->is_static;
    kept += function->is_static && g_hash_table_contains(today->names, function->name);
  }
  return statics ? (double)kept / statics : 0;
}

/* Any part of a program that is still there vouches for its `main`. */
static double program_similarity(const struct unit *old, const struct unit_traits *today) {
  const double weight_of_names = 0.75; /* Tools share names like `usage`. */
  const struct shape *main = main_shape(old);
  g_autoptr(GArray) theirs = main && today->main_features ? features_of(&main, 1) : NULL;
  const double mains = theirs ? features_similarity(theirs, today->main_features) : 0;
  return fmax(fmax(mains, unit_similarity(old, today, true)),
              weight_of_names * statics_kept(old, today));
}

/* How well the code bears out a common name or a common `main`; 0 if it does not. */
static double code_evidence(const struct unit *old, const struct unit_traits *today) {
  const bool name = have_same_stem(old->name, today->unit->name);
  const bool main = unit_defines_main(old) && unit_defines_main(today->unit);
  if (!name && !main)
    return 0;
  /* Two files called util.c may well share a static function, so the external ones must agree too.
   */
  const double evidence =
      main ? program_similarity(old, today)
           : fmin(unit_similarity(old, today, true), unit_similarity(old, today, false));
  const double needed = name && main ? SIMILARITY_WITH_NAME_AND_MAIN : SIMILARITY_WITH_ONE_CLUE;
  return evidence < needed ? 0 : evidence + name + (old->id == today->unit->id);
}

GPtrArray *recognise_units(const struct profile *profile, const struct unit *unit) {
  GPtrArray *recognised = g_ptr_array_new();
  g_autoptr(GPtrArray) units = sorted_units(profile->units);
  FOR_EACH_POINTER (struct unit, old, units)
    if (symbols_vouch_for(old, unit))
      g_ptr_array_add(recognised, old);
  bool lacks_main = unit_defines_main(unit);
  FOR_EACH_POINTER (const struct unit, old, recognised)
    lacks_main &= !unit_defines_main(old);
  if (recognised->len && !lacks_main)
    return recognised;

  struct unit_traits today = traits_of(unit);
  struct unit *best = NULL;
  double best_evidence = 0;
  FOR_EACH_POINTER (struct unit, old, units) {
    const double evidence =
        !recognised->len || unit_defines_main(old) ? code_evidence(old, &today) : 0;
    if (evidence > best_evidence) {
      best = old;
      best_evidence = evidence;
    }
  }
  traits_clear(&today);
  if (best)
    g_ptr_array_add(recognised, best);
  return recognised;
}
