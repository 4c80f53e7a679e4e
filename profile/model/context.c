#include "profile/model/context.h"

#include <string.h>
#include <xxhash.h>

struct context *context_new(struct function *function) {
  struct context *context = g_new0(struct context, 1);
  context->function = function;
  context->counts = g_array_new(false, false, sizeof(struct location_count));
  context->targets = g_array_new(false, false, sizeof(struct call_target));
  context->edges = g_array_new(false, false, sizeof(struct edge_count));
  context->children = g_ptr_array_new();
  return context;
}

void context_free(struct context *context) {
  if (!context)
    return;
  FOR_EACH_POINTER (struct context, child, context->children)
    context_free(child);
  g_array_unref(context->counts);
  g_array_unref(context->targets);
  g_array_unref(context->edges);
  g_ptr_array_unref(context->children);
  g_free(context);
}

/* As lower_bound, among the elements from FIRST on, at a cost that grows only with the distance. */
static inline uint32_t gallop(const void *elements, uint32_t first, uint32_t count, size_t size,
                              const void *key, GCompareFunc compare) {
  const char *bytes = elements;
  uint32_t step = 1;
  for (; step <= count - first && compare(bytes + (first + step - 1) * size, key) < 0; step *= 2)
    first += step;
  const uint32_t rest = MIN(step - 1, count - first);
  return rest ? first + lower_bound(bytes + first * size, rest, size, key, compare) : first;
}

/* One of a context's sorted arrays of counted things. */
struct tally {
  size_t size, count_offset;
  GCompareFunc compare;
};

#define TALLY(type, compare) ((struct tally){sizeof(type), offsetof(type, count), compare})
#define COUNTS TALLY(struct location_count, location_count_compare)
#define TARGETS TALLY(struct call_target, call_target_compare)
#define EDGES TALLY(struct edge_count, edge_count_compare)

static inline uint64_t *count_of(char *elements, uint32_t index, struct tally tally) {
  return (uint64_t *)(void *)(elements + index * tally.size + tally.count_offset);
}

static inline const void *tally_find(const GArray *array, const void *key, struct tally tally) {
  const uint32_t at = lower_bound(array->data, array->len, tally.size, key, tally.compare);
  const char *found = at < array->len ? array->data + at * tally.size : NULL;
  return found && tally.compare(found, key) == 0 ? found : NULL;
}

static inline void tally_add(GArray *array, const void *key, uint64_t count, struct tally tally) {
  const uint32_t at = lower_bound(array->data, array->len, tally.size, key, tally.compare);
  if (at == array->len)
    g_array_append_vals(array, key, 1);
  else if (tally.compare(array->data + at * tally.size, key) != 0)
    g_array_insert_vals(array, at, key, 1);
  uint64_t *sum = count_of(array->data, at, tally);
  *sum = count_add(*sum, count);
}

/* Add what both have, then move the rest in from the back.  Few additions to a long array take few
   comparisons. */
static inline void tally_add_all(GArray *into, const GArray *from, uint64_t weight,
                                 struct tally tally) {
  const size_t size = tally.size;
  if (!into->len && from->len && weight == 1) {
    g_array_append_vals(into, from->data, from->len);
    return;
  }
  uint32_t missing = 0;
  for (uint32_t i = 0, j = 0; j < from->len; j++) {
    const char *theirs = from->data + j * size;
    int order = i < into->len ? tally.compare(into->data + i * size, theirs) : 1;
    if (order < 0) {
      i = gallop(into->data, i + 1, into->len, size, theirs, tally.compare);
      order = i < into->len ? tally.compare(into->data + i * size, theirs) : 1;
    }
    if (order == 0) {
      uint64_t *sum = count_of(into->data, i++, tally);
      *sum = count_add(*sum, count_multiply(*count_of(from->data, j, tally), weight));
    } else {
      missing++;
    }
  }
  if (!missing)
    return;
  uint32_t unmoved = into->len;
  g_array_set_size(into, into->len + missing);
  for (uint32_t j = from->len; missing;) {
    const char *theirs = from->data + --j * size;
    const uint32_t at = lower_bound(into->data, unmoved, size, theirs, tally.compare);
    if (at < unmoved && tally.compare(into->data + at * size, theirs) == 0)
      continue;
    if (at < unmoved)
      memmove(into->data + (at + missing) * size, into->data + at * size, (unmoved - at) * size);
    unmoved = at;
    memcpy(into->data + (at + --missing) * size, theirs, size);
    *count_of(into->data, at + missing, tally) =
        count_multiply(*count_of(from->data, j, tally), weight);
  }
}

/* KEY is a context; without a function it comes before all at its call site. */
static int compare_child(const void *element, const void *key) {
  const struct context *child = *(struct context *const *)element, *wanted = key;
  const int order = location_compare(child->callsite, wanted->callsite);
  if (order)
    return order;
  return wanted->function ? function_compare(child->function, wanted->function) : 1;
}

int context_child_compare(const void *a, const void *b) {
  return compare_child(a, *(struct context *const *)b);
}

static uint32_t child_position(const struct context *parent, struct location callsite,
                               const struct function *callee) {
  const struct context key = {.function = (struct function *)callee, .callsite = callsite};
  return lower_bound(parent->children->pdata, parent->children->len, sizeof(void *), &key,
                     compare_child);
}

static struct context *child_if_at(const struct context *parent, uint32_t at,
                                   struct location callsite, const struct function *callee) {
  struct context *child = at < parent->children->len ? parent->children->pdata[at] : NULL;
  return child && child->function == callee && location_compare(child->callsite, callsite) == 0
             ? child
             : NULL;
}

struct context *context_find_child(const struct context *parent, struct location callsite,
                                   const struct function *callee) {
  return child_if_at(parent, child_position(parent, callsite, callee), callsite, callee);
}

struct context *context_child(struct context *parent, struct location callsite,
                              struct function *callee) {
  const uint32_t at = child_position(parent, callsite, callee);
  struct context *child = child_if_at(parent, at, callsite, callee);
  if (child)
    return child;
  child = context_new(callee);
  child->parent = parent;
  child->callsite = callsite;
  g_ptr_array_insert(parent->children, (int)at, child);
  return child;
}

static unsigned hash_place(const void *data) {
  const struct context *context = data;
  const uint64_t key[] = {(uintptr_t)context->parent, (uintptr_t)context->function,
                          context->callsite.offset, context->callsite.discriminator};
  return (unsigned)XXH3_64bits(key, sizeof key);
}

static gboolean equal_places(const void *a, const void *b) {
  const struct context *x = a, *y = b;
  return x->parent == y->parent && x->function == y->function &&
         location_compare(x->callsite, y->callsite) == 0;
}

GHashTable *context_set_by_place(void) {
  return g_hash_table_new(hash_place, equal_places);
}

void context_adopt(struct context *parent, struct context *const *newcomers, uint32_t count) {
  GPtrArray *children = parent->children;
  uint32_t unmoved = children->len;
  if (count)
    g_ptr_array_set_size(children, (int)(unmoved + count));
  for (uint32_t left = count; left; left--) {
    struct context *child = newcomers[left - 1];
    const uint32_t at = lower_bound(children->pdata, unmoved, sizeof(void *), child, compare_child);
    memmove(children->pdata + at + left, children->pdata + at, (unmoved - at) * sizeof(void *));
    children->pdata[at + left - 1] = child;
    child->parent = parent;
    unmoved = at;
  }
}

void context_absorb(struct context *into, struct context *from) {
  context_add_record(into, from, 1);
  unsigned newcomers = 0;
  FOR_EACH_POINTER (struct context, child, from->children) {
    struct context *ours = context_find_child(into, child->callsite, child->function);
    if (ours)
      context_absorb(ours, child);
    else
      from->children->pdata[newcomers++] = child;
  }
  context_adopt(into, (struct context *const *)from->children->pdata, newcomers);
  g_ptr_array_set_size(from->children, 0);
  context_free(from);
}

uint32_t context_children_at(const struct context *parent, struct location callsite,
                             uint32_t *first) {
  uint32_t end = *first = child_position(parent, callsite, NULL);
  for (; end < parent->children->len; end++) {
    const struct context *child = parent->children->pdata[end];
    if (location_compare(child->callsite, callsite) != 0)
      break;
  }
  return end - *first;
}

void context_add_count(struct context *context, struct location location, uint64_t count) {
  tally_add(context->counts, &(struct location_count){location, 0}, count, COUNTS);
}

void context_add_target(struct context *context, struct location location, const char *callee,
                        uint64_t count) {
  context_add_count(context, location, 0);
  tally_add(context->targets, &(struct call_target){location, callee, 0}, count, TARGETS);
}

void context_add_edge(struct context *context, uint32_t edge, uint64_t count) {
  tally_add(context->edges, &(struct edge_count){edge, 0}, count, EDGES);
}

const struct location_count *context_find_count(const struct context *context,
                                                struct location location) {
  return tally_find(context->counts, &(struct location_count){location, 0}, COUNTS);
}

const struct call_target *context_find_target(const struct context *context,
                                              struct location location, const char *callee) {
  return tally_find(context->targets, &(struct call_target){location, callee, 0}, TARGETS);
}

const struct edge_count *context_find_edge(const struct context *context, uint32_t edge) {
  return tally_find(context->edges, &(struct edge_count){edge, 0}, EDGES);
}

uint64_t context_count(const struct context *context, struct location location) {
  const struct location_count *found = context_find_count(context, location);
  return found ? found->count : 0;
}

uint64_t context_target_count(const struct context *context, struct location location,
                              const char *callee) {
  const struct call_target *found = context_find_target(context, location, callee);
  return found ? found->count : 0;
}

uint64_t context_edge_count(const struct context *context, uint32_t edge) {
  const struct edge_count *found = context_find_edge(context, edge);
  return found ? found->count : 0;
}

const struct call_target *context_targets_at(const struct context *context,
                                             struct location location, uint32_t *count) {
  const struct call_target *targets = (const void *)context->targets->data;
  const uint32_t first = lower_bound(targets, context->targets->len, sizeof *targets,
                                     &(struct call_target){location, NULL, 0}, call_target_compare);
  uint32_t end = first;
  while (end < context->targets->len && location_compare(targets[end].location, location) == 0)
    end++;
  *count = end - first;
  return *count ? &targets[first] : NULL;
}

uint64_t context_branch_count(const struct context *context, uint32_t block, uint32_t edge) {
  const struct shape *shape = context->function->shape;
  if (shape_edge_is_critical(shape, block, edge))
    return context_edge_count(context, edge);
  const uint32_t target = shape->edges[edge].target;
  const uint32_t end = shape->blocks[target].predecessor_count == 1 ? target : block;
  return context_count(context, probe_location(shape_block_probe(shape, end)));
}

void context_add_record(struct context *into, const struct context *from, uint64_t weight) {
  into->has_record |= from->has_record;
  into->attributes |= from->attributes;
  into->head = count_add(into->head, count_multiply(from->head, weight));
  into->total = count_add(into->total, count_multiply(from->total, weight));
  tally_add_all(into->counts, from->counts, weight, COUNTS);
  tally_add_all(into->targets, from->targets, weight, TARGETS);
  tally_add_all(into->edges, from->edges, weight, EDGES);
}

void context_add_counts(struct context *into, const GArray *counts) {
  tally_add_all(into->counts, counts, 1, COUNTS);
}

void context_sum_total(struct context *context) {
  context->has_record = true;
  context->total = 0;
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    context->total = count_add(context->total, line->count);
}

bool context_fits_shape(const struct context *context) {
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    if (!shape_has_location(context->function->shape, line->location))
      return false;
  FOR_EACH_POINTER (const struct context, child, context->children)
    if (!shape_has_location(context->function->shape, child->callsite))
      return false;
  return true;
}

bool context_has_samples(const struct context *context) {
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    if (line->count)
      return true;
  return context->head > 0;
}

uint64_t context_peak(const struct context *context) {
  uint64_t peak = 0;
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    peak = MAX(peak, line->count);
  return peak;
}

void context_walk(struct context *root, context_visitor *visit, void *data) {
  visit(root, data);
  FOR_EACH_POINTER (struct context, child, root->children)
    context_walk(child, visit, data);
}
