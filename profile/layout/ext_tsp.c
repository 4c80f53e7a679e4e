/* Each block starts as a chain.  The two chains whose merger gains most are merged until none
   gains, and a short one may be cut in two for it. */
#include "profile/layout/ext_tsp.h"

enum {
  FORWARD_REACH = 1024, /* In bytes. */
  BACKWARD_REACH = 640,
  MAX_BLOCKS_TO_CUT = 128, /* Each cut that is tried scores the whole chain again. */
  MAX_CHAIN_BLOCKS = 1024, /* Each merger moves all of them. */
};
static const double near_jump_weight = 0.1;
static const double unconditional_weight = 1.05; /* Falling through also saves the instruction. */

struct chain {
  GArray *blocks;      /* Of uint32_t; null once it is part of another. */
  GArray *inner_jumps; /* Of uint32_t. */
  GPtrArray *links;
  uint64_t size;
  double count;
};

/* X is cut into a head and a tail, which may be empty; Y stays whole. */
enum piece { HEAD, TAIL, WHOLE, PIECES };
static const enum piece y_inside[] = {HEAD, WHOLE, TAIL}, y_first[] = {WHOLE, TAIL, HEAD},
                        y_last[] = {TAIL, HEAD, WHOLE};

struct merger {
  struct chain *x, *y;
  uint32_t cut; /* The blocks in the head. */
  const enum piece *pieces;
  double gain;
};

/* The jumps between two chains. */
struct link {
  struct chain *ends[2];
  GArray *jumps; /* Of uint32_t; never empty. */
  struct merger best;
  GSequenceIter *queued;
};

struct place {
  struct chain *chain;
  uint32_t index;
  uint64_t offset;
};

struct tour {
  const struct layout_graph *graph;
  struct chain *chains; /* By the block that each started with. */
  struct place *places; /* By block. */
  GSequence *queue;     /* The links that gain, best first. */
};

static uint32_t item(const GArray *indices, uint32_t at) {
  return g_array_index(indices, uint32_t, at);
}

static uint32_t size_of(const struct layout_graph *graph, uint32_t block) {
  return MAX(graph->blocks[block].size, 1);
}

static double jump_score(const struct layout_graph *graph, const struct layout_jump *jump,
                         uint64_t source, uint64_t target) {
  const uint64_t from = source + size_of(graph, jump->source);
  const double count = (double)jump->count;
  if (from == target && jump->kind != JUMP_INDIRECT)
    return jump->kind == JUMP_UNCONDITIONAL ? unconditional_weight * count : count;
  const double distance = from <= target ? (double)(target - from) / FORWARD_REACH
                                         : (double)(from - target) / BACKWARD_REACH;
  return distance < 1 ? near_jump_weight * count * (1 - distance) : 0;
}

/* SHIFTS is what each piece of MERGER adds to the offsets of its blocks. */
static uint64_t address_of(const struct tour *tour, const struct merger *merger,
                           const uint64_t *shifts, uint32_t block) {
  const struct place *place = &tour->places[block];
  if (place->chain == merger->y)
    return place->offset + shifts[WHOLE];
  return place->offset + shifts[place->index < merger->cut ? HEAD : TAIL];
}

static double score_of(const struct tour *tour, const struct merger *merger, const uint64_t *shifts,
                       const GArray *jumps) {
  double score = 0;
  for (uint32_t i = 0; i < jumps->len; i++) {
    const struct layout_jump *jump = &tour->graph->jumps[item(jumps, i)];
    score += jump_score(tour->graph, jump, address_of(tour, merger, shifts, jump->source),
                        address_of(tour, merger, shifts, jump->target));
  }
  return score;
}

static void try_merger(const struct tour *tour, struct link *link, struct merger merger) {
  const struct chain *x = merger.x, *entry = tour->places[0].chain;
  if ((x == entry && merger.pieces[0] != HEAD) || (merger.y == entry && merger.pieces[0] != WHOLE))
    return;
  const bool is_cut = merger.cut < x->blocks->len;
  const uint64_t head = is_cut ? tour->places[item(x->blocks, merger.cut)].offset : x->size;
  const uint64_t sizes[PIECES] = {head, x->size - head, merger.y->size}, unmoved[PIECES] = {0};
  uint64_t shifts[PIECES], address = 0;
  for (int i = 0; i < PIECES; i++) {
    shifts[merger.pieces[i]] = address;
    address += sizes[merger.pieces[i]];
  }
  shifts[TAIL] -= head;

  merger.gain = score_of(tour, &merger, shifts, link->jumps);
  if (is_cut)
    merger.gain += score_of(tour, &merger, shifts, x->inner_jumps) -
                   score_of(tour, &merger, unmoved, x->inner_jumps);
  if (merger.gain > link->best.gain)
    link->best = merger;
}

/* X is cut only where that lets a jump to or from Y fall through. */
static void try_mergers(const struct tour *tour, struct link *link, struct chain *x,
                        struct chain *y) {
  const uint32_t length = x->blocks->len;
  try_merger(tour, link, (struct merger){x, y, length, y_inside, 0});
  for (uint32_t i = 0; length <= MAX_BLOCKS_TO_CUT && i < link->jumps->len; i++) {
    const struct layout_jump *jump = &tour->graph->jumps[item(link->jumps, i)];
    const bool enters = jump->target == item(y->blocks, 0);
    if (jump->kind == JUMP_INDIRECT ||
        !(enters || jump->source == item(y->blocks, y->blocks->len - 1)))
      continue;
    const uint32_t cut =
        enters ? tour->places[jump->source].index + 1 : tour->places[jump->target].index;
    if (cut > 0 && cut < length) {
      try_merger(tour, link, (struct merger){x, y, cut, y_inside, 0});
      try_merger(tour, link, (struct merger){x, y, cut, enters ? y_last : y_first, 0});
    }
  }
}

static int by_gain(const void *left, const void *right, G_GNUC_UNUSED void *data) {
  const struct link *a = left, *b = right;
  if (a->best.gain != b->best.gain)
    return a->best.gain > b->best.gain ? -1 : 1;
  return item(a->jumps, 0) < item(b->jumps, 0) ? -1 : item(a->jumps, 0) > item(b->jumps, 0);
}

static void dequeue(struct link *link) {
  if (link->queued)
    g_sequence_remove(g_steal_pointer(&link->queued));
}

static void weigh_link(struct tour *tour, struct link *link) {
  dequeue(link);
  link->best.gain = 0;
  if (link->ends[0]->blocks->len + link->ends[1]->blocks->len > MAX_CHAIN_BLOCKS)
    return;
  try_mergers(tour, link, link->ends[0], link->ends[1]);
  try_mergers(tour, link, link->ends[1], link->ends[0]);
  if (link->best.gain > 0)
    link->queued = g_sequence_insert_sorted(tour->queue, link, by_gain, NULL);
}

static struct chain *other_end(const struct link *link, const struct chain *chain) {
  return link->ends[link->ends[0] == chain];
}

static struct link *link_between(struct chain *a, struct chain *b) {
  const struct chain *searched = a->links->len < b->links->len ? a : b;
  for (uint32_t i = 0; i < searched->links->len; i++)
    if (other_end(searched->links->pdata[i], searched) == (searched == a ? b : a))
      return searched->links->pdata[i];
  struct link *link = g_new(struct link, 1);
  *link = (struct link){.ends = {a, b}, .jumps = g_array_new(false, false, sizeof(uint32_t))};
  g_ptr_array_add(a->links, link);
  g_ptr_array_add(b->links, link);
  return link;
}

static void add_jumps(struct chain *a, struct chain *b, const void *jumps, uint32_t count) {
  g_array_append_vals(a == b ? a->inner_jumps : link_between(a, b)->jumps, jumps, count);
}

/* Its links go to SUCCESSOR, if there is one. */
static void dissolve(struct chain *chain, struct chain *successor) {
  for (uint32_t i = 0; i < chain->links->len; i++) {
    struct link *link = chain->links->pdata[i];
    struct chain *other = other_end(link, chain);
    dequeue(link);
    g_ptr_array_remove_fast(other->links, link);
    if (successor)
      add_jumps(successor, other, link->jumps->data, link->jumps->len);
    g_array_unref(link->jumps);
    g_free(link);
  }
  if (successor)
    add_jumps(successor, successor, chain->inner_jumps->data, chain->inner_jumps->len);
  g_ptr_array_unref(chain->links);
  g_array_unref(chain->inner_jumps);
  g_array_unref(g_steal_pointer(&chain->blocks));
}

static void merge(struct tour *tour, struct merger merger) {
  struct chain *x = merger.x, *y = merger.y;
  const uint32_t *xs = (uint32_t *)x->blocks->data;
  const uint32_t *starts[PIECES] = {xs, xs + merger.cut, (uint32_t *)y->blocks->data};
  const uint32_t lengths[PIECES] = {merger.cut, x->blocks->len - merger.cut, y->blocks->len};
  GArray *blocks = g_array_new(false, false, sizeof(uint32_t));
  for (int i = 0; i < PIECES; i++)
    g_array_append_vals(blocks, starts[merger.pieces[i]], lengths[merger.pieces[i]]);

  struct chain *kept = x->links->len < y->links->len ? y : x;
  kept->count = x->count + y->count;
  dissolve(kept == x ? y : x, kept);
  g_array_unref(kept->blocks);
  kept->blocks = blocks;
  kept->size = 0;
  for (uint32_t i = 0; i < blocks->len; i++) {
    tour->places[item(blocks, i)] = (struct place){kept, i, kept->size};
    kept->size += size_of(tour->graph, item(blocks, i));
  }
  for (uint32_t i = 0; i < kept->links->len; i++)
    weigh_link(tour, kept->links->pdata[i]);
}

static void start_tour(struct tour *tour) {
  const struct layout_graph *graph = tour->graph;
  for (uint32_t block = 0; block < graph->block_count; block++) {
    struct chain *chain = &tour->chains[block];
    *chain = (struct chain){g_array_new(false, false, sizeof(uint32_t)),
                            g_array_new(false, false, sizeof(uint32_t)), g_ptr_array_new(),
                            size_of(graph, block), (double)graph->blocks[block].count};
    g_array_append_val(chain->blocks, block);
    tour->places[block] = (struct place){chain, 0, 0};
  }
  for (uint32_t i = 0; i < graph->jump_count; i++)
    if (graph->jumps[i].count)
      add_jumps(&tour->chains[graph->jumps[i].source], &tour->chains[graph->jumps[i].target], &i,
                1);
  for (uint32_t block = 0; block < graph->block_count; block++) {
    const struct chain *chain = &tour->chains[block];
    for (uint32_t i = 0; i < chain->links->len; i++)
      if (other_end(chain->links->pdata[i], chain) > chain)
        weigh_link(tour, chain->links->pdata[i]);
  }
}

static int by_density(const void *left, const void *right) {
  const struct chain *a = *(struct chain *const *)left, *b = *(struct chain *const *)right;
  const uint32_t first_a = item(a->blocks, 0), first_b = item(b->blocks, 0);
  const double density_a = a->count / (double)a->size, density_b = b->count / (double)b->size;
  if (first_a && first_b && density_a != density_b)
    return density_a > density_b ? -1 : 1;
  return first_a < first_b ? -1 : first_a > first_b;
}

void ext_tsp_order(const struct layout_graph *graph, uint32_t *order) {
  g_autofree struct chain *chains = g_new(struct chain, graph->block_count);
  g_autofree struct place *places = g_new(struct place, graph->block_count);
  g_autoptr(GSequence) queue = g_sequence_new(NULL);
  struct tour tour = {graph, chains, places, queue};
  start_tour(&tour);
  while (!g_sequence_is_empty(queue))
    merge(&tour, ((struct link *)g_sequence_get(g_sequence_get_begin_iter(queue)))->best);

  g_autoptr(GPtrArray) left = g_ptr_array_new();
  for (uint32_t i = 0; i < graph->block_count; i++)
    if (chains[i].blocks)
      g_ptr_array_add(left, &chains[i]);
  g_ptr_array_sort(left, by_density);
  for (uint32_t i = 0; i < left->len; i++) {
    struct chain *chain = left->pdata[i];
    for (uint32_t at = 0; at < chain->blocks->len; at++)
      *order++ = item(chain->blocks, at);
    dissolve(chain, NULL);
  }
}

double ext_tsp_score(const struct layout_graph *graph, const uint32_t *order) {
  g_autofree uint64_t *addresses = g_new(uint64_t, graph->block_count);
  uint64_t address = 0;
  for (uint32_t i = 0; i < graph->block_count; i++) {
    addresses[order[i]] = address;
    address += size_of(graph, order[i]);
  }
  double score = 0;
  for (uint32_t i = 0; i < graph->jump_count; i++) {
    const struct layout_jump *jump = &graph->jumps[i];
    score += jump_score(graph, jump, addresses[jump->source], addresses[jump->target]);
  }
  return score;
}
