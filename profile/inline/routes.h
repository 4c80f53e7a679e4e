/* The tables by which contexts find their frames.  For plan.c alone. */
#ifndef CSSPGO_INLINE_ROUTES_H
#define CSSPGO_INLINE_ROUTES_H

#include "profile/inline/call_graph.h"

/* What became of a source call in a node: an inlined frame, or a site. */
struct route {
  uint32_t from, probe; /* The calling frame, and the call in it. */
  const struct function *callee;
  uint32_t frame, site; /* One is NO_INDEX. */
};

/* A call of a frame's function to itself that became a jump, and so enters no frame. */
struct looped_call {
  uint32_t frame, probe;
};

/* How a site's calls are counted among the entries of its callee. */
enum call_kind {
  CALL_INDIRECT, /* As outside entries. */
  CALL_INTACT,   /* As intact entries: GCC has kept this call in every copy of its function. */
  CALL_OTHER,    /* By the counts of the site's own frame. */
};

struct node_routes {
  GArray *routes;         /* struct route, by calling frame and probe. */
  GArray *looped;         /* struct looped_call, by frame. */
  double outside_entries; /* Those that no direct call in the graph's source accounts for. */
  double intact_entries;  /* Exact even where the callers' frames have only averages. */
  enum call_kind *kinds;  /* By site. */
};

struct routes {
  struct node_routes *nodes; /* By uid. */
  uint32_t node_count;
  GHashTable *node_of; /* From a function to its node. */
  GHashTable *whole;   /* From a function's name to the sum of its contexts. */
  GPtrArray *roots;    /* struct context, in canonical order. */
};

struct routes *routes_new(const struct call_graph *graph, const struct profile *rebased,
                          const struct profile *flat, GHashTable *aliases);
void routes_free(struct routes *routes);

/* Whether the call at which FRAME was inlined into NODE is indirect in the source. */
bool was_called_indirectly(const struct graph_node *node, const struct inline_frame *frame);

/* The routes of one call: returns the first, and how many there are. */
const struct route *routes_at(const struct node_routes *node, uint32_t frame, uint32_t probe,
                              uint32_t *count);

#endif
