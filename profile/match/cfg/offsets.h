/* Aligning a profile's offsets with today's.  A sampled profile names only the calls that ran, so
   the order of callees alone cannot say which of several calls to one function it saw.  These also
   go by where the calls stand. */
#ifndef CSSPGO_MATCH_CFG_OFFSETS_H
#define CSSPGO_MATCH_CFG_OFFSETS_H

#include "profile/match/lines/calls.h"

struct alignment {
  const GArray *profiled; /* The offsets (uint32_t) that have a count, ascending. */
  const GArray *sites;    /* The profile's calls. */
  const GArray *code;     /* Today's offsets that have code, ascending. */
  const GArray *calls;    /* Today's, indexed, at today's offsets. */
};

/* Shift runs of the profile's offsets, as few as may be, so that they land on code and their calls
   on calls.  Set SOURCES to the profile's offset for each of the code's, or NO_INDEX.  Returns
   false, setting nothing, if the function is too large. */
bool align_by_shifts(const struct alignment *alignment, uint32_t *sources);

/* A call at some share of the way through its function. */
struct ranked_call {
  const char *callee;
  double position;
  uint32_t index;
};

/* Pair the calls of two arrays, which get reordered, callee by callee: in order, and by position
   where one side has more.  Set PARTNERS, for the index of each of OURS that is paired, to its
   partner's. */
void pair_by_callee(GArray *ours, GArray *theirs, uint32_t *partners);

#endif
