#include "profile/model/fold.h"

#include "profile/model/gather.h"
#include "profile/model/summary.h"

enum {
  /* Folding a tree moves its branches under a root, where with others they may be worth keeping:
     a wrapper called from many cold places keeps its callee's context.  This bounds the retries. */
  MAX_ROUNDS = 16,
};

struct folding {
  uint64_t threshold;
  GPtrArray *cold; /* The detached trees. */
};

/* Detach the topmost cold trees below CONTEXT, unless it is cold itself.  Returns its weight. */
static uint64_t detach_cold(struct folding *folding, struct context *context) {
  GPtrArray *children = context->children;
  uint64_t weight = context->total;
  unsigned kept = 0;
  const unsigned earlier = folding->cold->len;
  FOR_EACH_POINTER (struct context, child, children) {
    const uint64_t child_weight = detach_cold(folding, child);
    weight = count_add(weight, child_weight);
    if (child_weight < folding->threshold)
      g_ptr_array_add(folding->cold, child);
    else
      children->pdata[kept++] = child;
  }
  if (kept == children->len)
    return weight;
  if (weight >= folding->threshold || !context->parent)
    g_ptr_array_set_size(children, (int)kept);
  else
    g_ptr_array_set_size(folding->cold, (int)earlier);
  return weight;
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

void profile_fold_contexts_below(struct profile *profile, uint64_t threshold) {
  if (profile->layout != LAYOUT_CS)
    return;
  g_autoptr(GPtrArray) functions = sorted_functions(profile->functions);
  for (int round = 1; round <= MAX_ROUNDS; round++) {
    g_autoptr(GPtrArray) cold = g_ptr_array_new();
    FOR_EACH_POINTER (struct function, function, functions)
      if (function->root)
        detach_cold(&(struct folding){threshold, cold}, function->root);
    if (!cold->len)
      break;
    struct gatherer gatherer = {0};
    FOR_EACH_POINTER (struct context, tree, cold)
      move_to_root(&gatherer, tree, round < MAX_ROUNDS);
    gather_finish(&gatherer);
  }
  FOR_EACH_POINTER (struct function, function, functions)
    drop_empty_root(function);
}

void profile_fold_cold_contexts(struct profile *profile) {
  const struct summary summary = profile_summary(profile);
  profile_fold_contexts_below(profile, summary_min_count(&summary, WARM_PER_MILLION));
}
