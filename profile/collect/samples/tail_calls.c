#include "profile/collect/samples/tail_calls.h"

/* How a search from one call reached a binary function. */
struct arrival {
  const struct branch_insn *by;
  bool is_direct, is_ambiguous;
  GPtrArray *path; /* Made when first asked for. */
};

struct tail_call_graph {
  const struct code *code;
  GHashTable *seen_targets; /* From an indirect site to a set of binary functions. */
  GHashTable
      *searches; /* From a call to a table from each binary function to its struct arrival. */
  GPtrArray *no_calls;
};

static GHashTable *new_table_of_tables(void) {
  return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
}

struct tail_call_graph *tail_call_graph_new(const struct sample_counts *counts) {
  struct tail_call_graph *graph = g_new(struct tail_call_graph, 1);
  *graph = (struct tail_call_graph){counts->code, new_table_of_tables(), new_table_of_tables(),
                                    g_ptr_array_new()};
  GHashTableIter members;
  void *member;
  for (g_hash_table_iter_init(&members, counts->steps);
       g_hash_table_iter_next(&members, &member, NULL);) {
    const struct step *step = ((const struct step_count *)member)->step;
    if (!step->entered || !step->insn || step->insn->callee)
      continue;
    GHashTable *targets = g_hash_table_lookup(graph->seen_targets, step->insn);
    if (!targets)
      g_hash_table_insert(graph->seen_targets, (void *)step->insn,
                          targets = g_hash_table_new(NULL, NULL));
    g_hash_table_add(targets, step->entered);
  }
  return graph;
}

void tail_call_graph_free(struct tail_call_graph *graph) {
  g_hash_table_unref(graph->seen_targets);
  g_hash_table_unref(graph->searches);
  g_ptr_array_unref(graph->no_calls);
  g_free(graph);
}

static void free_arrival(void *data) {
  struct arrival *arrival = data;
  g_clear_pointer(&arrival->path, g_ptr_array_unref);
  g_free(arrival);
}

static void arrive(GHashTable *arrivals, GQueue *waiting, struct binary_function *compiled,
                   const struct branch_insn *by) {
  struct arrival *arrival = g_hash_table_lookup(arrivals, compiled);
  if (arrival) {
    arrival->is_ambiguous = true;
    return;
  }
  arrival = g_new(struct arrival, 1);
  *arrival = (struct arrival){.by = by, .is_direct = by->kind == INSN_CALL};
  g_hash_table_insert(arrivals, compiled, arrival);
  g_queue_push_tail(waiting, compiled);
}

static void follow(const struct tail_call_graph *graph, GHashTable *arrivals, GQueue *waiting,
                   const struct branch_insn *insn) {
  struct binary_function *callee =
      insn->callee ? code_function_of_symbol(graph->code, insn->callee) : NULL;
  if (callee)
    arrive(arrivals, waiting, callee, insn);
  GHashTable *targets = g_hash_table_lookup(graph->seen_targets, insn);
  if (!targets)
    return;
  GHashTableIter members;
  void *target;
  for (g_hash_table_iter_init(&members, targets); g_hash_table_iter_next(&members, &target, NULL);)
    arrive(arrivals, waiting, target, insn);
}

static GHashTable *search(struct tail_call_graph *graph, const struct branch_insn *call) {
  GHashTable *arrivals = g_hash_table_lookup(graph->searches, call);
  if (arrivals)
    return arrivals;
  arrivals = g_hash_table_new_full(NULL, NULL, NULL, free_arrival);
  g_hash_table_insert(graph->searches, (void *)call, arrivals);
  GQueue waiting = G_QUEUE_INIT;
  follow(graph, arrivals, &waiting, call);
  for (const struct binary_function *compiled; (compiled = g_queue_pop_head(&waiting));)
    FOR_EACH_ELEMENT (const struct branch_insn, insn, compiled->insns)
      if (insn->kind == INSN_TAIL_CALL)
        follow(graph, arrivals, &waiting, insn);
  return arrivals;
}

/* The path is the only one if each binary function on it was reached once. */
static GPtrArray *only_path(GHashTable *arrivals, const struct arrival *arrival) {
  g_autoptr(GPtrArray) path = g_ptr_array_new();
  for (; !arrival->is_ambiguous; arrival = g_hash_table_lookup(arrivals, arrival->by->compiled)) {
    if (arrival->is_direct)
      return g_steal_pointer(&path);
    g_ptr_array_insert(path, 0, (void *)arrival->by);
  }
  return NULL;
}

const GPtrArray *tail_call_path(struct tail_call_graph *graph, const struct branch_insn *call,
                                const struct binary_function *target) {
  if (call->callee == target->symbol)
    return graph->no_calls;
  GHashTable *arrivals = search(graph, call);
  struct arrival *arrival = g_hash_table_lookup(arrivals, target);
  if (!arrival)
    return call->callee ? NULL : graph->no_calls;
  if (arrival->is_direct)
    return graph->no_calls;
  if (!arrival->path)
    arrival->path = only_path(arrivals, arrival);
  return arrival->path;
}
