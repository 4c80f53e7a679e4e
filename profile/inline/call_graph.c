#include "profile/inline/call_graph.h"

#include <stdlib.h>

static int compare_ids(const void *a, const void *b) {
  return COMPARE((*(struct graph_node *const *)a)->id, (*(struct graph_node *const *)b)->id);
}

static const struct graph_node *find_node(const struct call_graph *graph, uint64_t id) {
  const struct graph_node *key = &(struct graph_node){.id = id};
  struct graph_node **found =
      bsearch(&key, graph->nodes, graph->node_count, sizeof(void *), compare_ids);
  return found ? *found : NULL;
}

struct call_graph call_graph_new(struct graph_node *const *nodes, uint32_t count) {
  const struct call_graph graph = {g_memdup2(nodes, count * sizeof(void *)), count, 0};
  if (count)
    qsort(graph.nodes, count, sizeof(void *), compare_ids);
  for (uint32_t i = 0; i < count; i++) {
    struct graph_node *node = graph.nodes[i];
    node->uid = i;
    for (struct call_site *site = node->sites; site < node->sites + node->site_count; site++)
      site->callee = find_node(&graph, site->callee_id);
  }
  return graph;
}

void call_graph_clear(struct call_graph *graph) {
  g_free(graph->nodes);
}
