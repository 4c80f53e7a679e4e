/* Today's code and a profile's records as anchors, and which numbering the profile has. */
#include "profile/match/lines/lines.h"

#include "profile/infer/flow.h"
#include "profile/model/layout.h"
#include "profile/model/probe_order.h"

static int compare_places(const void *a, const void *b) {
  const struct anchor *x = a, *y = b;
  return x->offset != y->offset ? COMPARE(x->offset, y->offset) : COMPARE(x->call, y->call);
}

static void add_block(GArray *anchors, uint32_t offset, uint32_t block) {
  g_array_append_vals(anchors, &(struct anchor){.offset = offset, .block = block, .call = NO_INDEX},
                      1);
}

/* How often each block would run by GCC's guesses alone, on some scale. */
static struct flow_block *guess_block_counts(const struct shape *shape) {
  g_autofree struct flow_edge *edges = g_new(struct flow_edge, shape->edge_count);
  struct flow_graph graph = {shape->block_count, shape->edge_count,
                             g_new0(struct flow_block, shape->block_count), edges, true};
  for (uint32_t block = 0, i = 0; block < shape->block_count; block++)
    for (uint32_t left = shape->blocks[block].edge_count; left; left--, i++)
      edges[i] = (struct flow_edge){.source = block,
                                    .target = shape->edges[i].target,
                                    .kind = shape->edges[i].kind,
                                    .guess = shape->edges[i].guess};
  graph.blocks[0] = (struct flow_block){1 << 20, COUNT_ROUGH, false};
  flow_infer(&graph);
  return graph.blocks;
}

/* Leave each offset's block on its first anchor.  A line's count is that of its hottest block, so
   it goes to the one that GCC expects to be. */
static void choose_blocks(GArray *anchors, const struct shape *shape) {
  g_autofree struct flow_block *guesses = guess_block_counts(shape);
  struct anchor *first = NULL;
  uint32_t kept = 0;
  FOR_EACH_ELEMENT (const struct anchor, next, anchors) {
    const bool is_first = !first || first->offset != next->offset;
    if (is_first || anchor_is_call(next)) {
      *anchor_at(anchors, kept) = *next;
      first = is_first ? anchor_at(anchors, kept) : first;
      kept++;
    } else if (first->block == NO_INDEX ||
               guesses[next->block].count >
                   guesses[first->block].count + guesses[first->block].count / 100) {
      first->block = next->block;
    }
  }
  g_array_set_size(anchors, kept);
}

/* Clang numbers its probes much as the source goes; GCC puts a loop's test after its body. */
static void position_calls(GArray *anchors, const struct shape *shape, bool by_number) {
  uint32_t last_line = 0;
  for (uint32_t i = 0; i < shape->line_count; i++)
    if (!offset_is_negative(shape->lines[i].line, BY_LINE))
      last_line = MAX(last_line, shape->lines[i].line);
  FOR_EACH_ELEMENT (struct anchor, call, anchors) {
    const double share = (call->call + 0.5) / shape->call_count;
    call->position =
        by_number ? share
                  : (MIN(shape->calls[call->call].line, last_line) + share) / (last_line + 1);
  }
}

GArray *code_anchors(const struct line_profile *lines, const struct function *function) {
  const struct shape *shape = function->shape;
  const bool by_line = lines->numbering == BY_LINE;
  const bool blocks_first = lines->probe_order == PROBE_ORDER_BLOCKS_FIRST;
  GArray *anchors = anchors_new();
  for (uint32_t block = 0, call = 0; block < shape->block_count; block++)
    for (uint32_t left = shape->blocks[block].call_count; left; left--, call++) {
      const char *callee = shape->calls[call].callee;
      const uint32_t offset = by_line        ? shape->calls[call].line
                              : blocks_first ? 1 + shape->block_count + call
                                             : shape_call_probe(block, call);
      g_array_append_vals(anchors,
                          &(struct anchor){offset, NO_INDEX, call,
                                           callee ? todays_name(&lines->names, callee) : NULL, 0,
                                           0},
                          1);
    }
  position_calls(anchors, shape, blocks_first);
  if (by_line)
    for (uint32_t i = 0; i < shape->line_count; i++)
      add_block(anchors, shape->lines[i].line, shape->lines[i].block);
  else
    for (uint32_t i = 0; i < (lines->numbering == BY_OUR_PROBES ? shape->block_count : 1); i++)
      add_block(anchors, blocks_first ? 1 + i : shape_block_probe(shape, i), i);
  g_array_sort(anchors, compare_places);
  if (by_line)
    choose_blocks(anchors, shape);
  return anchors;
}

/* Clang's checksum holds the number of its calls, which in the old order have the last ids. */
static double site_position(const struct line_profile *lines, const struct context *flat,
                            uint32_t offset) {
  const double last =
      g_array_index(flat->counts, struct location_count, flat->counts->len - 1).location.offset;
  const uint32_t calls = flat->function->checksum >> 48 & 0xfff;
  if (lines->numbering == BY_CLANG_PROBES && calls &&
      lines->probe_order == PROBE_ORDER_BLOCKS_FIRST)
    return 1 - (last - offset + 0.5) / calls;
  return offset / (last + 1);
}

static void add_sites(GArray *anchors, struct anchor site, const struct context *flat,
                      const struct location_count *line, GHashTable *named) {
  uint32_t count, others = 0;
  const struct call_target *targets = context_targets_at(flat, line->location, &count);
  struct anchor other = site;
  for (uint32_t i = 0; i < count; i++) {
    if (count > 1 && g_hash_table_contains(named, targets[i].callee)) {
      site.callee = targets[i].callee;
      site.samples = targets[i].count;
      g_array_append_val(anchors, site);
    } else {
      other.callee = others++ ? NULL : targets[i].callee;
      other.samples = others == count ? line->count : count_add(other.samples, targets[i].count);
    }
  }
  if (others)
    g_array_append_val(anchors, other);
}

GArray *profile_anchors(const struct line_profile *lines, const struct context *flat,
                        const GArray *code) {
  g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
  if (lines->numbering == BY_LINE)
    FOR_EACH_ELEMENT (const struct anchor, anchor, code)
      g_hash_table_add(named, (void *)anchor->callee);
  GArray *anchors = anchors_new();
  FOR_EACH_ELEMENT (const struct location_count, line, flat->counts) {
    const uint32_t offset = line->location.offset;
    if (offset_is_negative(offset, lines->numbering))
      continue;
    add_sites(anchors,
              (struct anchor){offset, NO_INDEX, 0, NULL, 0, site_position(lines, flat, offset)},
              flat, line, named);
    const bool ends_offset =
        line + 1 == (const struct location_count *)(void *)flat->counts->data + flat->counts->len ||
        line[1].location.offset != offset;
    if (ends_offset && (!anchors->len || anchor_at(anchors, anchors->len - 1)->offset != offset))
      add_block(anchors, offset, NO_INDEX);
  }
  return anchors;
}

static const struct function *unchanged_function(const struct line_profile *lines,
                                                 const struct function *old) {
  const struct function *today = todays_function(&lines->names, old->name);
  return today && today->checksum == old->checksum ? today : NULL;
}

/* Clang's checksum is a count of calls, four times a count of edges, and a CRC; ours is a hash. */
static enum numbering whose_probes(const struct line_profile *lines, const GPtrArray *functions) {
  uint32_t clangs = 0;
  FOR_EACH_POINTER (const struct function, old, functions) {
    if (unchanged_function(lines, old))
      return BY_OUR_PROBES;
    clangs += old->checksum >> 58 == 0 && (old->checksum >> 32) % 4 == 0;
  }
  return 2 * clangs > functions->len ? BY_CLANG_PROBES : BY_OUR_PROBES;
}

static uint64_t mismatches_in_order(struct line_profile lines, const GPtrArray *functions,
                                    enum probe_order order) {
  uint64_t mismatches = 0;
  lines.probe_order = order;
  FOR_EACH_POINTER (const struct function, old, functions) {
    const struct function *today = old->root ? unchanged_function(&lines, old) : NULL;
    if (!today)
      continue;
    g_autoptr(GArray) code = code_anchors(&lines, today);
    g_autoptr(GArray) profiled = profile_anchors(&lines, old->root, code);
    mismatches += count_mismatches(code, profiled).count;
  }
  return mismatches;
}

void find_numbering(struct line_profile *lines, enum probe_order probe_order) {
  const struct profile *original = lines->names.profile;
  lines->numbering = BY_LINE;
  if (!original->probe_based)
    return;
  g_autoptr(profile_t) flat = profile_flatten(lines->profile);
  g_autoptr(GPtrArray) functions = sorted_functions(flat->functions);
  lines->numbering = whose_probes(lines, functions);
  lines->probe_order = probe_order ? probe_order : original->probe_order;
  if (lines->probe_order)
    return;
  /* The calls of unchanged functions are better evidence than the vote. */
  const uint64_t old = mismatches_in_order(*lines, functions, PROBE_ORDER_BLOCKS_FIRST);
  const uint64_t new = mismatches_in_order(*lines, functions, PROBE_ORDER_INTERLEAVED);
  lines->probe_order = old == new  ? profile_probe_order(original)
                       : old < new ? PROBE_ORDER_BLOCKS_FIRST
                                   : PROBE_ORDER_INTERLEAVED;
}
