/* Times each matcher on one huge function, in a process of its own, and prints a table. */
#include "profile/rebase.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 3, ENTRIES = 1000 };

enum layout { ONE_BLOCK, GUARDED };
enum change { ALL_DIFFERENT, SHUFFLED, FEW_CALLEES };

struct job {
  uint32_t calls;
  enum layout layout;
  enum change change;
  enum matcher matcher;
};

static uint32_t *choose_callees(const struct job *job, bool is_today, GRand *random) {
  uint32_t *callees = g_new(uint32_t, job->calls);
  for (uint32_t i = 0; i < job->calls; i++) {
    const bool shuffle = is_today && job->change == SHUFFLED;
    const uint32_t other = shuffle ? (uint32_t)g_rand_int_range(random, 0, (int)i + 1) : i;
    if (other != i)
      callees[i] = callees[other];
    callees[other] = job->change == FEW_CALLEES     ? g_rand_int(random) % 8
                     : job->change == ALL_DIFFERENT ? 2 * i + is_today
                                                    : i;
  }
  return callees;
}

/* `if (test) call();` for each call, with a test that goes with its callee. */
static void guard_calls(struct shape *shape, const uint32_t *callees) {
  for (uint32_t i = 0; i < shape->call_count; i++) {
    const uint16_t hash = 1 + callees[i] % UINT16_MAX;
    shape->blocks[2 * i] = (struct shape_block){.test_hash = hash, .edge_count = 2};
    shape->blocks[2 * i + 1] = (struct shape_block){
        .strict_hash = 1, .loose_hash = 1, .sketch = 1, .call_count = 1, .edge_count = 1};
    shape->edges[3 * i] = (struct shape_edge){2 * i + 1, BRANCH_TRUE, 0, 0.3F};
    shape->edges[3 * i + 1] = (struct shape_edge){2 * i + 2, BRANCH_FALSE, 0, 0.7F};
    shape->edges[3 * i + 2] = (struct shape_edge){2 * i + 2, BRANCH_ALWAYS, 0, 1};
  }
}

static struct function *describe(struct profile *profile, const struct job *job, bool is_today,
                                 GRand *random) {
  g_autofree uint32_t *callees = choose_callees(job, is_today, random);
  const uint32_t guards = job->layout == GUARDED ? job->calls : 0;
  struct shape *shape = shape_new(2 * guards + 1, 3 * guards, job->calls);
  shape->blocks[2 * guards] =
      (struct shape_block){.returns = true, .call_count = job->calls - guards};
  if (guards)
    guard_calls(shape, callees);
  for (uint32_t i = 0; i < job->calls; i++) {
    g_autofree char *callee = g_strdup_printf("callee_%u", callees[i]);
    shape->calls[i].callee = profile_intern(profile, callee);
  }
  shape_finish(shape);
  const char *name = shape->file = profile_intern(profile, "generated");
  struct function *function =
      profile_function(profile, name, profile_unit(profile, name, &name, 1), 1 + is_today);
  function->shape = shape;
  return function;
}

static void add_counts(struct function *function, GRand *random) {
  const struct shape *shape = function->shape;
  struct context *root = function_root(function);
  root->head = ENTRIES;
  for (uint32_t i = 0; i < shape->block_count; i++) {
    const struct shape_block *block = &shape->blocks[i];
    const uint64_t count = i % 2 ? g_rand_int_range(random, 1, ENTRIES) : ENTRIES;
    const uint32_t probe = shape_block_probe(shape, i);
    for (uint32_t call = 0; call <= block->call_count; call++) {
      context_add_count(root, probe_location(probe + call), count);
      if (call)
        context_add_target(root, probe_location(probe + call),
                           shape->calls[block->first_call + call - 1].callee, count);
    }
    if (i % 2)
      context_add_edge(root, block->first_edge - 1, ENTRIES - count);
  }
  context_sum_total(root);
}

static int compare_times(const void *a, const void *b) {
  return COMPARE(*(const double *)a, *(const double *)b);
}

/* The memory is the whole process's, both profiles included. */
static void run_job(const struct job *job) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  GStringChunk *names = g_string_chunk_new(1 << 16);
  struct profile *old = profile_new_collected(names, SOURCE_COUNTERS);
  struct profile *today = profile_new_like(old);
  add_counts(describe(old, job, false, random), random);
  const struct unit *unit = describe(today, job, true, random)->unit;
  double seconds[ROUNDS];
  bool fell_back = false;
  for (int round = 0; round < ROUNDS; round++) {
    const clock_t start = clock();
    struct rebase_result result =
        rebase_unit(old, unit, &(struct match_options){.matcher = job->matcher});
    seconds[round] = (double)(clock() - start) / CLOCKS_PER_SEC;
    fell_back = g_array_index(result.records, struct record_staleness, 0).hit_size_limit;
    rebase_result_clear(&result);
  }
  qsort(seconds, ROUNDS, sizeof *seconds, compare_times);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf(" %.2f s (%.2f to %.2f), %ld MB%s |", seconds[ROUNDS / 2], seconds[0], seconds[ROUNDS - 1],
         usage.ru_maxrss / 1024, fell_back ? ", fell back" : "");
}

static bool run_row(struct job job) {
  static const char *const changes[] = {"all different", "shuffled", "8 callees at random"};
  printf("| %u | %s | %s |", job.calls, job.layout == GUARDED ? "each under an `if`" : "one block",
         changes[job.change]);
  for (job.matcher = MATCHER_OFFSET; job.matcher <= MATCHER_SHAPE; job.matcher++) {
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
      run_job(&job);
      exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
      return false;
  }
  puts("");
  return true;
}

int main(void) {
  puts("| Calls | Layout | Change | offset | lcs | shape |\n|---|---|---|---|---|---|");
  for (uint32_t calls = 20000; calls <= 200000; calls *= 10)
    for (enum layout layout = ONE_BLOCK; layout <= GUARDED; layout++)
      for (enum change change = ALL_DIFFERENT; change <= FEW_CALLEES; change++)
        if (!run_row((struct job){.calls = calls, .layout = layout, .change = change}))
          return EXIT_FAILURE;
  return EXIT_SUCCESS;
}
