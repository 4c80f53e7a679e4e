#include "profile/collect/counters/placement.h"

#include "testsuite/unit/unit.h"

enum { VERTICES = 12, ARCS = 30, ROUNDS = 300 };

struct experiment {
  struct flow_arc arcs[ARCS];
  uint64_t truth[ARCS], derived[ARCS];
  uint32_t counter_count;
  uint32_t promote_every; /* Of the counters, from the last; 0 for none. */
};

/* A ring through the vertices, so that every walk can end, and random arcs besides. */
static struct experiment random_graph(GRand *random) {
  struct experiment e = {0};
  for (uint32_t i = 0; i < ARCS; i++) {
    const bool in_ring = i < VERTICES;
    e.arcs[i].from = in_ring ? i : (uint32_t)g_rand_int_range(random, 0, VERTICES);
    e.arcs[i].to = in_ring ? (i + 1) % VERTICES : (uint32_t)g_rand_int_range(random, 0, VERTICES);
    e.arcs[i].cost = g_rand_int_range(random, 0, 10);
    e.arcs[i].is_wanted = true;
  }
  return e;
}

/* Walk from the outside until it is reached again, or for at most STEPS arcs. */
static void walk(struct experiment *e, GRand *random, uint32_t steps) {
  for (uint32_t vertex = 0; steps;) {
    const uint32_t arc = g_rand_int_range(random, 0, ARCS);
    if (e->arcs[arc].from != vertex)
      continue;
    e->truth[arc]++;
    vertex = e->arcs[arc].to;
    steps = vertex ? steps - 1 : 0;
  }
}

static void promote_some(struct experiment *e, struct counter_map *map, uint32_t arc_count) {
  uint32_t promoted[ARCS], count = 0;
  for (uint32_t i = arc_count; e->promote_every && i--;)
    if (e->arcs[i].value < map->counters->len && e->arcs[i].value % e->promote_every == 0)
      promoted[count++] = i;
  promote_counters(map, e->arcs, arc_count, promoted, count);
  for (uint32_t i = 0; i < count; i++)
    ck_assert_uint_eq(e->arcs[promoted[i]].value, i);
}

static void count_and_derive(struct experiment *e, uint32_t arc_count, uint32_t vertex_count) {
  struct counter_map *map = counter_map_new();
  place_counters(map, e->arcs, arc_count, vertex_count);
  promote_some(e, map, arc_count);
  e->counter_count = map->counters->len;
  uint64_t counters[ARCS];
  for (uint32_t i = 0; i < arc_count; i++)
    if (e->arcs[i].value < e->counter_count)
      counters[e->arcs[i].value] = e->truth[i];
  g_autofree uint64_t *values = derived_values(map, counters);
  for (uint32_t i = 0; i < arc_count; i++)
    if (e->arcs[i].value != NO_INDEX)
      e->derived[i] = values[e->arcs[i].value];
  counter_map_free(map);
}

START_TEST(the_fewest_counters_give_every_count) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < ROUNDS; round++) {
    struct experiment e = random_graph(random);
    e.promote_every = round % 4;
    for (int i = 0; i < 20; i++)
      walk(&e, random, UINT32_MAX);
    count_and_derive(&e, ARCS, VERTICES);
    ck_assert_uint_eq(e.counter_count, ARCS - (VERTICES - 1));
    ck_assert_mem_eq(e.derived, e.truth, sizeof e.truth);
  }
}
END_TEST

START_TEST(a_walk_cut_short_is_off_by_at_most_one) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (int round = 0; round < ROUNDS; round++) {
    struct experiment e = random_graph(random);
    for (int i = 0; i < round % 3; i++)
      walk(&e, random, UINT32_MAX);
    walk(&e, random, 1 + round % 7);
    count_and_derive(&e, ARCS, VERTICES);
    bool is_close = true;
    for (uint32_t i = 0; i < ARCS; i++)
      is_close &= e.derived[i] <= e.truth[i] + 1 && e.truth[i] <= e.derived[i] + 1;
    ck_assert_msg(is_close, "round %d", round);
  }
}
END_TEST

START_TEST(counters_go_on_the_cheap_arcs) {
  /* A diamond, then two calls that may not return with nothing of interest between them. */
  struct experiment e = {.arcs = {{0, 1, 100, true, 0},
                                  {1, 2, 90, true, 0},
                                  {1, 2, 10, true, 0},
                                  {2, 0, 100, true, 0},
                                  {0, 0, 100, false, 0}},
                         .truth = {7, 3, 4, 7, 7}};
  count_and_derive(&e, 5, 3);
  ck_assert_uint_eq(e.counter_count, 2);
  ck_assert_uint_lt(e.arcs[1].value, 2);
  ck_assert_uint_lt(e.arcs[2].value, 2);
  ck_assert_uint_eq(e.arcs[4].value, NO_INDEX);
  ck_assert_uint_eq(e.derived[0], 7);
}
END_TEST

START_TEST(exception_edges_get_what_is_left) {
  /* Blocks 0 and 1 each go on or throw to block 3. */
  struct shape *shape = shape_new(4, 4, 0);
  shape->blocks[0].edge_count = shape->blocks[1].edge_count = 2;
  shape->edges[0].target = 1;
  shape->edges[2].target = 2;
  shape->edges[1] = shape->edges[3] = (struct shape_edge){.target = 3, .kind = BRANCH_EXCEPTION};
  ck_assert(shape_finish(shape));
  struct function function = {.shape = shape};
  struct context *context = context_new(&function);
  const uint64_t counts[] = {100, 90, 64, 35}; /* The second call also exits once. */
  for (uint32_t block = 0; block < 4; block++)
    context_add_count(context, probe_location(1 + block), counts[block]);

  derive_abnormal_edges(context);
  ck_assert_uint_eq(context_edge_count(context, 1), 10);
  ck_assert_uint_eq(context_edge_count(context, 3), 25);
  context_free(context);
  shape_free(shape);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, the_fewest_counters_give_every_count);
  tcase_add_test(tests, a_walk_cut_short_is_off_by_at_most_one);
  tcase_add_test(tests, counters_go_on_the_cheap_arcs);
  tcase_add_test(tests, exception_edges_get_what_is_left);
}
