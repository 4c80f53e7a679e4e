/* How alike two profiles are.  Contexts are added up by function, and each block's count is taken
   as a share of its profile's total, so the length of a run does not matter. */
#ifndef CSSPGO_REPORT_OVERLAP_H
#define CSSPGO_REPORT_OVERLAP_H

#include "profile/model/profile.h"

/* Shares of a whole profile, from 0 to 1. */
struct overlap_shares {
  double a, b;
  double common;  /* Over the blocks, the lesser of their two shares. */
  double cold;    /* Of B, in blocks without a count in a function that A knows. */
  double unknown; /* Of B, in functions that A does not know. */
};

struct function_overlap {
  const char *name;
  bool in_a, in_b;
  bool changed; /* The two have different code, so equal probe ids may be different blocks. */
  struct overlap_shares shares;
};

struct overlap {
  struct overlap_shares shares; /* A or B is 0 if that profile has no counts. */
  GArray *functions; /* struct function_overlap of those that ran, the most different first. */
};

/* A and B share their names. */
struct overlap profile_overlap(const struct profile *a, const struct profile *b);
void overlap_clear(struct overlap *overlap);

/* What SHARES takes away from an overlap of 1. */
static inline double overlap_loss(const struct overlap_shares *shares) {
  return MAX(0, (shares->a + shares->b) / 2 - shares->common);
}

#endif
