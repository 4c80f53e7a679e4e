#include "profile/match/lines/lines.h"

#include "profile/match/lines/counts.h"
#include "profile/model/guid.h"
#include "profile/model/probe_order.h"

struct match {
  const struct claim *claim;
  struct placement placement;
  struct function *rebased; /* NULL if it is dropped. */
  struct context *base;     /* The sum of the records that get no context of their own. */
};

struct rebasing {
  enum numbering numbering;
  GHashTable *match_of; /* By today's function. */
};

/* Clang's checksum is a count of calls, four times a count of edges, and a CRC; ours is a hash. */
static bool looks_like_clangs(uint64_t checksum) {
  return checksum >> 58 == 0 && (checksum >> 32) % 4 == 0;
}

static bool is_unchanged(const struct claim *claim) {
  return claim_source(claim)->checksum == claim->function->checksum;
}

static enum numbering find_numbering(const struct profile *profile, const GPtrArray *claims) {
  if (!profile->probe_based)
    return BY_LINE;
  uint32_t clangs = 0;
  FOR_EACH_POINTER (const struct claim, claim, claims) {
    if (is_unchanged(claim))
      return BY_OUR_PROBES;
    clangs += looks_like_clangs(claim_source(claim)->checksum);
  }
  return 2 * clangs > claims->len ? BY_CLANG_PROBES : BY_OUR_PROBES;
}

static uint64_t count_fits(const GPtrArray *claims, struct placement_rules rules,
                           enum probe_order order) {
  uint64_t fits = 0;
  rules.probe_order = order;
  FOR_EACH_POINTER (const struct claim, claim, claims)
    if (is_unchanged(claim))
      fits += count_unmoved_fits(claim, &rules);
  return fits;
}

/* The calls of unchanged functions are better evidence than the vote. */
static enum probe_order find_probe_order(const struct profile *profile, const GPtrArray *claims,
                                         struct placement_rules rules) {
  if (profile->probe_order || rules.numbering == BY_LINE)
    return profile->probe_order;
  const uint64_t old = count_fits(claims, rules, PROBE_ORDER_BLOCKS_FIRST);
  const uint64_t new = count_fits(claims, rules, PROBE_ORDER_INTERLEAVED);
  if (old == new)
    return profile_probe_order(profile);
  return old > new ? PROBE_ORDER_BLOCKS_FIRST : PROBE_ORDER_INTERLEAVED;
}

static uint32_t probe_of_call(const struct shape *shape, uint32_t call) {
  uint32_t block = 0;
  for (uint32_t end = shape->block_count; end - block > 1;) {
    const uint32_t middle = block + (end - block) / 2;
    *(shape->blocks[middle].first_call <= call ? &block : &end) = middle;
  }
  return shape_call_probe(block, call);
}

/* Inference gives 1 to every block that may have run, which would drown a context of few samples.
 */
static bool stands_alone(const struct context *record) {
  uint64_t samples = 0;
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts)
    samples = count_add(samples, line->count);
  return samples >= record->function->shape->block_count;
}

/* The context for RECORD under CALLER, or NULL if today's code has no such call. */
static struct context *find_context(const struct rebasing *rebasing, const struct context *record,
                                    struct context *caller, struct function *callee) {
  const struct match *calling = g_hash_table_lookup(rebasing->match_of, record->parent->function);
  const struct placed_call *call =
      find_call(calling->placement.calls, record->callsite.offset, callee->name);
  if (!call)
    return NULL;
  const uint32_t probe = probe_of_call(caller->function->shape, call->call);
  return context_child(caller, probe_location(probe), callee);
}

static void rebase_tree(const struct rebasing *rebasing, const struct context *record,
                        struct context *caller) {
  const struct match *match = g_hash_table_lookup(rebasing->match_of, record->function);
  struct context *context = NULL;
  if (match->rebased && record_has_samples(record)) {
    if (caller && stands_alone(record))
      context = find_context(rebasing, record, caller, match->rebased);
    if (context) {
      add_foreign_counts(context, record, &match->placement, rebasing->numbering);
    } else {
      context = function_root(match->rebased);
      context_add_record(match->base, record, 1);
    }
  }
  FOR_EACH_POINTER (const struct context, child, record->children)
    rebase_tree(rebasing, child, context);
}

static void rebase_claims(const struct rebasing *rebasing, const GPtrArray *claims) {
  FOR_EACH_POINTER (const struct claim, claim, claims)
    rebase_tree(rebasing, claim->root, NULL);
  FOR_EACH_POINTER (const struct claim, claim, claims) {
    const struct match *match = g_hash_table_lookup(rebasing->match_of, claim->function);
    if (record_has_samples(match->base))
      add_foreign_counts(match->rebased->root, match->base, &match->placement, rebasing->numbering);
  }
}

/* The first row has the statistics; the others only say that a clone is claimed. */
static void add_rows(GArray *rows, const struct match *match) {
  FOR_EACH_POINTER (const struct function, source, match->claim->sources) {
    struct record_staleness row = {.record_id = function_id(source),
                                   .old_name = match->claim->function->name,
                                   .name = match->claim->function->name,
                                   .is_shared = true,
                                   .state = MATCH_EXACT};
    if (source == claim_source(match->claim)) {
      row.state = match->placement.state;
      row.hit_size_limit = match->placement.hit_size_limit;
      for (int i = 0; i < STAT_COUNT; i++)
        row.stats[i] = match->placement.stats[i];
    }
    g_array_append_val(rows, row);
  }
}

static void free_match(void *data) {
  struct match *match = data;
  placement_clear(&match->placement);
  context_free(match->base);
  g_free(match);
}

static struct match *new_match(const struct claim *claim, const struct placement_rules *rules,
                               struct profile *rebased, struct unit *unit) {
  struct match match = {claim, place_claim(claim, rules), NULL, context_new(claim->root->function)};
  const bool is_dropped = match.placement.state == MATCH_GIVEN_UP && rules->matcher == MATCHER_NONE;
  if (record_has_samples(claim->flat) && !is_dropped) {
    match.rebased = profile_import_function(rebased, claim->function);
    g_hash_table_add(unit->functions, match.rebased);
  }
  return g_memdup2(&match, sizeof match);
}

struct rebase_result match_foreign(const struct profile *profile, const struct unit *unit,
                                   const struct match_options *options) {
  struct foreign_names names = foreign_names_new(profile, unit, profile_has_guids(profile));
  g_autoptr(GPtrArray) claims = claim_foreign_records(&names, unit);
  struct placement_rules rules = {&names, find_numbering(profile, claims), options->probe_order,
                                  options->matcher};
  if (!rules.probe_order)
    rules.probe_order = find_probe_order(profile, claims, rules);

  const struct rebase_result result = {
      .rebased = profile_new_collected(profile->names, SOURCE_SAMPLES),
      .records = g_array_new(false, false, sizeof(struct record_staleness)),
      .unsampled = g_hash_table_new(NULL, NULL),
      .old_units = g_ptr_array_new(),
      .probe_order = rules.numbering == BY_LINE ? PROBE_ORDER_UNKNOWN : rules.probe_order,
  };
  struct unit *rebased_unit = profile_import_unit(result.rebased, unit);
  g_autoptr(GHashTable) match_of = g_hash_table_new_full(NULL, NULL, NULL, free_match);
  FOR_EACH_POINTER (const struct claim, claim, claims) {
    struct match *match = new_match(claim, &rules, result.rebased, rebased_unit);
    g_hash_table_insert(match_of, (void *)claim->function, match);
    if (record_has_samples(claim->flat))
      add_rows(result.records, match);
  }
  rebase_claims(&(struct rebasing){rules.numbering, match_of}, claims);
  foreign_names_clear(&names);
  return result;
}
