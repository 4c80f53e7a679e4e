#include "profile/match/locations.h"

#include "profile/match/cfg/anchors.h"
#include "profile/match/cfg/blocks.h"
#include "profile/match/cfg/guesses.h"

/* The share of a function's executions that must lie in recognised blocks: for its counts to be
   used at all, and for a callee that still exists to count as folded into it. */
static const double LEAST_RECOGNISED = 0.2, LEAST_FOLDED = 0.5;
/* Code that moved between functions has other operands, and is often known by its place alone. */
static const double CREDIT_FOR_PLACE = 0.5;

struct splicing {
  const struct lineage *lineage;
  GHashTable *called_today;
};

/* A straight line without calls has nothing to pair but its entry count. */
static bool is_worth_splicing(const struct shape *shape) {
  return shape->call_count || shape->edge_count >= shape->block_count || shape->block_count > 2;
}

static const struct function *choose_new_callee(const struct function *caller G_GNUC_UNUSED,
                                                struct location site G_GNUC_UNUSED,
                                                const char *callee, void *data) {
  const struct splicing *splicing = data;
  const struct heir *heir = g_hash_table_lookup(splicing->lineage->heir_named, callee);
  return heir && !heir_record(heir) && is_worth_splicing(heir->function->shape) ? heir->function
                                                                                : NULL;
}

static const struct function *choose_vanished_callee(const struct function *caller,
                                                     struct location site, const char *callee,
                                                     void *data) {
  const struct splicing *splicing = data;
  const struct lineage *lineage = splicing->lineage;
  const struct record *record = g_hash_table_lookup(lineage->record_named, callee);
  if (!record || g_hash_table_contains(splicing->called_today, lineage_today_name(lineage, callee)))
    return NULL;
  return context_count(lineage_record(lineage, caller)->flat, site) ? record->function : NULL;
}

static void rename_callees(const struct lineage *lineage, struct shape *shape) {
  for (uint32_t i = 0; i < shape->call_count; i++)
    shape->calls[i].callee = lineage_today_name(lineage, shape->calls[i].callee);
}

static struct mapping *map_by_shapes(const struct lineage *lineage, const struct heir *heir) {
  g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
  struct splicing splicing = {lineage, called};
  struct expansion *today = expand_function(heir->function, choose_new_callee, &splicing);
  for (uint32_t i = 0; i < today->shape->call_count; i++)
    g_hash_table_add(called, (void *)today->shape->calls[i].callee);
  struct expansion *old =
      expand_function(heir_record(heir)->function, choose_vanished_callee, &splicing);
  rename_callees(lineage, old->shape);
  struct mapping *mapping = mapping_new(today, old);
  link_by_shapes(mapping);
  return mapping;
}

static uint64_t old_count(const struct lineage *lineage, const struct expansion *old,
                          uint32_t frame, struct location location) {
  const struct record *record = lineage_record(lineage, expansion_frame(old, frame)->function);
  return context_count(record->flat, location);
}

/* What became of one old frame, by its function's summed counts. */
struct frame_fate {
  uint64_t kept;             /* Samples that reach a block. */
  double weight, recognised; /* Executions of blocks that do something. */
};

/* By old block, how surely its count reaches today's code. */
static enum certainty *find_kept_blocks(const struct mapping *mapping) {
  const struct shape *today = mapping->today->shape, *old = mapping->old->shape;
  enum certainty *kept = g_new0(enum certainty, old->block_count);
  for (uint32_t i = 0; i < today->edge_count; i++)
    if (mapping->edges[i].old != NO_INDEX)
      kept[old->edges[mapping->edges[i].old].target] = COUNT_ROUGH;
  for (uint32_t i = 0; i < old->call_count; i++)
    if (mapping->today_calls[i] != NO_INDEX)
      kept[mapping->old->calls[i].block] = COUNT_MEASURED;
  for (const struct link *link = mapping->blocks; link < mapping->blocks + today->block_count;
       link++)
    if (link->old != NO_INDEX)
      kept[link->old] = MAX(kept[link->old], MAX(link->certainty, COUNT_ROUGH));
  kept[0] = MAX(kept[0], COUNT_ROUGH);
  return kept;
}

static struct frame_fate *weigh_frames(const struct lineage *lineage,
                                       const struct mapping *mapping) {
  const struct expansion *old = mapping->old;
  struct frame_fate *fates = g_new0(struct frame_fate, old->frames->len);
  g_autofree enum certainty *kept = find_kept_blocks(mapping);
  for (uint32_t i = 0; i < old->shape->block_count; i++) {
    const struct piece *piece = &old->pieces[i];
    const struct shape_block *block = &old->shape->blocks[i];
    struct frame_fate *fate = &fates[piece->frame];
    const uint64_t count = old_count(lineage, old, piece->frame, piece->location);
    const bool is_idle = block_is_empty(block) || (block->returns && !block->call_count);
    fate->weight += is_idle ? 0 : (double)count;
    const bool is_placed = kept[i] && i != expansion_frame(old, piece->frame)->first_block &&
                           mapping_is_spliced(mapping);
    const double credit = kept[i] == COUNT_MEASURED ? 1 : is_placed ? CREDIT_FOR_PLACE : 0;
    fate->recognised += is_idle ? 0 : credit * (double)count;
    if (piece->is_first && (kept[i] || (is_idle && !block->edge_count)))
      fate->kept = count_add(fate->kept, count);
    for (uint32_t call = block->first_call; kept[i] && call < block->first_call + block->call_count;
         call++)
      fate->kept =
          count_add(fate->kept, old_count(lineage, old, piece->frame, old->calls[call].location));
  }
  return fates;
}

/* Nothing is risked on a function without branches. */
static bool is_too_poor(const struct mapping *mapping, const struct frame_fate *fates) {
  const struct shape *today = mapping->today->shape;
  bool branches = false;
  for (uint32_t i = 0; i < today->block_count; i++)
    branches |= today->blocks[i].test_hash != 0;
  for (uint32_t i = 0; i < mapping->old->frames->len; i++)
    if (fates[i].recognised >= LEAST_RECOGNISED * fates[i].weight &&
        (i == 0 || fates[i].weight > 0))
      return false;
  return branches;
}

static void add_site(GArray *sites, struct location location, const char *callee) {
  const struct site site = {.location = location, .is_call = true, .callee = callee};
  g_array_append_val(sites, site);
}

static const char *old_callee(const struct shape *shape, struct location location) {
  return shape->calls[shape_find_probe(shape, location.offset).call].callee;
}

/* Today's calls at their old locations and under their old names. */
static GArray *linked_sites(const struct mapping *mapping) {
  const struct expansion *old = mapping->old;
  const struct shape *own = expansion_frame(old, 0)->function->shape;
  GArray *sites = g_array_new(false, false, sizeof(struct site));
  for (uint32_t i = 0; i < old->shape->call_count; i++)
    if (mapping->today_calls[i] != NO_INDEX && old->pieces[old->calls[i].block].frame == 0)
      add_site(sites, old->calls[i].location, old_callee(own, old->calls[i].location));
  for (uint32_t i = 1; i < old->frames->len; i++) {
    const struct frame *frame = expansion_frame(old, i);
    if (frame->parent == 0 && mapping->absorbs[i])
      add_site(sites, frame->callsite, old_callee(own, frame->callsite));
  }
  return sites;
}

static void absorb_frames(const struct lineage *lineage, struct heir *heir,
                          struct frame_fate *fates) {
  struct mapping *mapping = heir->mapping;
  const struct expansion *old = mapping->old;
  for (uint32_t i = old->frames->len; i-- > 1;) {
    const struct frame *frame = expansion_frame(old, i);
    struct record *record = lineage_record(lineage, frame->function);
    const double needed = record->heir ? LEAST_FOLDED : LEAST_RECOGNISED;
    mapping->absorbs[i] |= fates[i].weight > 0 && fates[i].recognised >= needed * fates[i].weight;
    if (!mapping->absorbs[i])
      continue;
    mapping->absorbs[frame->parent] = true;
    fates[frame->parent].kept = count_add(fates[frame->parent].kept,
                                          old_count(lineage, old, frame->parent, frame->callsite));
    if (!record->heir) {
      record->host = record->host ? record->host : heir;
      record->kept = MAX(record->kept, fates[i].kept);
    }
  }
}

/* The versions of a function are taken to fare as the first does. */
static void keep_samples(const struct heir *heir, uint64_t kept) {
  const uint64_t total = heir_record(heir)->flat->total;
  FOR_EACH_POINTER (struct record, record, heir->records)
    record->kept =
        total ? count_scale(record->flat->total, MIN(kept, total), total) : record->flat->total;
}

static void plan_by_shapes(const struct lineage *lineage, struct heir *heir) {
  heir->mapping = map_by_shapes(lineage, heir);
  heir->hit_size_limit = heir->mapping->hit_size_limit;
  g_autofree struct frame_fate *fates = weigh_frames(lineage, heir->mapping);
  heir->given_up = is_too_poor(heir->mapping, fates);
  if (heir->given_up) {
    mapping_free(heir->mapping);
    heir->mapping = mapping_between(heir->function, heir_record(heir)->function);
  } else {
    absorb_frames(lineage, heir, fates);
    borrow_guesses(heir->mapping);
    doubt_new_calls(heir->mapping);
  }
  keep_samples(heir, heir->given_up ? heir_record(heir)->flat->head : fates[0].kept);
  heir->sites_after = linked_sites(heir->mapping);
}

static void plan_by_anchors(const struct lineage *lineage, struct heir *heir,
                            enum matcher matcher) {
  g_autoptr(GArray) calls = profile_call_sites(heir_record(heir)->flat);
  heir->sites_after = place_sites(heir->sites_before, calls, matcher, &heir->hit_size_limit);
  heir->mapping = mapping_between(heir->function, heir_record(heir)->function);
  link_by_locations(heir->mapping, heir->sites_after);
  g_autofree struct frame_fate *fates = weigh_frames(lineage, heir->mapping);
  keep_samples(heir, fates[0].kept);
}

static bool only_callees_were_renamed(const struct lineage *lineage, const struct heir *heir) {
  const struct shape *today = heir->function->shape, *old = heir_record(heir)->function->shape;
  if (!shapes_have_same_outline(today, old))
    return false;
  for (uint32_t i = 0; i < today->call_count; i++)
    if (today->calls[i].callee != lineage_today_name(lineage, old->calls[i].callee))
      return false;
  return true;
}

/* Exact counts are copied; sampled ones still need inference. */
static void plan_identity(const struct lineage *lineage, struct heir *heir) {
  const struct record *record = heir_record(heir);
  keep_samples(heir, record->flat->total);
  if (!heir->unchanged)
    heir->sites_after = shape_sites(record->function->shape);
  if (lineage->profile->source != SOURCE_COUNTERS) {
    heir->mapping = mapping_between(heir->function, heir_record(heir)->function);
    link_identically(heir->mapping);
  }
}

static bool has_contexts(const struct heir *heir) {
  FOR_EACH_POINTER (const struct record, record, heir->records)
    if (record->has_contexts)
      return true;
  return false;
}

void plan_heir(const struct lineage *lineage, struct heir *heir, enum matcher matcher) {
  heir->given_up = !heir->unchanged && matcher == MATCHER_NONE;
  if (!has_contexts(heir))
    return;
  if (!heir->unchanged)
    heir->sites_before = shape_sites(heir->function->shape);
  if (heir->given_up)
    heir->sites_after = g_array_ref(heir->sites_before);
  else if (heir->unchanged ||
           (matcher == MATCHER_SHAPE && only_callees_were_renamed(lineage, heir)))
    plan_identity(lineage, heir);
  else if (matcher == MATCHER_SHAPE)
    plan_by_shapes(lineage, heir);
  else
    plan_by_anchors(lineage, heir, matcher);
}
