/* What an instrumented object says about itself: its functions' shapes, and what each counter of
   the compiled code means.  The runtime copies it into the raw file, so counters are only ever read
   against the build that made them. */
#ifndef CSSPGO_FORMAT_RAW_UNIT_H
#define CSSPGO_FORMAT_RAW_UNIT_H

#include "profile/model/profile.h"
#include "runtime/counters/layout.h"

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
  GArray *counters; /* struct plan_arc */
  GArray *tree;     /* struct plan_tree_arc */
  GArray *frames;   /* struct plan_frame; never empty. */
  GArray *slots;    /* struct plan_site */
  GArray *probes;   /* struct plan_probe */
};

struct counter_plan *plan_new(void);
void plan_free(struct counter_plan *plan);

/* The name in FUNCTION's shape of the callee at PROBE; NULL for a block or an indirect call. */
const char *direct_callee(const struct function *function, uint32_t probe);

struct unit_plans {
  struct profile *description; /* One unit, with its instrumented functions. */
  GPtrArray *plans;            /* struct counter_plan, whose frames are those functions. */
};

/* A struct raw_unit and what follows it. */
GBytes *raw_unit_encode(const struct unit_plans *unit);

/* What the hash of such bytes must be.  SIZE covers at least the struct. */
uint64_t raw_unit_hash(const void *data, size_t size);

/* ORIGIN names the bytes in messages.  Returns NULL on failure. */
struct unit_plans *raw_unit_decode(const void *data, size_t size, const char *origin,
                                   GStringChunk *names, GError **error);

/* Takes over DESCRIPTION. */
struct unit_plans *unit_plans_new(struct profile *description);
void unit_plans_free(struct unit_plans *unit);

G_END_DECLS

#endif
