#include "profile/collect/samples/lost_callers.h"

struct gap {
  const struct branch_insn *outer;
  const struct binary_function *leaf;
  struct lost_caller caller;
};

struct lost_callers {
  const struct code *code;
  GHashTable *gaps;
};

static unsigned hash_gap(const void *data) {
  const struct gap *gap = data;
  return g_direct_hash(gap->outer) * 31 + g_direct_hash(gap->leaf);
}

static gboolean equal_gaps(const void *a, const void *b) {
  const struct gap *x = a, *y = b;
  return x->outer == y->outer && x->leaf == y->leaf;
}

struct lost_callers *lost_callers_new(const struct code *code) {
  struct lost_callers *callers = g_new(struct lost_callers, 1);
  *callers = (struct lost_callers){code, g_hash_table_new_full(hash_gap, equal_gaps, g_free, NULL)};
  return callers;
}

void lost_callers_free(struct lost_callers *callers) {
  g_hash_table_unref(callers->gaps);
  g_free(callers);
}

/* Add to the set REACHED the functions that may run in the frame that CALL makes.  False if an
   indirect call or tail call may lead to others. */
static bool add_reached(const struct code *code, const struct branch_insn *call,
                        GHashTable *reached) {
  bool is_whole = true;
  g_autoptr(GPtrArray) waiting = g_ptr_array_new();
  g_ptr_array_add(waiting, (void *)call);
  while (waiting->len) {
    const struct branch_insn *next = g_ptr_array_steal_index(waiting, waiting->len - 1);
    is_whole &= next->callee != 0;
    struct binary_function *callee =
        next->callee ? code_function_of_symbol(code, next->callee) : NULL;
    if (!callee || !g_hash_table_add(reached, callee))
      continue;
    FOR_EACH_ELEMENT (struct branch_insn, insn, callee->insns)
      if (insn->kind == INSN_TAIL_CALL)
        g_ptr_array_add(waiting, insn);
  }
  return is_whole;
}

/* The calls of one kind that may have led to the leaf. */
struct candidates {
  uint32_t count;
  const struct branch_insn *call;
};

static struct lost_caller search(const struct code *code, const struct branch_insn *outer,
                                 const struct binary_function *leaf) {
  g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
  if (!add_reached(code, outer, callers) || g_hash_table_contains(callers, leaf))
    return (struct lost_caller){0};
  struct candidates direct = {0}, indirect = {0};
  g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
  FOR_EACH_KEY (const struct binary_function, caller, callers)
    FOR_EACH_ELEMENT (const struct branch_insn, insn, caller->insns) {
      if (insn->kind != INSN_CALL)
        continue;
      g_hash_table_remove_all(reached);
      const bool is_whole = add_reached(code, insn, reached);
      if (insn->callee == leaf->symbol || g_hash_table_contains(reached, leaf))
        direct = (struct candidates){direct.count + 1, insn};
      else if (!is_whole)
        indirect = (struct candidates){indirect.count + 1, insn};
    }
  const struct candidates best = direct.count ? direct : indirect;
  return (struct lost_caller){best.count > 0, best.count == 1 ? best.call : NULL};
}

struct lost_caller lost_callers_find(struct lost_callers *callers, const struct branch_insn *outer,
                                     const struct binary_function *leaf) {
  struct gap key = {outer, leaf, {0}};
  const struct gap *known = g_hash_table_lookup(callers->gaps, &key);
  if (known)
    return known->caller;
  key.caller = search(callers->code, outer, leaf);
  g_hash_table_add(callers->gaps, g_memdup2(&key, sizeof key));
  return key.caller;
}
