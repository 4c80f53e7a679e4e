/* Anchoring to a profile that has only offsets.  It names only the calls that ran, so the order of
   callees alone cannot say which of several calls to one function it saw; this also goes by where
   the calls and the other places stand. */
#ifndef CSSPGO_MATCH_CFG_OFFSETS_H
#define CSSPGO_MATCH_CFG_OFFSETS_H

#include "profile/match/cfg/anchors.h"

/* What a profile's offsets are. */
enum numbering {
  BY_OUR_PROBES,
  BY_CLANG_PROBES, /* Of other blocks than GCC's, so only the entry and the calls can be placed. */
  BY_LINE,
};

enum { NEGATIVE_OFFSET_BIT = 0x8000 };

static inline bool offset_is_negative(uint32_t offset, enum numbering numbering) {
  return numbering == BY_LINE && (offset & NEGATIVE_OFFSET_BIT);
}

/* As match_anchors, but shift runs of offsets, as few as may be, so that the profile's land on code
   and its calls on calls.  NULL if the function is too large. */
GArray *shift_anchors(const GArray *code, const GArray *profiled);

/* Pair the calls of INDEX and PROFILED that have no partner yet by their callees: in order, and by
   position where one side has more.  Returns a new index. */
GArray *pair_stray_calls(const GArray *index, const GArray *profiled, enum numbering numbering);

#endif
