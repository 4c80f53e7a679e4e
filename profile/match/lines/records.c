/* Which of a foreign profile's functions concern today's unit, and their contexts under today's
   names. */
#include "profile/match/lines/lines.h"

#include "profile/match/lines/dwarf_names.h"
#include "profile/model/gather.h"
#include "profile/model/guid.h"
#include "profile/model/layout.h"

#include <string.h>

/* Our own ".__uniq.N" has 64 bits and stands for a function; Clang's has 128, for a source file. */
enum { MAX_OWN_DIGITS = 20 };

struct candidate {
  const struct function *source;
  const char *name;             /* As today's unit has it. */
  const struct function *today; /* NULL for an orphan. */
  const char *number;           /* Of its ".__uniq.N". */
  uint64_t samples;
  struct function *taken_as; /* In the result, or NULL. */
};

struct search {
  const struct foreign_names *names;
  GPtrArray *candidates;    /* In canonical order. */
  GHashTable *candidate_of; /* By source. */
  GHashTable *inlined_as;   /* From an inlinee with a name of DWARF's to today's function. */
  const char *home;         /* Clang's number for today's unit, once it is known. */
};

static bool is_clangs(const char *number) {
  return number && strlen(number) > MAX_OWN_DIGITS;
}

static void list_candidates(struct search *search, const struct unit *unit) {
  const struct profile *profile = search->names->profile;
  const char *home = clang_unique_number(profile, unit->name);
  g_autoptr(GHashTable) orphans = g_hash_table_new(NULL, NULL);
  for (int depth = 0; depth < MAX_RENAME_DEPTH; depth++)
    find_vanished_callees(search->names, orphans);
  FOR_EACH_FUNCTION_OF (struct function, source, profile) {
    const struct candidate found = {.source = source,
                                    .name = todays_name(search->names, source->name),
                                    .today = todays_function(search->names, source->name),
                                    .number = unique_number(search->names, source->name)};
    if (!foreign_name_matters(search->names, source->name) &&
        !g_hash_table_contains(orphans, found.name))
      continue;
    struct candidate *candidate = g_memdup2(&found, sizeof found);
    g_ptr_array_add(search->candidates, candidate);
    g_hash_table_insert(search->candidate_of, source, candidate);
    if (found.number == home)
      search->home = home;
  }
}

/* Clang hashed a path that we do not know, but only its own unit calls a static by name. */
static void find_home(struct search *search, const struct function *caller, const char *callee) {
  const struct function *function = todays_function(search->names, callee);
  if (search->home || !function || !function->is_static || !caller || caller->is_static ||
      !caller->unit)
    return;
  const char *number = unique_number(search->names, callee);
  if (is_clangs(number))
    search->home = number;
}

struct inlinee_search {
  struct search *search;
  struct dwarf_names *dwarf_names;
};

/* Only a caller that concerns the unit says that such a name is one of the unit's. */
static void identify_inlinees(struct context *context, void *data) {
  const struct inlinee_search *state = data;
  const struct search *search = state->search;
  const struct function *caller = g_hash_table_lookup(search->inlined_as, context);
  if (!caller && !g_hash_table_contains(search->candidate_of, context->function))
    return;
  caller = caller ? caller : todays_function(search->names, context->function->name);
  FOR_EACH_POINTER (struct context, inlinee, context->children) {
    const struct function *today = function_of_inlinee(state->dwarf_names, inlinee, caller);
    if (today)
      g_hash_table_insert(search->inlined_as, inlinee, (void *)today);
  }
}

static void survey(struct context *context, void *data) {
  struct search *search = data;
  struct candidate *candidate = g_hash_table_lookup(search->candidate_of, context->function);
  if (!candidate || g_hash_table_contains(search->inlined_as, context))
    return;
  candidate->samples =
      count_add(candidate->samples, MAX(context->total, context_has_samples(context)));
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    find_home(search, candidate->today, target->callee);
  FOR_EACH_POINTER (const struct context, child, context->children)
    find_home(search, candidate->today, child->function->name);
}

static bool is_eligible(const struct search *search, const struct candidate *candidate) {
  return candidate->samples &&
         (!is_clangs(candidate->number) || ((!candidate->today || candidate->today->is_static) &&
                                            (!search->home || candidate->number == search->home)));
}

static int rank(const struct candidate *candidate) {
  const bool is_itself =
      candidate->today && candidate->number && !is_clangs(candidate->number) &&
      g_ascii_strtoull(candidate->number, NULL, 10) == function_id(candidate->today);
  const bool is_unchanged =
      candidate->today && candidate->source->checksum == candidate->today->checksum;
  return 4 * is_itself + 2 * is_unchanged + is_clangs(candidate->number);
}

static bool is_better(const struct candidate *a, const struct candidate *b) {
  return rank(a) != rank(b) ? rank(a) > rank(b) : a->samples > b->samples;
}

static struct function *take_as(struct line_profile *lines, const struct function *source,
                                const char *name) {
  struct function *function = profile_function(lines->profile, name, NULL, source->checksum);
  if (!function->shape) {
    function->shape = shape_new(1, 0, 0);
    g_hash_table_insert(lines->sources, function, g_ptr_array_new());
  }
  GPtrArray *sources = g_hash_table_lookup(lines->sources, function);
  if (!g_ptr_array_find(sources, source, NULL))
    g_ptr_array_add(sources, (void *)source);
  return function;
}

static void take(struct line_profile *lines, struct candidate *candidate) {
  candidate->taken_as = take_as(lines, candidate->source, candidate->name);
}

/* NULL if SOURCE does not concern the unit. */
static struct function *taken_function(const struct search *search, struct line_profile *lines,
                                       const struct context *source) {
  const struct function *today = g_hash_table_lookup(search->inlined_as, source);
  if (today)
    return source->total || context_has_samples(source)
               ? take_as(lines, source->function, today->name)
               : NULL;
  const struct candidate *candidate = g_hash_table_lookup(search->candidate_of, source->function);
  return candidate ? candidate->taken_as : NULL;
}

static void choose(const struct search *search, struct line_profile *lines) {
  g_autoptr(GHashTable) best_for = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (struct candidate, candidate, search->candidates) {
    const struct candidate *best = g_hash_table_lookup(best_for, candidate->name);
    if (is_eligible(search, candidate) && (!best || is_better(candidate, best)))
      g_hash_table_insert(best_for, (void *)candidate->name, candidate);
  }
  FOR_EACH_POINTER (struct candidate, clone, search->candidates) {
    struct candidate *best = g_hash_table_lookup(best_for, clone->name);
    if (best && !best->taken_as)
      take(lines, best);
    if (best && clone != best && clone->number == best->number &&
        clone->source->checksum == best->source->checksum)
      take(lines, clone);
  }
}

/* As LLVM's estimate, but past lines of 0: optimised code may have the first line on a cold path.
 */
static uint64_t first_count(const struct context *record) {
  const struct location_count *first = NULL;
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts)
    first = first || !line->count ? first : line;
  FOR_EACH_POINTER (const struct context, inlinee, record->children) {
    if (first && location_compare(first->location, inlinee->callsite) <= 0)
      break;
    if (inlinee->total)
      return first_count(inlinee);
  }
  return first ? first->count : record->total > 0;
}

/* A nested profile's heads count only the calls that were not inlined. */
static uint64_t entries(const struct profile *profile, const struct context *context) {
  if (name_is_fragment(context->function->name))
    return 0;
  if (!context->head && !profile->probe_based && profile->layout != LAYOUT_CS)
    return first_count(context);
  return context->head ? context->head : context_entry_estimate(context, profile->layout);
}

/* DWARF knows a piece by its function's name, and puts the call to it on the first line. */
static bool is_own_fragment(const struct foreign_names *names, const struct context *record,
                            struct location site, const char *name) {
  return (name_is_fragment(name) || (!names->profile->probe_based && !site.offset)) &&
         todays_name(names, name) == record->function->name;
}

static const char *name_of(const struct search *search, const struct context *source) {
  const struct function *today = g_hash_table_lookup(search->inlined_as, source);
  return today ? today->name : source->function->name;
}

/* LLVM lists no call where it inlined one.  Where it lists some, they may be the same ones. */
static void add_inlined_call(const struct search *search, struct context *record,
                             const struct context *inlinee) {
  const struct foreign_names *names = search->names;
  const char *callee = todays_name(names, name_of(search, inlinee));
  const uint64_t calls = entries(names->profile, inlinee);
  if (!calls || is_own_fragment(names, record, inlinee->callsite, callee))
    return;
  const uint64_t unlisted =
      count_subtract(calls, context_target_count(record, inlinee->callsite, callee));
  const uint64_t uncounted = count_subtract(calls, context_count(record, inlinee->callsite));
  context_add_target(record, inlinee->callsite, callee, unlisted);
  context_add_count(record, inlinee->callsite, uncounted);
}

static struct context *own_record(const struct search *search, struct function *function,
                                  const struct context *source) {
  const struct foreign_names *names = search->names;
  struct context *record = context_new(function);
  record->has_record = source->has_record;
  record->head = entries(names->profile, source);
  record->total = source->total;
  g_array_append_vals(record->counts, source->counts->data, source->counts->len);
  FOR_EACH_ELEMENT (const struct call_target, target, source->targets)
    if (!is_own_fragment(names, record, target->location, target->callee))
      context_add_target(record, target->location, todays_name(names, target->callee),
                         target->count);
  if (names->profile->layout == LAYOUT_NESTED)
    FOR_EACH_POINTER (const struct context, inlinee, source->children)
      record->total = count_subtract(record->total, inlinee->total);
  if (source->has_record)
    FOR_EACH_POINTER (const struct context, inlinee, source->children)
      add_inlined_call(search, record, inlinee);
  return record;
}

static void gather(const struct search *search, struct line_profile *lines,
                   struct gatherer *gatherer, const struct context *source,
                   struct context *caller) {
  const struct foreign_names *names = search->names;
  if (inlinee_is_duplicate(names->profile, source))
    return;
  struct function *function = taken_function(search, lines, source);
  struct context *context = NULL;
  if (function) {
    const bool is_fragment =
        caller && is_own_fragment(names, caller, source->callsite, name_of(search, source));
    context = !caller       ? function_root(function)
              : is_fragment ? caller
                            : gather_child(gatherer, caller, source->callsite, function);
    struct context *record = own_record(search, function, source);
    record->head = is_fragment ? 0 : record->head;
    gather_record(gatherer, context, record);
    context_free(record);
  }
  FOR_EACH_POINTER (const struct context, child, source->children)
    gather(search, lines, gatherer, child, context);
}

struct line_profile *line_profile_new(const struct profile *original, const struct unit *unit) {
  struct line_profile *lines = g_new0(struct line_profile, 1);
  lines->profile = profile_new_like(original);
  lines->profile->layout = LAYOUT_CS;
  lines->sources = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  lines->names = foreign_names_new(original, unit, profile_has_guids(original));

  g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) candidate_of = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) inlined_as = g_hash_table_new(NULL, NULL);
  struct search search = {&lines->names, candidates, candidate_of, inlined_as, NULL};
  list_candidates(&search, unit);
  if (!original->probe_based) {
    struct dwarf_names dwarf_names = {.names = &lines->names};
    profile_walk(original, identify_inlinees, &(struct inlinee_search){&search, &dwarf_names});
    dwarf_names_clear(&dwarf_names);
  }
  profile_walk(original, survey, &search);
  choose(&search, lines);

  g_autoptr(GPtrArray) sources = sorted_functions(original->functions);
  struct gatherer gatherer = {0};
  FOR_EACH_POINTER (const struct function, source, sources)
    if (source->root)
      gather(&search, lines, &gatherer, source->root, NULL);
  gather_finish(&gatherer);
  return lines;
}

void line_profile_free(struct line_profile *lines) {
  profile_free(lines->profile);
  g_hash_table_unref(lines->sources);
  foreign_names_clear(&lines->names);
  g_free(lines);
}
