#include "profile/collect/counters/placement.h"

#include <stdlib.h>
#include <string.h>

struct vertex {
  uint32_t leader; /* Towards the representative of its component. */
  /* The number of its tree arcs and the XOR of their indexes, which names the last one left. */
  uint32_t degree, arcs;
  uint32_t number; /* In the counter map. */
};

static int compare_costs(const void *a, const void *b) {
  const struct flow_arc *x = *(struct flow_arc *const *)a, *y = *(struct flow_arc *const *)b;
  return x->cost != y->cost ? COMPARE(y->cost, x->cost) : COMPARE(y, x);
}

static uint32_t component(struct vertex *vertices, uint32_t vertex) {
  while (vertices[vertex].leader != vertex)
    vertex = vertices[vertex].leader = vertices[vertices[vertex].leader].leader;
  return vertex;
}

/* Kruskal's algorithm, dearest arcs first.  Sets the value of each arc left over to 0 if it needs a
   counter, and that of all others to NO_INDEX.  Returns the size of the forest. */
static uint32_t span(struct vertex *vertices, struct flow_arc *arcs, uint32_t arc_count) {
  g_autofree struct flow_arc **order = g_new(struct flow_arc *, arc_count + 1);
  for (uint32_t i = 0; i < arc_count; i++)
    order[i] = &arcs[i];
  qsort(order, arc_count, sizeof *order, compare_costs);

  uint32_t size = 0;
  for (uint32_t i = 0; i < arc_count; i++) {
    struct flow_arc *arc = order[i];
    const uint32_t from = component(vertices, arc->from), to = component(vertices, arc->to);
    arc->value = from == to && (arc->from != arc->to || arc->is_wanted) ? 0 : NO_INDEX;
    if (from == to)
      continue;
    vertices[from].leader = to;
    vertices[arc->from].degree++;
    vertices[arc->from].arcs ^= arc - arcs;
    vertices[arc->to].degree++;
    vertices[arc->to].arcs ^= arc - arcs;
    size++;
  }
  return size;
}

static uint32_t other_end(const struct flow_arc *arc, uint32_t vertex) {
  return arc->from == vertex ? arc->to : arc->from;
}

/* Pluck leaves, numbering them downwards.  The root of each tree keeps the number 0. */
static void number_vertices(struct vertex *vertices, uint32_t vertex_count,
                            const struct flow_arc *arcs, uint32_t forest_size) {
  for (uint32_t start = 1; start < vertex_count; start++)
    for (uint32_t leaf = start; leaf && vertices[leaf].degree == 1;) {
      const uint32_t arc = vertices[leaf].arcs;
      vertices[leaf].degree = 0;
      vertices[leaf].number = forest_size--;
      leaf = other_end(&arcs[arc], leaf);
      vertices[leaf].degree--;
      vertices[leaf].arcs ^= arc;
    }
}

void place_counters(struct counter_map *map, struct flow_arc *arcs, uint32_t arc_count,
                    uint32_t vertex_count) {
  g_autofree struct vertex *vertices = g_new0(struct vertex, vertex_count);
  for (uint32_t i = 0; i < vertex_count; i++)
    vertices[i].leader = i;
  const uint32_t forest_size = span(vertices, arcs, arc_count);
  number_vertices(vertices, vertex_count, arcs, forest_size);

  for (struct flow_arc *arc = arcs; arc < arcs + arc_count; arc++)
    if (arc->value != NO_INDEX) {
      const struct counter_arc counter = {vertices[arc->from].number, vertices[arc->to].number};
      arc->value = map->counters->len;
      g_array_append_val(map->counters, counter);
    }
  g_array_set_size(map->tree, forest_size);
  for (uint32_t i = 0; i < vertex_count; i++)
    if (vertices[i].number) {
      struct flow_arc *arc = &arcs[vertices[i].arcs];
      const uint32_t index = vertices[i].number - 1;
      arc->value = map->counters->len + index;
      g_array_index(map->tree, struct tree_arc, index) =
          (struct tree_arc){vertices[other_end(arc, i)].number, arc->to == i};
    }
}

void promote_counters(struct counter_map *map, struct flow_arc *arcs, uint32_t arc_count,
                      const uint32_t *promoted, uint32_t promoted_count) {
  const uint32_t counter_count = map->counters->len;
  g_autofree struct flow_arc **arc_of = g_new(struct flow_arc *, counter_count + 1);
  for (struct flow_arc *arc = arcs; arc < arcs + arc_count; arc++)
    if (arc->value < counter_count)
      arc_of[arc->value] = arc;
  struct counter_arc *counters = (struct counter_arc *)map->counters->data;
  for (uint32_t front = 0; front < promoted_count; front++) {
    const uint32_t back = arcs[promoted[front]].value;
    const struct counter_arc displaced = counters[front];
    counters[front] = counters[back];
    counters[back] = displaced;
    arc_of[back] = arc_of[front];
    arc_of[back]->value = back;
    arcs[promoted[front]].value = front;
  }
  map->promoted_count = promoted_count;
}

uint64_t *derived_values(const struct counter_map *map, const uint64_t *counters) {
  uint64_t *values = g_new0(uint64_t, counter_map_value_count(map) + 1);
  /* Until its turn, a tree arc's value is what flows into its vertex less what flows out. */
  uint64_t *surplus = values + map->counters->len;
  for (uint32_t i = 0; i < map->counters->len; i++) {
    const struct counter_arc arc = g_array_index(map->counters, struct counter_arc, i);
    values[i] = counters[i];
    if (arc.from)
      surplus[arc.from - 1] -= counters[i];
    if (arc.to)
      surplus[arc.to - 1] += counters[i];
  }
  for (uint32_t i = map->tree->len; i--;) {
    const struct tree_arc arc = g_array_index(map->tree, struct tree_arc, i);
    if (arc.parent)
      surplus[arc.parent - 1] += surplus[i];
    const uint64_t flow = arc.leaves_parent ? -surplus[i] : surplus[i];
    surplus[i] = flow > INT64_MAX ? 0 : flow;
  }
  return values;
}

static bool lacks_count(const struct context *context, uint32_t block, uint32_t edge) {
  const struct shape *shape = context->function->shape;
  const enum branch_kind kind = shape->edges[edge].kind;
  return (kind == BRANCH_EXCEPTION || kind == BRANCH_COMPUTED) &&
         shape_edge_is_critical(shape, block, edge) && !context_edge_count(context, edge);
}

#define FOR_EACH_SHAPE_EDGE(shape, block, edge)                                                    \
  for (uint32_t block = 0, edge = 0; block < (shape)->block_count; block++)                        \
    for (uint32_t end = edge + (shape)->blocks[block].edge_count; edge < end; edge++)

void derive_abnormal_edges(struct context *context) {
  const struct shape *shape = context->function->shape;
  bool is_needed = false;
  FOR_EACH_SHAPE_EDGE (shape, block, edge)
    is_needed |= lacks_count(context, block, edge);
  if (!is_needed)
    return;

  struct leftover {
    uint64_t in, out;
  };
  g_autofree struct leftover *left = g_new(struct leftover, shape->block_count);
  for (uint32_t block = 0; block < shape->block_count; block++)
    left[block].in = left[block].out =
        context_count(context, probe_location(shape_block_probe(shape, block)));
  for (int deriving = 0; deriving < 2; deriving++)
    FOR_EACH_SHAPE_EDGE (shape, block, edge) {
      if (lacks_count(context, block, edge) != deriving)
        continue;
      uint64_t *out = &left[block].out, *in = &left[shape->edges[edge].target].in;
      const uint64_t count = deriving ? MIN(*out, *in) : context_branch_count(context, block, edge);
      *out = count_subtract(*out, count);
      *in = count_subtract(*in, count);
      if (deriving && count)
        context_add_edge(context, edge, count);
    }
}
