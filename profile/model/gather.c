#include "profile/model/gather.h"

#include <stdlib.h>

/* Up to here, inserting in place is quicker. */
enum { LONG_ARRAY = 256 };

static const GArray NO_TARGETS;

void gather_record(struct gatherer *gatherer, struct context *into, const struct context *from) {
  if (into->targets->len < LONG_ARRAY) {
    context_add_record(into, from, 1);
    return;
  }
  struct context untargeted = *from;
  untargeted.targets = (GArray *)&NO_TARGETS;
  context_add_record(into, &untargeted, 1);
  if (!gatherer->targets)
    gatherer->targets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  GArray *waiting = g_hash_table_lookup(gatherer->targets, into);
  if (!waiting) {
    waiting = g_array_new(false, false, sizeof(struct call_target));
    g_hash_table_insert(gatherer->targets, into, waiting);
  }
  FOR_EACH_ELEMENT (const struct call_target, target, from->targets) {
    struct call_target *known =
        (struct call_target *)context_find_target(into, target->location, target->callee);
    if (known)
      known->count = count_add(known->count, target->count);
    else
      g_array_append_vals(waiting, target, 1);
  }
}

/* The child of KEY's parent that is in KEY's place, or NULL. */
static struct context *find_child(const struct gatherer *gatherer, const struct context *key) {
  struct context *child = context_find_child(key->parent, key->callsite, key->function);
  return child || !gatherer->children || key->parent->children->len < LONG_ARRAY
             ? child
             : g_hash_table_lookup(gatherer->children, key);
}

static void add_child(struct gatherer *gatherer, struct context *child) {
  if (child->parent->children->len < LONG_ARRAY) {
    context_adopt(child->parent, &child, 1);
    return;
  }
  if (!gatherer->children)
    gatherer->children = context_set_by_place();
  g_hash_table_add(gatherer->children, child);
}

struct context *gather_child(struct gatherer *gatherer, struct context *parent,
                             struct location callsite, struct function *callee) {
  struct context *child = find_child(
      gatherer, &(struct context){.function = callee, .parent = parent, .callsite = callsite});
  if (child)
    return child;
  child = context_new(callee);
  child->parent = parent;
  child->callsite = callsite;
  add_child(gatherer, child);
  return child;
}

void gather_tree(struct gatherer *gatherer, struct context *into, struct context *from) {
  gather_record(gatherer, into, from);
  FOR_EACH_POINTER (struct context, child, from->children) {
    child->parent = into;
    struct context *ours = find_child(gatherer, child);
    if (ours)
      gather_tree(gatherer, ours, child);
    else
      add_child(gatherer, child);
  }
  g_ptr_array_set_size(from->children, 0);
  context_free(from);
}

static void add_targets(void *context, void *waiting, void *data G_GNUC_UNUSED) {
  struct context *sum = context_new(NULL);
  g_array_sort(waiting, call_target_compare);
  FOR_EACH_ELEMENT (const struct call_target, target, (GArray *)waiting)
    context_add_target(sum, target->location, target->callee, target->count);
  context_add_record(context, sum, 1);
  context_free(sum);
}

static int compare_by_parent(const void *a, const void *b) {
  const struct context *x = *(struct context *const *)a, *y = *(struct context *const *)b;
  return x->parent != y->parent ? COMPARE((uintptr_t)x->parent, (uintptr_t)y->parent)
                                : context_child_compare(a, b);
}

static void add_children(GHashTable *waiting) {
  unsigned count;
  g_autofree struct context **children =
      (struct context **)g_hash_table_get_keys_as_array(waiting, &count);
  qsort(children, count, sizeof(void *), compare_by_parent);
  for (unsigned first = 0, end = 0; first < count; first = end) {
    while (end < count && children[end]->parent == children[first]->parent)
      end++;
    context_adopt(children[first]->parent, children + first, end - first);
  }
}

void gather_finish(struct gatherer *gatherer) {
  if (gatherer->targets)
    g_hash_table_foreach(gatherer->targets, add_targets, NULL);
  if (gatherer->children)
    add_children(gatherer->children);
  g_clear_pointer(&gatherer->targets, g_hash_table_unref);
  g_clear_pointer(&gatherer->children, g_hash_table_unref);
}
