#include "profile/format/native/forest.h"

#include "profile/model/gather.h"

static bool is_orphan(const struct forest_node *node) {
  return node->parent_entry == NO_INDEX && node->context != node->function->root;
}

static const char *attach_to_parents(GArray *nodes, const struct loaded_function *loaded) {
  FOR_EACH_ELEMENT (const struct forest_node, node, nodes) {
    if (node->parent_entry == NO_INDEX)
      continue;
    const struct loaded_function *caller = &loaded[node->parent_entry];
    if (node->parent_ordinal >= caller->node_count)
      return "a context's parent does not exist";
    if (!shape_has_location(caller->function->shape, node->context->callsite))
      return "a context is called from a probe that its parent does not have";
    struct forest_node *parent =
        &g_array_index(nodes, struct forest_node, caller->first_node + node->parent_ordinal);
    if (!parent->context)
      parent->context = context_new(parent->function);
    node->context->parent = parent->context;
    g_ptr_array_add(parent->context->children, node->context);
  }
  return NULL;
}

/* Counts down UNREACHED. */
static const char *settle(struct context *context, unsigned depth, uint32_t *unreached) {
  GPtrArray *children = context->children;
  if (children->len && depth >= MAX_CONTEXT_DEPTH)
    return "a context is past the limit of 2000 frames";
  if (children->len > 1)
    g_ptr_array_sort(children, context_child_compare);
  *unreached -= children->len;
  const char *problem = NULL;
  for (unsigned i = 0; i < children->len && !problem; i++)
    problem = i && context_child_compare(&children->pdata[i - 1], &children->pdata[i]) == 0
                  ? "a context is stored twice"
                  : settle(children->pdata[i], depth + 1, unreached);
  return problem;
}

static const char *settle_all(GArray *nodes) {
  uint32_t unreached = nodes->len;
  FOR_EACH_ELEMENT (const struct forest_node, node, nodes) {
    if (node->parent_entry != NO_INDEX)
      continue;
    unreached--;
    const char *problem = node->context ? settle(node->context, 1, &unreached) : NULL;
    if (problem)
      return problem;
  }
  return unreached ? "a context is its own ancestor" : NULL;
}

const char *forest_link(GArray *nodes, const struct loaded_function *loaded) {
  const char *problem = attach_to_parents(nodes, loaded);
  problem = problem ? problem : settle_all(nodes);
  if (problem) {
    forest_discard(nodes);
    return problem;
  }
  struct gatherer gatherer = {0};
  FOR_EACH_ELEMENT (const struct forest_node, node, nodes)
    if (node->context && is_orphan(node))
      gather_tree(&gatherer, function_root(node->function), node->context);
  gather_finish(&gatherer);
  return NULL;
}

void forest_discard(GArray *nodes) {
  FOR_EACH_ELEMENT (const struct forest_node, node, nodes) {
    if (node->context)
      g_ptr_array_set_size(node->context->children, 0);
    if (node->context != node->function->root)
      context_free(node->context);
  }
}
