/* The counts of one function in one calling context, and the tree of its callees' contexts. */
#ifndef CSSPGO_MODEL_CONTEXT_H
#define CSSPGO_MODEL_CONTEXT_H

#include "profile/model/function.h"

/* No reader or collector builds a deeper tree, so walking one may recurse. */
enum { MAX_CONTEXT_DEPTH = 2000 };

/* A probe id, or a line offset with its discriminator. */
struct location {
  uint32_t offset, discriminator;
};

enum frame_link {
  FRAME_INLINED,
  FRAME_REJOINED, /* A part that GCC split off the parent's function, and then inlined back. */
  FRAME_DETACHED, /* At no known call site. */
};

/* One copy of a source function inside a larger piece of code.  In an array of them, frame 0 is the
   outermost function and a parent comes before its children. */
struct inline_frame {
  const struct function *function; /* NULL if unknown. */
  uint32_t parent;                 /* NO_INDEX for whoever calls the code. */
  struct location callsite;        /* In the parent. */
  enum frame_link link;
};

static inline struct inline_frame frame_inlined_at(const struct function *function, uint32_t parent,
                                                   uint32_t probe) {
  const struct inline_frame frame = {function, parent, {probe, 0}, FRAME_INLINED};
  return frame;
}

enum context_attribute {
  CONTEXT_WAS_INLINED = 1,
  CONTEXT_SHOULD_BE_INLINED = 2,
  CONTEXT_DUPLICATED_INTO_BASE = 4,
};

struct location_count {
  struct location location;
  uint64_t count;
};

struct call_target {
  struct location location;
  const char *callee;
  uint64_t count;
};

struct edge_count {
  uint32_t edge; /* Indexes the shape's edges; only critical ones are kept. */
  uint64_t count;
};

struct context {
  struct function *function;
  struct context *parent;   /* NULL at a root. */
  struct location callsite; /* In the parent. */
  bool has_record;          /* False for a frame that only leads to others. */
  uint32_t attributes;
  uint64_t head;   /* Times entered; with folded recursion, more than the parent's call count. */
  uint64_t total;  /* Of its own counts; in a nested profile, of its children's too. */
  GArray *counts;  /* struct location_count, by location. */
  GArray *targets; /* struct call_target, by location and name.  Each location has a count. */
  GArray *edges;   /* struct edge_count, by edge. */
  GPtrArray *children; /* struct context, by call site and function_compare. */
};

static inline struct location probe_location(uint32_t probe) {
  const struct location location = {probe, 0};
  return location;
}

static inline int location_compare(struct location a, struct location b) {
  return a.offset != b.offset ? COMPARE(a.offset, b.offset)
                              : COMPARE(a.discriminator, b.discriminator);
}

/* Whether SHAPE, unless it is NULL, has a probe at LOCATION.  Probe 0 is let through. */
static inline bool shape_has_location(const struct shape *shape, struct location location) {
  return !shape || (!location.discriminator && location.offset <= shape_probe_count(shape));
}

/* The orders of a context's counts, targets, edges and children, as GCompareFuncs. */
static inline int location_count_compare(const void *a, const void *b) {
  return location_compare(((const struct location_count *)a)->location,
                          ((const struct location_count *)b)->location);
}

static inline int call_target_compare(const void *a, const void *b) {
  const struct call_target *x = (const struct call_target *)a, *y = (const struct call_target *)b;
  const int order = location_compare(x->location, y->location);
  return order || x->callee == y->callee ? order : g_strcmp0(x->callee, y->callee);
}

static inline int edge_count_compare(const void *a, const void *b) {
  return COMPARE(((const struct edge_count *)a)->edge, ((const struct edge_count *)b)->edge);
}

int context_child_compare(const void *a, const void *b);

/* A context outside any tree; function_root and context_child make the ones inside. */
struct context *context_new(struct function *function);
/* Free CONTEXT with its children.  Its parent or function must no longer point to it. */
void context_free(struct context *context);

/* The child for CALLEE at CALLSITE, made if need be. */
struct context *context_child(struct context *parent, struct location callsite,
                              struct function *callee);
/* The same, or NULL. */
struct context *context_find_child(const struct context *parent, struct location callsite,
                                   const struct function *callee);
/* Make COUNT detached NEWCOMERS children of PARENT in one go.  They are in order, and PARENT has
   none in their places. */
void context_adopt(struct context *parent, struct context *const *newcomers, uint32_t count);
/* An empty set in which contexts are the same if their parent, call site and function are. */
GHashTable *context_set_by_place(void);
/* The children at CALLSITE: returns how many, and the first one's index. */
uint32_t context_children_at(const struct context *parent, struct location callsite,
                             uint32_t *first);

/* These saturate, leave head and total alone, and are quickest in ascending order. */
void context_add_count(struct context *context, struct location location, uint64_t count);
void context_add_target(struct context *context, struct location location, const char *callee,
                        uint64_t count);
void context_add_edge(struct context *context, uint32_t edge, uint64_t count);

/* NULL where there is no such entry, which differs from a count of 0. */
const struct location_count *context_find_count(const struct context *context,
                                                struct location location);
const struct call_target *context_find_target(const struct context *context,
                                              struct location location, const char *callee);
const struct edge_count *context_find_edge(const struct context *context, uint32_t edge);
/* The same counts, with 0 for none. */
uint64_t context_count(const struct context *context, struct location location);
uint64_t context_target_count(const struct context *context, struct location location,
                              const char *callee);
uint64_t context_edge_count(const struct context *context, uint32_t edge);
/* Whether a base record holds CONTEXT's counts too, so that it must be skipped with its tree. */
static inline bool context_is_duplicate(const struct context *context) {
  return context->parent && (context->attributes & CONTEXT_DUPLICATED_INTO_BASE);
}

/* How often CONTEXT was entered.  An inlinee may have no head, but then its first probe tells. */
static inline uint64_t context_entries(const struct context *context) {
  return context->head ? context->head : context_count(context, probe_location(1));
}

/* The targets at LOCATION: returns the first, and how many there are. */
const struct call_target *context_targets_at(const struct context *context,
                                             struct location location, uint32_t *count);

/* How often EDGE out of BLOCK ran, in a context that has a shape and a count wherever it ran. */
uint64_t context_branch_count(const struct context *context, uint32_t block, uint32_t edge);

/* Add WEIGHT times FROM's own record to INTO's; children are left alone. */
void context_add_record(struct context *into, const struct context *from, uint64_t weight);

/* Add only COUNTS, an array like a context's own. */
void context_add_counts(struct context *into, const GArray *counts);

/* Add the detached tree FROM, of the same profile, to INTO, using it up. */
void context_absorb(struct context *into, struct context *from);

/* Mark CONTEXT as having a record, with the sum of its own counts as total. */
void context_sum_total(struct context *context);

/* Whether its function's shape, if any, has the probes of its counts and its children's calls. */
bool context_fits_shape(const struct context *context);

/* Another tool's totals leave out inlined calls, and may be at odds with the counts. */
bool context_has_samples(const struct context *context);

/* The largest of its own counts. */
uint64_t context_peak(const struct context *context);

/* Call VISIT on ROOT and all below it, parents first. */
typedef void context_visitor(struct context *context, void *data);
void context_walk(struct context *root, context_visitor *visit, void *data);

#endif
