#include "profile/match/lines/anchors.h"

#include "profile/match/cfg/offsets.h"
#include "profile/match/lines/counts.h"

/* With fewer of its calls found than one in this many, a function is another one by now. */
enum { GIVE_UP_RATIO = 3 };

struct placer {
  const struct placement_rules *rules;
  const struct context *flat;
  const struct shape *shape;
  const GArray *sites;
  struct placement *placement;
};

static bool is_negative(const struct placer *placer, uint32_t offset) {
  return placer->rules->numbering == BY_LINE && (offset & NEGATIVE_OFFSET_BIT);
}

static GArray *unmoved_calls(const struct shape *shape, const struct placement_rules *rules) {
  GArray *calls = g_array_sized_new(false, false, sizeof(struct placed_call), shape->call_count);
  for (uint32_t block = 0; block < shape->block_count; block++)
    for (uint32_t i = 0; i < shape->blocks[block].call_count; i++) {
      const struct shape_call *ours = &shape->calls[calls->len];
      const struct placed_call call = {
          .offset = rules->numbering == BY_LINE ? ours->line
                    : rules->probe_order == PROBE_ORDER_BLOCKS_FIRST
                        ? 1 + shape->block_count + calls->len
                        : shape_call_probe(block, calls->len),
          .callee = ours->callee ? todays_name(rules->names, ours->callee) : NULL,
          .call = calls->len};
      g_array_append_val(calls, call);
    }
  index_calls(calls);
  return calls;
}

static int compare_blocks(const void *a, const void *b) {
  return COMPARE(((const struct placed_block *)a)->offset,
                 ((const struct placed_block *)b)->offset);
}

/* A line's count is that of its hottest block, so it goes to the one that GCC expects to be. */
static void add_line_owners(GArray *blocks, const struct shape *shape) {
  g_autofree uint64_t *guesses = guess_block_counts(shape);
  g_autoptr(GArray) all = g_array_sized_new(false, false, sizeof(struct placed_block), 0);
  for (uint32_t i = 0; i < shape->line_count; i++)
    g_array_append_vals(all, &(struct placed_block){shape->lines[i].line, shape->lines[i].block},
                        1);
  g_array_sort(all, compare_blocks);
  FOR_EACH_ELEMENT (const struct placed_block, line, all) {
    struct placed_block *owner =
        blocks->len ? &g_array_index(blocks, struct placed_block, blocks->len - 1) : NULL;
    if (!owner || owner->offset != line->offset)
      g_array_append_vals(blocks, line, 1);
    else if (guesses[line->block] > guesses[owner->block] + guesses[owner->block] / 100)
      *owner = *line;
  }
}

/* By offset. */
static GArray *unmoved_blocks(const struct shape *shape, const struct placement_rules *rules) {
  GArray *blocks = g_array_new(false, false, sizeof(struct placed_block));
  const bool blocks_first = rules->probe_order == PROBE_ORDER_BLOCKS_FIRST;
  if (rules->numbering == BY_LINE)
    add_line_owners(blocks, shape);
  else
    for (uint32_t i = 0; i < (rules->numbering == BY_OUR_PROBES ? shape->block_count : 1); i++)
      g_array_append_vals(
          blocks, &(struct placed_block){blocks_first ? 1 + i : shape_block_probe(shape, i), i}, 1);
  return blocks;
}

/* Sort OFFSETS, and drop repeated and negative ones. */
static GArray *distinct_offsets(const struct placer *placer, GArray *offsets) {
  g_array_sort(offsets, uint32_compare);
  uint32_t *kept = (uint32_t *)(void *)offsets->data, count = 0;
  FOR_EACH_ELEMENT (const uint32_t, offset, offsets)
    if (!is_negative(placer, *offset) && (!count || kept[count - 1] != *offset))
      kept[count++] = *offset;
  return g_array_set_size(offsets, count);
}

static GArray *placed_offsets(const struct placer *placer) {
  GArray *offsets = g_array_new(false, false, sizeof(uint32_t));
  FOR_EACH_ELEMENT (const struct placed_block, block, placer->placement->blocks)
    g_array_append_val(offsets, block->offset);
  FOR_EACH_ELEMENT (const struct placed_call, call, placer->placement->calls)
    g_array_append_val(offsets, call->offset);
  return distinct_offsets(placer, offsets);
}

static GArray *profiled_offsets(const struct placer *placer) {
  GArray *offsets = g_array_new(false, false, sizeof(uint32_t));
  FOR_EACH_ELEMENT (const struct location_count, line, placer->flat->counts)
    g_array_append_val(offsets, line->location.offset);
  return distinct_offsets(placer, offsets);
}

static uint32_t moved(GArray *code, const uint32_t *sources, uint32_t offset) {
  unsigned index;
  return g_array_binary_search(code, &offset, uint32_compare, &index) ? sources[index] : offset;
}

static int compare_source_order(const void *a, const void *b) {
  const struct placed_call *x = a, *y = b;
  return x->offset != y->offset ? COMPARE(x->offset, y->offset) : COMPARE(x->call, y->call);
}

/* Move the calls with the offset or LCS matcher, and set SOURCES for CODE as they go. */
static void move_by_anchors(const struct placer *placer, const GArray *code, uint32_t *sources) {
  GArray *calls = placer->placement->calls;
  g_array_sort(calls, compare_source_order);
  struct placed_call *call = (void *)calls->data;
  g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));
  uint32_t next = 0;
  FOR_EACH_ELEMENT (const uint32_t, offset, code) {
    struct site site = {.location = probe_location(*offset)};
    for (; next < calls->len && call[next].offset == *offset; next++) {
      site.is_call = true;
      site.callee = call[next].callee;
      g_array_append_val(sites, site);
    }
    if (!site.is_call)
      g_array_append_val(sites, site);
  }

  g_autoptr(GArray) placed =
      place_sites(sites, placer->sites, placer->rules->matcher, &placer->placement->hit_size_limit);
  for (uint32_t i = 0, line = 0; i < placed->len; i++) {
    const struct site *from = &g_array_index(sites, struct site, i);
    const uint32_t to = g_array_index(placed, struct site, i).location.offset;
    if (line < code->len && g_array_index(code, uint32_t, line) == from->location.offset)
      sources[line++] = to;
    if (from->is_call)
      call++->offset = to;
  }
}

/* Returns whether any count now goes elsewhere. */
static bool move_offsets(const struct placer *placer) {
  struct placement *placement = placer->placement;
  g_autoptr(GArray) code = placed_offsets(placer);
  g_autoptr(GArray) profiled = profiled_offsets(placer);
  g_autofree uint32_t *sources = g_new(uint32_t, code->len);
  const struct alignment alignment = {profiled, placer->sites, code, placement->calls};
  if (placer->rules->matcher == MATCHER_SHAPE && align_by_shifts(&alignment, sources)) {
    FOR_EACH_ELEMENT (struct placed_call, call, placement->calls)
      call->offset = moved(code, sources, call->offset);
  } else {
    placement->hit_size_limit |= placer->rules->matcher == MATCHER_SHAPE;
    move_by_anchors(placer, code, sources);
  }
  index_calls(placement->calls);

  bool any_moved = false;
  FOR_EACH_ELEMENT (struct placed_block, block, placement->blocks) {
    const bool is_entry_probe = placer->rules->numbering != BY_LINE && block->block == 0;
    const uint32_t source = is_entry_probe ? 1 : moved(code, sources, block->offset);
    any_moved |= source != NO_INDEX && source != block->offset;
    block->offset = source;
  }
  return any_moved;
}

/* Clang's checksum holds the number of its calls, which in the old order have the last ids. */
static double site_position(const struct placer *placer, uint32_t offset, uint64_t checksum) {
  const GArray *counts = placer->flat->counts;
  const double last = g_array_index(counts, struct location_count, counts->len - 1).location.offset;
  const uint32_t calls = checksum >> 48 & 0xfff;
  if (placer->rules->numbering == BY_CLANG_PROBES && calls &&
      placer->rules->probe_order == PROBE_ORDER_BLOCKS_FIRST)
    return 1 - (last - offset + 0.5) / calls;
  return offset / (last + 1);
}

/* Clang numbers its probes much as the source goes; GCC puts a loop's test after its body. */
static double call_position(const struct placer *placer, uint32_t call, uint32_t last_line) {
  if (placer->rules->probe_order == PROBE_ORDER_BLOCKS_FIRST && placer->rules->numbering != BY_LINE)
    return (call + 0.5) / placer->shape->call_count;
  const uint32_t line = MIN(placer->shape->calls[call].line, last_line);
  return (line + (call + 0.5) / placer->shape->call_count) / (last_line + 1);
}

static uint32_t last_line_of(const struct shape *shape) {
  uint32_t last = 0;
  for (uint32_t i = 0; i < shape->line_count; i++)
    if (!(shape->lines[i].line & NEGATIVE_OFFSET_BIT))
      last = MAX(last, shape->lines[i].line);
  return last;
}

/* Pair the calls and the sites that have no partner yet by their callees, wherever they are. */
static void pair_strays(const struct placer *placer, uint64_t checksum) {
  GArray *calls = placer->placement->calls;
  g_autoptr(GArray) ours = g_array_new(false, false, sizeof(struct ranked_call));
  g_autoptr(GArray) theirs = g_array_new(false, false, sizeof(struct ranked_call));
  g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
  g_autofree uint32_t *partners = g_new(uint32_t, calls->len);
  g_autofree bool *is_taken = g_new0(bool, calls->len);
  FOR_EACH_ELEMENT (const struct placed_call, call, calls)
    g_hash_table_add(named, (void *)call->callee);
  FOR_EACH_ELEMENT (const struct site, site, placer->sites) {
    const uint32_t offset = site->location.offset;
    const struct placed_call *call = find_call(calls, offset, site->callee);
    const bool seems_indirect =
        placer->rules->numbering == BY_CLANG_PROBES && !g_hash_table_contains(named, site->callee);
    const struct ranked_call stray = {seems_indirect ? NULL : site->callee,
                                      site_position(placer, offset, checksum), offset};
    if (call)
      is_taken[call->call] = true;
    else
      g_array_append_val(theirs, stray);
  }
  const uint32_t last_line = last_line_of(placer->shape);
  FOR_EACH_ELEMENT (const struct placed_call, call, calls) {
    const struct ranked_call stray = {call->callee, call_position(placer, call->call, last_line),
                                      call->call};
    partners[call->call] = call->offset;
    if (!is_taken[call->call] && !is_negative(placer, placer->shape->calls[call->call].line))
      g_array_append_val(ours, stray);
  }
  pair_by_callee(ours, theirs, partners);
  FOR_EACH_ELEMENT (struct placed_call, call, calls)
    call->offset = partners[call->call];
  index_calls(calls);
}

/* Returns whether the function has changed, as far as can be told. */
static bool match_offsets(const struct placer *placer, uint64_t checksum, bool all_calls_fit) {
  const enum matcher matcher = placer->rules->matcher;
  const bool may_be_unchanged = placer->rules->numbering == BY_LINE && all_calls_fit;
  if (matcher == MATCHER_NONE || (may_be_unchanged && matcher != MATCHER_SHAPE))
    return !may_be_unchanged;
  bool any_moved = false;
  if (matcher == MATCHER_SHAPE && placer->rules->numbering == BY_CLANG_PROBES) {
    FOR_EACH_ELEMENT (struct placed_call, call, placer->placement->calls)
      call->offset = NO_INDEX;
    index_calls(placer->placement->calls);
  } else {
    any_moved = move_offsets(placer);
  }
  if (matcher == MATCHER_SHAPE)
    pair_strays(placer, checksum);
  return any_moved || !may_be_unchanged;
}

/* A function's first and last lines hold its prologue and epilogue, which have no block, and
   Clang's blocks are not expected to have one. */
static uint64_t count_lost(const struct placer *placer) {
  if (placer->rules->numbering == BY_CLANG_PROBES)
    return placer->placement->stats[STAT_STILL_MISMATCHED_CALLSITE_SAMPLES];
  g_autoptr(GArray) reached = placed_offsets(placer);
  g_autoptr(GArray) profiled = profiled_offsets(placer);
  const uint32_t last = profiled->len ? g_array_index(profiled, uint32_t, profiled->len - 1) : 0;
  uint64_t lost = 0;
  FOR_EACH_ELEMENT (const struct location_count, line, placer->flat->counts) {
    const uint32_t offset = line->location.offset;
    const bool needs_block = placer->rules->numbering != BY_LINE || (offset && offset < last);
    if (needs_block && !g_array_binary_search(reached, &offset, uint32_compare, NULL))
      lost = count_add(lost, line->count);
  }
  return MIN(lost, placer->flat->total);
}

static enum match_state fate_of_changed(const struct placer *placer, uint32_t fits) {
  const bool is_unrecognisable = placer->rules->numbering != BY_CLANG_PROBES &&
                                 placer->sites->len >= GIVE_UP_RATIO &&
                                 fits * GIVE_UP_RATIO < placer->sites->len;
  return placer->rules->matcher == MATCHER_NONE || is_unrecognisable ? MATCH_GIVEN_UP
                                                                     : MATCH_RECOVERED;
}

static void count_changed(const struct placer *placer) {
  uint64_t *stats = placer->placement->stats;
  const uint64_t samples = placer->flat->total;
  if (placer->rules->numbering != BY_LINE) {
    stats[STAT_MISMATCHED_FUNCTIONS] = 1;
    stats[STAT_MISMATCHED_FUNCTION_SAMPLES] = samples;
  }
  if (placer->rules->matcher != MATCHER_NONE)
    stats[STAT_CALLSITES_FOR_MATCHING] = placer->sites->len;
  stats[STAT_LOST_SAMPLES] =
      placer->placement->state == MATCH_GIVEN_UP ? samples : count_lost(placer);
}

struct placement place_claim(const struct claim *claim, const struct placement_rules *rules) {
  const struct shape *shape = claim->function->shape;
  const uint64_t checksum = claim_source(claim)->checksum;
  struct placement placement = {
      .blocks = unmoved_blocks(shape, rules),
      .calls = unmoved_calls(shape, rules),
      .state = MATCH_EXACT,
      .stats = {[STAT_PROFILED_FUNCTIONS] = 1, [STAT_SAMPLES] = claim->flat->total}};
  g_autoptr(GArray) sites =
      foreign_call_sites(claim->flat, placement.calls, rules->numbering == BY_LINE);
  const struct placer placer = {rules, claim->flat, shape, sites, &placement};

  g_autoptr(GArray) before = fitting_sites(sites, placement.calls);
  const bool is_certain =
      rules->numbering == BY_OUR_PROBES && checksum == claim->function->checksum;
  const bool has_changed =
      !is_certain && match_offsets(&placer, checksum, before->len == sites->len);
  g_autoptr(GArray) after = fitting_sites(sites, placement.calls);
  count_call_sites(sites, before, after, placement.stats);
  if (has_changed) {
    placement.state = fate_of_changed(&placer, after->len);
    count_changed(&placer);
  }
  return placement;
}

void placement_clear(struct placement *placement) {
  g_array_unref(placement->blocks);
  g_array_unref(placement->calls);
}

uint32_t count_unmoved_fits(const struct claim *claim, const struct placement_rules *rules) {
  g_autoptr(GArray) calls = unmoved_calls(claim->function->shape, rules);
  g_autoptr(GArray) sites = foreign_call_sites(claim->flat, calls, rules->numbering == BY_LINE);
  g_autoptr(GArray) fitting = fitting_sites(sites, calls);
  return fitting->len;
}
