#include "profile/infer/flow.h"
#include "testsuite/unit/unit.h"

enum { UNKNOWN = -1, MAX_BLOCKS = 64, MAX_EDGES = 3 * MAX_BLOCKS };

struct example {
  struct flow_graph graph;
  struct flow_block blocks[MAX_BLOCKS];
  struct flow_edge edges[MAX_EDGES];
};

static void set_blocks(struct example *example, const int64_t *counts, uint32_t size) {
  *example = (struct example){.graph = {size, 0, example->blocks, example->edges, false}};
  for (uint32_t i = 0; i < size; i++)
    if (counts[i] != UNKNOWN)
      example->blocks[i] = (struct flow_block){counts[i], COUNT_MEASURED, false};
}

#define BLOCKS(example, ...)                                                                       \
  set_blocks(example, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static struct flow_edge *join(struct example *example, uint32_t source, uint32_t target,
                              float guess) {
  struct flow_edge *edge = &example->edges[example->graph.edge_count++];
  *edge = (struct flow_edge){.source = source, .target = target, .guess = guess};
  return edge;
}

static void measure(struct flow_edge *edge, uint64_t count) {
  edge->count = count;
  edge->certainty = COUNT_MEASURED;
}

/* 0 branches to 1 and 2, which join at 3. */
static void join_diamond(struct example *example, float guess) {
  join(example, 0, 1, guess);
  join(example, 0, 2, 1 - guess);
  join(example, 1, 3, 1);
  join(example, 2, 3, 1);
}

static void check_conserved(const struct flow_graph *graph) {
  uint64_t in[MAX_BLOCKS] = {graph->blocks[0].count}, out[MAX_BLOCKS] = {0};
  bool has_edge[MAX_BLOCKS] = {false};
  for (const struct flow_edge *e = graph->edges; e < graph->edges + graph->edge_count; e++) {
    in[e->target] += e->count;
    out[e->source] += e->count;
    has_edge[e->source] = true;
  }
  bool conserved = true;
  for (uint32_t i = 0; i < graph->block_count; i++) {
    const bool drains = graph->blocks[i].leaks || !has_edge[i];
    conserved &= in[i] == graph->blocks[i].count && (drains ? out[i] <= in[i] : out[i] == in[i]);
  }
  ck_assert(conserved);
}

static void infer(struct example *example) {
  flow_infer(&example->graph);
  check_conserved(&example->graph);
}

START_TEST(deduces_the_other_arm) {
  struct example e;
  BLOCKS(&e, 100, 30, UNKNOWN, UNKNOWN);
  join_diamond(&e, 0.9F);
  infer(&e);
  ck_assert_uint_eq(e.blocks[2].count, 70);
  ck_assert_uint_eq(e.blocks[3].count, 100);
}
END_TEST

START_TEST(spreads_by_guesses) {
  struct example e;
  BLOCKS(&e, 1000, UNKNOWN, UNKNOWN, 1000);
  join_diamond(&e, 0.25F);
  infer(&e);
  ck_assert_uint_eq(e.blocks[1].count, 250);
  ck_assert_uint_eq(e.blocks[2].count, 750);
}
END_TEST

START_TEST(spreads_from_an_entry_that_only_the_exit_tells) {
  struct example e;
  BLOCKS(&e, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, 1000);
  join(&e, 0, 1, 1);
  join(&e, 1, 2, 0.25F);
  join(&e, 1, 3, 0.75F);
  join(&e, 2, 4, 1);
  join(&e, 3, 4, 1);
  infer(&e);
  ck_assert_uint_eq(e.blocks[0].count, 1000);
  ck_assert_uint_eq(e.blocks[2].count, 250);
}
END_TEST

START_TEST(scales_nested_loops) {
  struct example e;
  BLOCKS(&e, 100, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN);
  join(&e, 0, 1, 1);
  join(&e, 1, 2, 0.75F);
  join(&e, 1, 4, 0.25F);
  join(&e, 2, 3, 0.875F);
  join(&e, 2, 1, 0.125F);
  join(&e, 3, 2, 1);
  infer(&e);
  ck_assert_uint_eq(e.blocks[1].count, 400);
  ck_assert_uint_eq(e.blocks[2].count, 2400);
  ck_assert_uint_eq(e.blocks[4].count, 100);
}
END_TEST

START_TEST(outvotes_a_wrong_count) {
  struct example e;
  BLOCKS(&e, 100, 100, 9000, 100, 0, 100);
  for (uint32_t i = 0; i < 5; i++)
    join(&e, i, i + 1, 1);
  infer(&e);
  for (uint32_t i = 0; i < 6; i++)
    ck_assert_uint_eq(e.blocks[i].count, 100);
}
END_TEST

START_TEST(a_new_branch_gets_a_share_but_a_measured_zero_does_not) {
  struct example e;
  BLOCKS(&e, 3200, UNKNOWN, 3200, 3200);
  join_diamond(&e, 0.5F);
  infer(&e);
  ck_assert_uint_eq(e.blocks[0].count, 3200);
  ck_assert_uint_eq(e.blocks[1].count, 100);

  BLOCKS(&e, 3200, 0, 3200, 3200);
  join_diamond(&e, 0.5F);
  infer(&e);
  ck_assert_uint_eq(e.blocks[1].count, 0);
}
END_TEST

START_TEST(a_new_exit_leaves_the_loop_hot) {
  struct example e;
  BLOCKS(&e, 160, 1000160, UNKNOWN, 1000000, 160, UNKNOWN);
  join(&e, 0, 1, 1);
  join(&e, 1, 2, 0.9F);
  join(&e, 1, 4, 0.1F);
  join(&e, 2, 3, 0.5F);
  join(&e, 2, 5, 0.5F);
  join(&e, 3, 1, 1);
  infer(&e);
  ck_assert_uint_eq(e.blocks[0].count, 160);
  ck_assert_uint_ge(e.blocks[3].count, 999000);
  ck_assert_uint_eq(e.blocks[4].count, 150);
  ck_assert_uint_eq(e.blocks[5].count, 10);
}
END_TEST

START_TEST(guesses_no_exception_but_a_computed_goto) {
  struct example e;
  BLOCKS(&e, 100, UNKNOWN, UNKNOWN, UNKNOWN);
  join(&e, 0, 1, -1)->kind = BRANCH_EXCEPTION;
  join(&e, 0, 2, -1)->kind = BRANCH_COMPUTED;
  join(&e, 0, 3, -1)->kind = BRANCH_COMPUTED;
  infer(&e);
  ck_assert_uint_eq(e.blocks[1].count, 0);
  ck_assert_uint_eq(e.blocks[2].count, 50);
}
END_TEST

START_TEST(a_sampled_zero_is_no_proof) {
  struct example e;
  BLOCKS(&e, 500, 0, 500, 500);
  e.blocks[1].certainty = COUNT_ROUGH;
  join_diamond(&e, 0.5F);
  infer(&e);
  ck_assert_uint_eq(e.blocks[1].count, 1);
}
END_TEST

START_TEST(keeps_leaks_and_rounding) {
  struct example e;
  BLOCKS(&e, 100, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN);
  e.blocks[1].leaks = e.graph.tolerates_rounding = true;
  measure(join(&e, 0, 1, 0.5F), 34);
  measure(join(&e, 0, 4, 0.5F), 67);
  join(&e, 1, 2, 1);
  measure(join(&e, 2, 3, 0.5F), 0);
  measure(join(&e, 2, 4, 0.5F), 0);
  flow_infer(&e.graph);
  ck_assert_uint_eq(e.blocks[1].count, 34);
  ck_assert_uint_eq(e.blocks[2].count, 0);
  ck_assert_uint_eq(e.blocks[4].count, 67);
}
END_TEST

START_TEST(an_endless_loop_keeps_its_counts) {
  struct example e;
  BLOCKS(&e, 1, 5000, 4999);
  join(&e, 0, 1, 1);
  join(&e, 1, 2, 1);
  join(&e, 2, 1, 1);
  flow_infer(&e.graph);
  ck_assert_uint_eq(e.blocks[0].count, 1);
  ck_assert_uint_eq(e.blocks[1].count, 5000);
}
END_TEST

START_TEST(survives_saturated_counts) {
  struct example e;
  BLOCKS(&e, 0, UNKNOWN, UNKNOWN, 0);
  e.blocks[0].count = e.blocks[3].count = UINT64_MAX;
  join_diamond(&e, 0.5F);
  flow_infer(&e.graph);
  ck_assert_double_eq_tol(e.blocks[1].count / 0x1p63, 1, 1e-9);
}
END_TEST

/* Each block leads to the next and to some others, so all reach the last.  The counts are those of
   random walks. */
static void make_walked_graph(struct example *e, GRand *random) {
  const int size = g_rand_int_range(random, 2, MAX_BLOCKS);
  set_blocks(e, (int64_t[MAX_BLOCKS]){0}, size);
  int first[MAX_BLOCKS];
  for (int i = 0; i < size; i++) {
    first[i] = (int)e->graph.edge_count;
    for (int extra = i + 1 < size ? g_rand_int_range(random, 0, 3) : -1; extra >= 0; extra--) {
      const int other = g_rand_int_range(random, MAX(1, i - 3), MIN(size, i + 9));
      measure(join(e, i, extra ? other : i + 1, (float)g_rand_double(random)), 0);
    }
  }
  for (int walks = g_rand_int_range(random, 1, 60); walks--;)
    for (int at = 0; e->blocks[at].count++, at + 1 < size;) {
      struct flow_edge *edge = &e->edges[g_rand_int_range(random, first[at], first[at + 1])];
      edge->count++;
      at = (int)edge->target;
    }
}

START_TEST(edge_counts_give_the_block_counts) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 300; round++) {
    struct example e;
    make_walked_graph(&e, random);
    const struct example truth = e;
    for (uint32_t i = 0; i < e.graph.block_count; i++)
      e.blocks[i] = (struct flow_block){0};
    infer(&e);
    bool same = true;
    for (uint32_t i = 0; i < e.graph.block_count; i++)
      same &= e.blocks[i].count == truth.blocks[i].count;
    ck_assert(same);
  }
}
END_TEST

static void spoil(GRand *random, uint64_t *count, enum certainty *certainty) {
  *certainty = g_rand_int_range(random, COUNT_UNKNOWN, COUNT_MEASURED + 1);
  *count = g_rand_int_range(random, 0, 8) ? *count * 100 : (uint64_t)g_rand_int_range(random, 0, 9);
}

START_TEST(any_counts_become_conserved_without_new_zeros) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (int round = 0; round < 2000; round++) {
    struct example e;
    make_walked_graph(&e, random);
    for (uint32_t i = 0; i < e.graph.block_count; i++) {
      spoil(random, &e.blocks[i].count, &e.blocks[i].certainty);
      e.blocks[i].leaks = !g_rand_int_range(random, 0, 20);
    }
    for (uint32_t i = 0; i < e.graph.edge_count; i++) {
      spoil(random, &e.edges[i].count, &e.edges[i].certainty);
      e.edges[i].certainty = MIN(e.edges[i].certainty, COUNT_ROUGH);
    }
    infer(&e);
    bool reached = true;
    for (const struct flow_edge *edge = e.edges; edge < e.edges + e.graph.edge_count; edge++)
      reached &= !e.blocks[edge->source].count || e.blocks[edge->target].count ||
                 e.blocks[edge->target].certainty == COUNT_MEASURED;
    ck_assert_msg(reached, "round %d", round);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, deduces_the_other_arm);
  tcase_add_test(tests, spreads_by_guesses);
  tcase_add_test(tests, spreads_from_an_entry_that_only_the_exit_tells);
  tcase_add_test(tests, scales_nested_loops);
  tcase_add_test(tests, outvotes_a_wrong_count);
  tcase_add_test(tests, a_new_branch_gets_a_share_but_a_measured_zero_does_not);
  tcase_add_test(tests, a_new_exit_leaves_the_loop_hot);
  tcase_add_test(tests, guesses_no_exception_but_a_computed_goto);
  tcase_add_test(tests, a_sampled_zero_is_no_proof);
  tcase_add_test(tests, keeps_leaks_and_rounding);
  tcase_add_test(tests, an_endless_loop_keeps_its_counts);
  tcase_add_test(tests, survives_saturated_counts);
  tcase_add_test(tests, edge_counts_give_the_block_counts);
  tcase_add_test(tests, any_counts_become_conserved_without_new_zeros);
}
