/* GCC's control-flow graph of one body, with the calls and branches that probes give counts to.
   Flow inference gives the rest theirs. */
#ifndef CSSPGO_INLINE_BODY_H
#define CSSPGO_INLINE_BODY_H

#include "profile/infer/flow.h"
#include "profile/inline/inline_summary.h"
#include "profile/inline/plan.h"

struct body_call {
  uint32_t block;
  uint32_t statement; /* GCC's number for it, by which link time knows its edge. */
  uint32_t call;      /* Indexes the inline summary's calls; NO_INDEX if it has no probe. */
  bool is_repeated;   /* Several statements share its counts. */
  bool is_promoted;   /* It calls one target of an indirect call. */
  const char *target; /* That one's name, if it is known. */
};

/* WEIGHT times a count of FRAME takes one SUCCESSOR of a branch. */
struct body_term {
  uint32_t frame;
  uint32_t place, edge; /* A shape's block and its edge; or a probe, and NO_INDEX. */
  uint32_t successor;
  double weight;
};

struct body_branch {
  uint32_t block, term_count;
  bool is_repeated;
};

struct body_block {
  uint32_t first_edge, edge_count;
  uint32_t size; /* In GCC's estimate of instructions. */
  bool leaks;    /* A call in it may not return. */
};

struct body_edge {
  uint32_t target;
  enum branch_kind kind;
  float guess; /* Negative if there is none. */
};

struct body {
  GArray *blocks;   /* struct body_block, by GCC's index, which may have gaps. */
  GArray *edges;    /* struct body_edge, in the order of their sources. */
  GArray *calls;    /* struct body_call */
  GArray *branches; /* struct body_branch */
  GArray *terms;    /* struct body_term, in the order of their branches. */
};

struct body *body_new(void);
void body_free(struct body *body);
uint32_t body_size(const struct body *body);

/* The size of the code in BODY that most of a function's ENTRIES run, by its body_counts. */
uint32_t body_hot_size(const struct body *body, const uint64_t *counts, double entries);

/* COUNT as GCC can hold it.  Only 0 rounds to 0. */
uint64_t round_count(double count);

/* The counts of BODY, which is entered ENTRIES times and holds code of SUMMARY's FRAMES: a uint64_t
   for each block, then one for each edge.  The caller frees them. */
GArray *body_counts(const struct body *body, const struct inline_summary *summary,
                    const struct frame_share *frames, double entries, enum profile_source source);

#endif
