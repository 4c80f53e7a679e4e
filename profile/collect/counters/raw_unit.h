/* What an instrumented object says about itself: its functions' shapes, and what each counter of
   the compiled code means.  The runtime copies it into the raw file, so counters are only ever read
   against the build that made them. */
#ifndef CSSPGO_COLLECT_COUNTERS_RAW_UNIT_H
#define CSSPGO_COLLECT_COUNTERS_RAW_UNIT_H

#include "profile/format/bytes/cursor.h"
#include "profile/model/profile.h"
#include "runtime/counters/raw_format.h"

G_BEGIN_DECLS

/* Counters sit on the arcs of a flow graph that are not on its spanning tree.  Vertex 0 is all that
   lies outside the function.  The plan's *values* are its counters, then its tree arcs. */
struct plan_arc {
  uint32_t from, to;
};

/* Tree arc I joins vertex I + 1 to a lower one. */
struct plan_tree_arc {
  uint32_t parent;
  bool leaves_parent;
};

/* A call probe of a frame. */
struct plan_site {
  uint32_t frame, probe;
};

/* A source function whose code is in the compiled one.  Frame 0 is the outermost. */
struct plan_frame {
  const struct function *function;
  struct plan_site caller; /* In an earlier frame; NO_INDEX for whoever calls the compiled code. */
};

/* A probe or critical edge of a frame, which runs as often as one of the values says. */
struct plan_probe {
  uint32_t frame, value;
  uint32_t id;
  bool is_edge;
  const char *callee; /* Of a call that is direct in the compiled code; else NULL. */
};

/* The counters of one compiled function. */
struct counter_plan {
  GArray *counters;        /* struct plan_arc */
  GArray *tree;            /* struct plan_tree_arc */
  GArray *frames;          /* struct plan_frame; never empty. */
  GArray *slots;           /* struct plan_site */
  GArray *probes;          /* struct plan_probe */
  uint32_t promoted_count; /* The first counters, which have progress words. */
};

struct counter_plan *plan_new(void);
void plan_free(struct counter_plan *plan);

static inline uint32_t plan_value_count(const struct counter_plan *plan) {
  return plan->counters->len + plan->tree->len;
}

static inline const struct plan_frame *plan_frame_at(const struct counter_plan *plan,
                                                     uint32_t frame) {
  return &g_array_index(plan->frames, struct plan_frame, frame);
}

static inline struct plan_site plan_slot(const struct counter_plan *plan, uint32_t site) {
  return g_array_index(plan->slots, struct plan_site, site);
}

/* Of the nodes that follow PLAN. */
struct raw_function plan_layout(const struct counter_plan *plan);

/* The name in FUNCTION's shape of the callee at PROBE; NULL for a block or an indirect call. */
const char *direct_callee(const struct function *function, uint32_t probe);

/* A struct raw_unit and what follows it.  DESCRIPTION is one unit, with its instrumented functions,
   which are the frames of the PLANS. */
GBytes *raw_unit_encode(const struct profile *description, const struct counter_plan *const *plans,
                        uint32_t plan_count);

/* What the hash of such bytes must be.  SIZE covers at least the struct. */
uint64_t raw_unit_hash(const void *data, size_t size);

/* Such bytes, checked and split.  Most of a program does not run, so the parts are read apart. */
struct raw_unit_parts {
  struct raw_unit head;
  const struct raw_function *functions;
  const void *description;
  size_t description_size;
  struct cursor plans;
};

/* DATA is aligned for a struct raw_unit.  ORIGIN names the bytes in messages. */
bool raw_unit_split(const void *data, size_t size, const char *origin, struct raw_unit_parts *parts,
                    GError **error);

/* Fill in each of the unit's PLANS that is WANTED and still NULL.  FUNCTIONS stand for those of its
   description, in canonical order. */
bool raw_unit_read_plans(const struct raw_unit_parts *parts, const GPtrArray *functions,
                         const bool *wanted, struct counter_plan **plans, const char *origin,
                         GStringChunk *names, GError **error);

G_END_DECLS

#endif
