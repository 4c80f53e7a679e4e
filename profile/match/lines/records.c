#include "profile/match/lines/records.h"

#include "profile/model/gather.h"
#include "profile/model/layout.h"

#include <string.h>

/* Our own ".__uniq.N" has 64 bits and stands for a function; Clang's has 128, for a source file. */
enum { MAX_OWN_DIGITS = 20 };

struct candidate {
  const struct function *source, *today;
  const char *number; /* Of its ".__uniq.N". */
  uint64_t samples;
  struct claim *claim; /* If it is taken. */
};

struct search {
  const struct foreign_names *names;
  GPtrArray *candidates;    /* In canonical order. */
  GHashTable *candidate_of; /* By source. */
  const char *home;         /* Clang's number for today's unit, once it is known. */
};

static bool is_clangs(const char *number) {
  return number && strlen(number) > MAX_OWN_DIGITS;
}

static void list_candidates(struct search *search, const struct unit *unit) {
  const struct profile *profile = search->names->profile;
  const char *home = clang_unique_number(profile, unit->name);
  g_autoptr(GPtrArray) sources = sorted_functions(profile->functions);
  FOR_EACH_POINTER (struct function, source, sources) {
    const struct candidate found = {.source = source,
                                    .today = todays_function(search->names, source->name),
                                    .number = unique_number(search->names, source->name)};
    if (!found.today)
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
  if (search->home || !function || !function->is_static || caller->is_static || !caller->unit)
    return;
  const char *number = unique_number(search->names, callee);
  if (is_clangs(number))
    search->home = number;
}

static void survey(struct context *context, void *data) {
  struct search *search = data;
  struct candidate *candidate = g_hash_table_lookup(search->candidate_of, context->function);
  if (!candidate)
    return;
  candidate->samples =
      count_add(candidate->samples, MAX(context->total, record_has_samples(context)));
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    find_home(search, candidate->today, target->callee);
  FOR_EACH_POINTER (const struct context, child, context->children)
    find_home(search, candidate->today, child->function->name);
}

static bool is_eligible(const struct search *search, const struct candidate *candidate) {
  return candidate->samples &&
         (!is_clangs(candidate->number) ||
          (candidate->today->is_static && (!search->home || candidate->number == search->home)));
}

static int rank(const struct candidate *candidate) {
  const bool is_itself =
      candidate->number && !is_clangs(candidate->number) &&
      g_ascii_strtoull(candidate->number, NULL, 10) == function_id(candidate->today);
  const bool is_unchanged = candidate->source->checksum == candidate->today->checksum;
  return 4 * is_itself + 2 * is_unchanged + is_clangs(candidate->number);
}

static bool is_better(const struct candidate *a, const struct candidate *b) {
  return rank(a) != rank(b) ? rank(a) > rank(b) : a->samples > b->samples;
}

static void free_claim(void *data) {
  struct claim *claim = data;
  g_ptr_array_unref(claim->sources);
  context_free(claim->root);
  context_free(claim->flat);
  g_free(claim);
}

static struct claim *new_claim(const struct candidate *best) {
  struct function *function = (struct function *)best->today;
  const struct claim claim = {function, g_ptr_array_new(), context_new(function),
                              context_new(function)};
  g_ptr_array_add(claim.sources, (void *)best->source);
  return g_memdup2(&claim, sizeof claim);
}

static GPtrArray *choose(const struct search *search, const struct unit *unit) {
  g_autoptr(GHashTable) best_for = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (struct candidate, candidate, search->candidates) {
    const struct candidate *best = g_hash_table_lookup(best_for, candidate->today);
    if (is_eligible(search, candidate) && (!best || is_better(candidate, best)))
      g_hash_table_insert(best_for, (void *)candidate->today, candidate);
  }
  GPtrArray *claims = g_ptr_array_new_with_free_func(free_claim);
  g_autoptr(GPtrArray) functions = sorted_functions(unit->functions);
  FOR_EACH_POINTER (const struct function, function, functions) {
    struct candidate *best = g_hash_table_lookup(best_for, function);
    if (best)
      g_ptr_array_add(claims, best->claim = new_claim(best));
  }
  FOR_EACH_POINTER (struct candidate, clone, search->candidates) {
    const struct candidate *best = g_hash_table_lookup(best_for, clone->today);
    if (best && clone != best && clone->number == best->number &&
        clone->source->checksum == best->source->checksum) {
      clone->claim = best->claim;
      g_ptr_array_add(best->claim->sources, (void *)clone->source);
    }
  }
  return claims;
}

/* A nested profile's heads count only the calls that were not inlined. */
static uint64_t entries(const struct profile *profile, const struct context *context) {
  if (name_is_fragment(context->function->name))
    return 0;
  return context->head ? context->head : context_entry_estimate(context, profile->layout);
}

static bool is_own_fragment(const struct foreign_names *names, const struct context *record,
                            const char *name) {
  return name_is_fragment(name) && todays_name(names, name) == record->function->name;
}

/* LLVM lists no call where it inlined one.  Where it lists some, they may be the same ones. */
static void add_inlined_call(const struct foreign_names *names, struct context *record,
                             const struct context *inlinee) {
  const char *callee = todays_name(names, inlinee->function->name);
  const uint64_t calls = entries(names->profile, inlinee);
  if (!calls)
    return;
  const uint64_t unlisted =
      count_subtract(calls, context_target_count(record, inlinee->callsite, callee));
  const uint64_t uncounted = count_subtract(calls, context_count(record, inlinee->callsite));
  context_add_target(record, inlinee->callsite, callee, unlisted);
  context_add_count(record, inlinee->callsite, uncounted);
}

static struct context *own_record(const struct foreign_names *names, const struct claim *claim,
                                  const struct context *source) {
  struct context *record = context_new(claim->root->function);
  record->has_record = source->has_record;
  record->head = entries(names->profile, source);
  record->total = source->total;
  g_array_append_vals(record->counts, source->counts->data, source->counts->len);
  FOR_EACH_ELEMENT (const struct call_target, target, source->targets)
    if (!is_own_fragment(names, record, target->callee))
      context_add_target(record, target->location, todays_name(names, target->callee),
                         target->count);
  if (names->profile->layout == LAYOUT_NESTED)
    FOR_EACH_POINTER (const struct context, inlinee, source->children)
      record->total = count_subtract(record->total, inlinee->total);
  if (source->has_record)
    FOR_EACH_POINTER (const struct context, inlinee, source->children)
      add_inlined_call(names, record, inlinee);
  return record;
}

bool record_has_samples(const struct context *record) {
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts)
    if (line->count)
      return true;
  return record->head > 0;
}

static void gather(const struct search *search, struct gatherer *gatherer,
                   const struct context *source, struct context *caller) {
  const struct foreign_names *names = search->names;
  if (inlinee_is_duplicate(names->profile, source))
    return;
  const struct candidate *candidate = g_hash_table_lookup(search->candidate_of, source->function);
  const struct claim *claim = candidate ? candidate->claim : NULL;
  struct context *context = NULL;
  if (claim) {
    context = !caller ? claim->root
              : is_own_fragment(names, caller, source->function->name)
                  ? caller
                  : gather_child(gatherer, caller, source->callsite, claim->root->function);
    struct context *record = own_record(names, claim, source);
    gather_record(gatherer, context, record);
    gather_record(gatherer, claim->flat, record);
    context_free(record);
  }
  FOR_EACH_POINTER (const struct context, child, source->children)
    gather(search, gatherer, child, context);
}

GPtrArray *claim_foreign_records(const struct foreign_names *names, const struct unit *unit) {
  g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) candidate_of = g_hash_table_new(NULL, NULL);
  struct search search = {names, candidates, candidate_of, NULL};
  list_candidates(&search, unit);
  profile_walk(names->profile, survey, &search);
  GPtrArray *claims = choose(&search, unit);
  g_autoptr(GPtrArray) sources = sorted_functions(names->profile->functions);
  struct gatherer gatherer = {0};
  FOR_EACH_POINTER (const struct function, source, sources)
    if (source->root)
      gather(&search, &gatherer, source->root, NULL);
  gather_finish(&gatherer);
  return claims;
}
