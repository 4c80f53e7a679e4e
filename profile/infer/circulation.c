/* Successive shortest paths.  Every arc starts at its target, so only the disagreements are moved,
   and a search ends at the first node that lacks flow: the work stays near the disagreement. */
#include "profile/infer/circulation.h"

enum { STEPS_PER_ARC = 32, FREE_STEPS = 1000000 };

/* A residual arc is an arc's index doubled, plus one for going against it. */
struct node {
  int64_t excess, potential, distance;
  uint32_t first_residual; /* Its residual arcs end where the next node's begin. */
  uint32_t reached_by;
  uint32_t search; /* The one that distance and reached_by belong to. */
};

struct queued {
  int64_t distance;
  uint32_t arrival; /* Ties go to the earliest, which is the nearest in arcs. */
  uint32_t node;
};

struct solver {
  struct arc *arcs;
  struct node *nodes;
  uint32_t *residuals, *settled;
  struct queued *heap;
  uint32_t heap_size, arrivals, search;
  int64_t steps_left;
};

/* The price of the next unit along a residual arc, and how many units go at that price. */
struct price {
  int64_t cost, room;
};

static inline struct price residual_price(const struct arc *arcs, uint32_t residual) {
  const struct arc *arc = &arcs[residual / 2];
  const int64_t flow = arc->flow;
  if (residual % 2)
    return flow > arc->high     ? (struct price){-arc->far_cost, flow - arc->high}
           : flow > arc->target ? (struct price){-arc->near_cost, flow - arc->target}
           : flow > arc->low    ? (struct price){2 * arc->near_cost, flow - arc->low}
                                : (struct price){2 * arc->far_cost, flow};
  return flow < arc->low      ? (struct price){-2 * arc->far_cost, arc->low - flow}
         : flow < arc->target ? (struct price){-2 * arc->near_cost, arc->target - flow}
         : flow < arc->high   ? (struct price){arc->near_cost, arc->high - flow}
                              : (struct price){arc->far_cost, INT64_MAX};
}

static inline uint32_t residual_end(const struct arc *arcs, uint32_t residual) {
  return residual % 2 ? arcs[residual / 2].from : arcs[residual / 2].to;
}

static inline bool comes_first(struct queued a, struct queued b) {
  return a.distance != b.distance ? a.distance < b.distance : a.arrival < b.arrival;
}

static void push(struct solver *solver, uint32_t node, int64_t distance) {
  const struct queued item = {distance, solver->arrivals++, node};
  uint32_t at = solver->heap_size++;
  for (; at && comes_first(item, solver->heap[(at - 1) / 2]); at = (at - 1) / 2)
    solver->heap[at] = solver->heap[(at - 1) / 2];
  solver->heap[at] = item;
}

static struct queued pop(struct solver *solver) {
  struct queued *heap = solver->heap;
  const struct queued first = heap[0], last = heap[--solver->heap_size];
  uint32_t at = 0;
  for (uint32_t child; (child = 2 * at + 1) < solver->heap_size; at = child) {
    child += child + 1 < solver->heap_size && comes_first(heap[child + 1], heap[child]);
    if (!comes_first(heap[child], last))
      break;
    heap[at] = heap[child];
  }
  heap[at] = last;
  return first;
}

static void reach(struct solver *solver, uint32_t index, int64_t distance, uint32_t residual) {
  struct node *node = &solver->nodes[index];
  if (node->search == solver->search && node->distance <= distance)
    return;
  node->search = solver->search;
  node->distance = distance;
  node->reached_by = residual;
  push(solver, index, distance);
}

static void relax_residuals(struct solver *solver, const struct node *node) {
  solver->steps_left -= node[1].first_residual - node->first_residual;
  for (uint32_t i = node->first_residual; i < node[1].first_residual; i++) {
    const uint32_t residual = solver->residuals[i], end = residual_end(solver->arcs, residual);
    const struct price price = residual_price(solver->arcs, residual);
    if (price.room)
      reach(solver, end,
            node->distance + price.cost + node->potential - solver->nodes[end].potential, residual);
  }
}

/* There is always one, because lowering the flows that caused the excess leads to it. */
static uint32_t find_nearest_lack(struct solver *solver, uint32_t start) {
  solver->search++;
  solver->heap_size = solver->arrivals = 0;
  reach(solver, start, 0, NO_INDEX);
  for (uint32_t settled = 0;;) {
    const struct queued next = pop(solver);
    const struct node *node = &solver->nodes[next.node];
    if (next.distance > node->distance)
      continue;
    if (node->excess < 0) {
      while (settled--) {
        struct node *nearer = &solver->nodes[solver->settled[settled]];
        nearer->potential += nearer->distance - next.distance;
      }
      return next.node;
    }
    solver->settled[settled++] = next.node;
    relax_residuals(solver, node);
  }
}

static void move_flow(struct solver *solver, uint32_t start, uint32_t end) {
  struct node *nodes = solver->nodes;
  int64_t amount = MIN(nodes[start].excess, -nodes[end].excess);
  for (uint32_t at = end; at != start; at = residual_end(solver->arcs, nodes[at].reached_by ^ 1))
    amount = MIN(amount, residual_price(solver->arcs, nodes[at].reached_by).room);
  for (uint32_t at = end; at != start; at = residual_end(solver->arcs, nodes[at].reached_by ^ 1))
    solver->arcs[nodes[at].reached_by / 2].flow += nodes[at].reached_by % 2 ? -amount : amount;
  nodes[start].excess -= amount;
  nodes[end].excess += amount;
}

bool circulation_solve(struct arc *arcs, uint32_t arc_count, uint32_t node_count) {
  g_autofree struct node *nodes = g_new0(struct node, node_count + 1);
  g_autofree uint32_t *residuals = g_new(uint32_t, 2 * arc_count);
  g_autofree uint32_t *settled = g_new(uint32_t, node_count);
  g_autofree struct queued *heap = g_new(struct queued, 2 * arc_count + 1);
  for (struct arc *arc = arcs; arc < arcs + arc_count; arc++) {
    arc->flow = arc->target;
    nodes[arc->from].excess -= arc->flow;
    nodes[arc->to].excess += arc->flow;
    nodes[arc->from].first_residual++;
    nodes[arc->to].first_residual++;
  }
  for (uint32_t i = 0; i < node_count; i++)
    nodes[i + 1].first_residual += nodes[i].first_residual;
  for (uint32_t residual = 2 * arc_count; residual--;)
    residuals[--nodes[residual_end(arcs, residual ^ 1)].first_residual] = residual;

  struct solver solver = {.arcs = arcs,
                          .nodes = nodes,
                          .residuals = residuals,
                          .settled = settled,
                          .heap = heap,
                          .steps_left = FREE_STEPS + (int64_t)STEPS_PER_ARC * arc_count};
  for (uint32_t start = 0; start < node_count; start++)
    while (nodes[start].excess > 0) {
      if (solver.steps_left < 0)
        return false;
      move_flow(&solver, start, find_nearest_lack(&solver, start));
    }
  return true;
}
