/* The parts of `profgen-lite merge`. */
#ifndef CSSPGO_TOOL_MERGE_PARTS_H
#define CSSPGO_TOOL_MERGE_PARTS_H

#include "profile/format/fragment.h"

/* sum.c: adding up inputs of one kind.  Those of different layouts, or builds, lie in
   separate piles until the end, so that the order of the inputs cannot matter. */
struct sum {
  bool mixes_layouts, keeps_builds_apart;
  enum probe_order assumed_order; /* For inputs that state none. */

  GPtrArray *piles;
  const char *order_origin; /* The input that ORDER, stated or voted, was first seen in. */
  enum probe_order order;
  bool lacks_stated_order;
  bool lacks_a_shape; /* Of some function, in an input of our own. */
};

/* Add WEIGHT times PROFILE, which it takes over.  ORIGIN must outlive SUM. */
bool sum_add(struct sum *sum, struct profile *profile, uint64_t weight, const char *origin,
             GError **error);
/* Take the piles, which the array frees, out of SUM. */
GPtrArray *sum_take_piles(struct sum *sum);
/* One profile of PILES, which it empties. */
struct profile *sum_of_piles(GPtrArray *piles);

/* fragments.c: the fragments among the inputs, which together are one profile. */
struct fragment_set;

struct fragment_set *fragment_set_new(void);
void fragment_set_free(struct fragment_set *set);
/* PATH must outlive SET.  Fails if LABEL names another origin than the earlier ones. */
bool fragment_set_add(struct fragment_set *set, const char *path, GBytes *bytes, uint64_t weight,
                      const struct fragment_label *label, GError **error);
/* Add the joined fragments, if any, to SUM, and warn of units that have none. */
bool fragment_set_finish(struct fragment_set *set, GStringChunk *names, struct sum *sum,
                         GError **error);

/* onto.c: PILES matched onto the build that the profile at PATH describes, and added up. */
struct profile *match_onto(const GPtrArray *piles, const char *path, GError **error);

/* one_program.c: the same for one pile with shapes, if the units of TARGET could be linked
 * together. */
struct usable_samples {
  uint64_t all, lost;
};

bool is_one_program(const GPtrArray *units);
struct profile *match_onto_program(const struct profile *pile, const struct profile *target,
                                   struct usable_samples *samples);

/* inputs.c: a file or a folder of them. */
struct input {
  const char *path;
  uint64_t weight;
};

/* The files, as struct input, that INPUTS stand for, or NULL.  Their paths are kept in NAMES. */
GArray *expand_inputs(const GArray *inputs, const char *output, GStringChunk *names,
                      GError **error);

/* ONTO may be NULL. */
bool check_output(const char *output, const GArray *inputs, const char *onto, GError **error);

#endif
