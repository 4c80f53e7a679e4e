#include "profile/format/native/record.h"

#include <string.h>

enum record_flag {
  LACKS_RECORD = 1,
  HAS_ATTRIBUTES = 2,
  HAS_DISCRIMINATORS = 4,
  HAS_TOTAL = 8, /* Else it is the sum of the counts. */
  HAS_EDGES = 16,
  ALL_FLAGS = 31,
};

/* A line is one number: distance from the last << 4 | has targets << 3 | where its count is. */
enum { RECENT_COUNTS = 7, HAS_TARGETS = 8, DISTANCE_SHIFT = 4 };

/* Calls run as often as their blocks, and joins as often as their branches, so most counts repeat
   a recent one.  Code 0 is a new count, and code N the Nth most recent. */
struct recent {
  uint64_t counts[RECENT_COUNTS];
};

static inline void make_latest(struct recent *recent, unsigned code, uint64_t count) {
  for (unsigned i = code ? code - 1 : RECENT_COUNTS - 1; i > 0; i--)
    recent->counts[i] = recent->counts[i - 1];
  recent->counts[0] = count;
}

static void put_count(struct column_writer *out, struct recent *recent, uint64_t token,
                      uint64_t count) {
  unsigned code = 0;
  for (unsigned i = 0; i < RECENT_COUNTS && !code; i++)
    code = recent->counts[i] == count ? i + 1 : 0;
  buffer_uleb(out->columns[COLUMN_LINES], token | code);
  if (!code)
    buffer_uleb(out->columns[COLUMN_COUNTS], count);
  make_latest(recent, code, count);
}

static inline uint64_t get_count(struct column_reader *in, struct recent *recent, uint64_t token) {
  const unsigned code = token & RECENT_COUNTS;
  const uint64_t count = code ? recent->counts[code - 1] : cursor_uleb(&in->columns[COLUMN_COUNTS]);
  make_latest(recent, code, count);
  return count;
}

/* The one target that LINE has unless it says otherwise, or NULL for none.  BLOCK is where the
   search has got to: lines come in ascending order. */
static inline const char *implied_callee(const struct shape *shape, uint32_t *block,
                                         const struct location_count *line) {
  const uint32_t probe = line->location.offset;
  if (!shape || !line->count || !probe || probe > shape_probe_count(shape))
    return NULL;
  if (*block + 1 < shape->block_count && shape_block_probe(shape, *block + 1) <= probe)
    *block = shape_block_probe(shape, *block + 1) == probe ? *block + 1
                                                           : shape_find_probe(shape, probe).block;
  return shape_block_probe(shape, *block) < probe ? shape->calls[probe - 2 - *block].callee : NULL;
}

static void put_targets(struct column_writer *out, struct recent *recent,
                        const struct call_target *targets, uint32_t count) {
  buffer_uleb(out->columns[COLUMN_LINES], count);
  for (uint32_t i = 0; i < count; i++) {
    column_put_name(out, targets[i].callee);
    put_count(out, recent, 0, targets[i].count);
  }
}

static void get_targets(struct column_reader *in, struct recent *recent, struct location location,
                        GArray *targets) {
  struct cursor *lines = &in->columns[COLUMN_LINES];
  const char *previous = NULL;
  for (uint32_t count = cursor_count(lines, 1); count && cursor_ok(lines); count--) {
    struct call_target target = {location, column_get_required_name(in), 0};
    target.count = get_count(in, recent, cursor_uleb(lines));
    if (previous && strcmp(previous, target.callee) >= 0)
      cursor_fail(lines, "call targets are out of order");
    g_array_append_val(targets, target);
    previous = target.callee;
  }
}

static void put_lines(struct column_writer *out, struct recent *recent,
                      const struct context *context, unsigned flags) {
  const struct call_target *targets = (const void *)context->targets->data;
  uint32_t offset = 0, block = 0, end = 0;
  buffer_uleb(out->columns[COLUMN_CONTEXTS], context->counts->len);
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts) {
    const uint32_t first = end;
    while (end < context->targets->len && !location_compare(targets[end].location, line->location))
      end++;
    const char *callee = implied_callee(context->function->shape, &block, line);
    const bool is_implied = callee ? end == first + 1 && targets[first].callee == callee &&
                                         targets[first].count == line->count
                                   : end == first;
    const uint64_t distance = line->location.offset - offset;
    put_count(out, recent, distance << DISTANCE_SHIFT | (is_implied ? 0 : HAS_TARGETS),
              line->count);
    if (flags & HAS_DISCRIMINATORS)
      buffer_uleb(out->columns[COLUMN_LINES], line->location.discriminator);
    if (!is_implied)
      put_targets(out, recent, end > first ? &targets[first] : NULL, end - first);
    offset = line->location.offset;
  }
}

static void get_lines(struct column_reader *in, struct recent *recent, const struct shape *shape,
                      struct context *context, unsigned flags) {
  struct cursor *lines = &in->columns[COLUMN_LINES];
  const uint32_t count = cursor_uleb32(&in->columns[COLUMN_CONTEXTS]);
  if (count > cursor_remaining(lines))
    cursor_fail(lines, "a context has more lines than data");
  g_array_set_size(context->counts, cursor_ok(lines) ? count : 0);
  struct location previous = {0};
  uint32_t block = 0;
  FOR_EACH_ELEMENT (struct location_count, line, context->counts) {
    const uint64_t token = cursor_uleb(lines);
    line->location.offset = previous.offset + (uint32_t)(token >> DISTANCE_SHIFT);
    line->location.discriminator = flags & HAS_DISCRIMINATORS ? cursor_uleb32(lines) : 0;
    line->count = get_count(in, recent, token);
    if ((char *)line != context->counts->data && location_compare(previous, line->location) >= 0) {
      cursor_fail(lines, "lines are out of order");
      return;
    }
    if (!shape_has_location(shape, line->location))
      cursor_fail(lines, "a count is for a probe that its function does not have");
    const char *callee = implied_callee(shape, &block, line);
    if (token & HAS_TARGETS)
      get_targets(in, recent, line->location, context->targets);
    else if (callee)
      g_array_append_vals(context->targets,
                          &(struct call_target){line->location, callee, line->count}, 1);
    previous = line->location;
  }
}

static void put_edges(struct column_writer *out, struct recent *recent, const GArray *edges) {
  uint32_t next = 0;
  buffer_uleb(out->columns[COLUMN_LINES], edges->len);
  FOR_EACH_ELEMENT (const struct edge_count, edge, edges) {
    put_count(out, recent, (uint64_t)(edge->edge - next) << DISTANCE_SHIFT, edge->count);
    next = edge->edge + 1;
  }
}

static void get_edges(struct column_reader *in, struct recent *recent, const struct shape *shape,
                      GArray *edges) {
  struct cursor *lines = &in->columns[COLUMN_LINES];
  uint64_t next = 0;
  g_array_set_size(edges, cursor_count(lines, 1));
  FOR_EACH_ELEMENT (struct edge_count, edge, edges) {
    const uint64_t token = cursor_uleb(lines);
    next += token >> DISTANCE_SHIFT;
    if (!shape || next >= shape->edge_count)
      cursor_fail(lines, "a count is for an edge that its function does not have");
    *edge = (struct edge_count){next++, get_count(in, recent, token)};
  }
}

static uint64_t sum_of_counts(const struct context *context) {
  uint64_t sum = 0;
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    sum = count_add(sum, line->count);
  return sum;
}

static unsigned flags_of(const struct context *context) {
  uint32_t discriminators = context->callsite.discriminator;
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    discriminators |= line->location.discriminator;
  return (context->has_record ? 0 : LACKS_RECORD) | (context->attributes ? HAS_ATTRIBUTES : 0) |
         (discriminators ? HAS_DISCRIMINATORS : 0) |
         (context->total != sum_of_counts(context) ? HAS_TOTAL : 0) |
         (context->edges->len ? HAS_EDGES : 0);
}

void record_put(struct column_writer *out, const struct context *context) {
  GString *contexts = out->columns[COLUMN_CONTEXTS];
  const unsigned flags = flags_of(context);
  buffer_uleb(contexts, flags);
  buffer_uleb(out->columns[COLUMN_PARENTS], context->callsite.offset);
  if (flags & HAS_DISCRIMINATORS)
    buffer_uleb(contexts, context->callsite.discriminator);
  if (flags & HAS_ATTRIBUTES)
    buffer_uleb(contexts, context->attributes);
  if (flags & HAS_TOTAL)
    buffer_uleb(out->columns[COLUMN_COUNTS], context->total);
  buffer_uleb(out->columns[COLUMN_COUNTS], context->head);
  struct recent recent = {{context->head}};
  put_lines(out, &recent, context, flags);
  if (flags & HAS_EDGES)
    put_edges(out, &recent, context->edges);
}

void record_get(struct column_reader *in, const struct shape *shape, struct context *context) {
  struct cursor *contexts = &in->columns[COLUMN_CONTEXTS];
  const unsigned flags = cursor_index(contexts, ALL_FLAGS + 1);
  context->has_record = !(flags & LACKS_RECORD);
  context->callsite.offset = cursor_uleb32(&in->columns[COLUMN_PARENTS]);
  context->callsite.discriminator = flags & HAS_DISCRIMINATORS ? cursor_uleb32(contexts) : 0;
  context->attributes = flags & HAS_ATTRIBUTES ? cursor_uleb32(contexts) : 0;
  context->total = flags & HAS_TOTAL ? cursor_uleb(&in->columns[COLUMN_COUNTS]) : 0;
  context->head = cursor_uleb(&in->columns[COLUMN_COUNTS]);
  if (context->targets->len)
    g_array_set_size(context->targets, 0);
  if (context->edges->len)
    g_array_set_size(context->edges, 0);
  struct recent recent = {{context->head}};
  get_lines(in, &recent, shape, context, flags);
  if (flags & HAS_EDGES)
    get_edges(in, &recent, shape, context->edges);
  if (!(flags & HAS_TOTAL))
    context->total = sum_of_counts(context);
}
