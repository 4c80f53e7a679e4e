#include "profile/model/fold.h"

#include "profile/model/gather.h"
#include "profile/model/summary.h"

enum {
  /* Folding a tree moves its branches under a root, where with others they may be worth keeping:
     a wrapper called from many cold places keeps its callee's context.  This bounds the retries. */
  MAX_ROUNDS = 16,
};

/* A round looks only at what the one before has changed. */
enum change {
  UNCHANGED, /* It and all below it are warm. */
  CHANGED,
  CHANGED_THROUGHOUT,
};

struct folding {
  uint64_t threshold;
  GPtrArray *cold;                    /* The detached trees. */
  GHashTable *changes, *next_changes; /* From a context to its enum change. */
};

struct weight {
  uint64_t before, after; /* Detaching. */
  bool may_cool;          /* It, or something below it, may be cold in the next round. */
};

static void note_change(const struct folding *folding, struct context *context,
                        enum change change) {
  g_hash_table_insert(folding->next_changes, context, GUINT_TO_POINTER(change));
}

/* Detach the topmost cold trees below CONTEXT, unless it is cold itself. */
static struct weight detach_cold(const struct folding *folding, struct context *context,
                                 enum change change) {
  if (change != CHANGED_THROUGHOUT)
    change = GPOINTER_TO_UINT(g_hash_table_lookup(folding->changes, context));
  if (change == UNCHANGED)
    return (struct weight){folding->threshold, folding->threshold, false};
  GPtrArray *children = context->children;
  struct weight weight = {context->total, context->total, false};
  unsigned kept = 0;
  const unsigned earlier = folding->cold->len;
  FOR_EACH_POINTER (struct context, child, children) {
    const struct weight below = detach_cold(folding, child, change);
    weight.before = count_add(weight.before, below.before);
    if (below.before < folding->threshold) {
      g_ptr_array_add(folding->cold, child);
      continue;
    }
    children->pdata[kept++] = child;
    weight.after = count_add(weight.after, below.after);
    weight.may_cool |= below.may_cool;
  }
  if (context->parent && weight.before < folding->threshold) {
    if (children->len)
      g_ptr_array_set_size(folding->cold, (int)earlier);
    return weight;
  }
  if (kept < children->len)
    g_ptr_array_set_size(children, (int)kept);
  weight.may_cool |= context->parent && weight.after < folding->threshold;
  if (weight.may_cool)
    note_change(folding, context, CHANGED);
  return weight;
}

/* Note what adding TREE to INTO is going to change. */
static void note_addition(const struct folding *folding, struct context *into,
                          const struct context *tree) {
  if (tree->children->len)
    note_change(folding, into, CHANGED);
  FOR_EACH_POINTER (struct context, child, tree->children) {
    struct context *ours = context_find_child(into, child->callsite, child->function);
    if (ours)
      note_addition(folding, ours, child);
    else
      note_change(folding, child, CHANGED_THROUGHOUT);
  }
}

static void add_to_root(struct context *context, void *gatherer) {
  context->attributes = 0;
  gather_record(gatherer, function_root(context->function), context);
}

static void move_to_root(struct gatherer *gatherer, struct context *tree, bool keep_branches) {
  tree->attributes = 0; /* They speak of a call site. */
  if (keep_branches) {
    gather_tree(gatherer, function_root(tree->function), tree);
  } else {
    context_walk(tree, add_to_root, gatherer);
    context_free(tree);
  }
}

static void drop_empty_root(struct function *function) {
  if (function->root && !function->root->has_record && !function->root->children->len)
    context_free(g_steal_pointer(&function->root));
}

static void fold_round(struct folding *folding, const GPtrArray *functions, int round) {
  g_ptr_array_set_size(folding->cold, 0);
  FOR_EACH_POINTER (struct function, function, functions)
    if (function->root)
      detach_cold(folding, function->root, round == 1 ? CHANGED_THROUGHOUT : CHANGED);
  FOR_EACH_POINTER (const struct context, tree, folding->cold)
    note_addition(folding, function_root(tree->function), tree);
  struct gatherer gatherer = {0};
  FOR_EACH_POINTER (struct context, tree, folding->cold)
    move_to_root(&gatherer, tree, round < MAX_ROUNDS);
  gather_finish(&gatherer);
}

void profile_fold_contexts_below(struct profile *profile, uint64_t threshold) {
  if (profile->layout != LAYOUT_CS)
    return;
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  g_autoptr(GPtrArray) cold = g_ptr_array_new();
  struct folding folding = {threshold, cold, g_hash_table_new(NULL, NULL), NULL};
  for (int round = 1; round <= MAX_ROUNDS && (round == 1 || cold->len); round++) {
    folding.next_changes = g_hash_table_new(NULL, NULL);
    fold_round(&folding, functions, round);
    g_hash_table_unref(folding.changes);
    folding.changes = folding.next_changes;
  }
  g_hash_table_unref(folding.changes);
  FOR_EACH_POINTER (struct function, function, functions)
    drop_empty_root(function);
}

void profile_fold_cold_contexts(struct profile *profile) {
  const struct summary summary = profile_summary(profile);
  profile_fold_contexts_below(profile, summary_min_count(&summary, WARM_PER_MILLION));
}
