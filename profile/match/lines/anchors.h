/* Where the blocks and calls of one of today's functions are in a foreign profile.  One placement
   serves all the function's contexts. */
#ifndef CSSPGO_MATCH_LINES_ANCHORS_H
#define CSSPGO_MATCH_LINES_ANCHORS_H

#include "profile/match/lines/calls.h"
#include "profile/match/lines/records.h"

/* What a profile's offsets are. */
enum numbering {
  BY_LINE,
  BY_OUR_PROBES,
  BY_CLANG_PROBES, /* Of other blocks than GCC's, so only the entry and the calls can be placed. */
};

struct placement_rules {
  const struct foreign_names *names;
  enum numbering numbering;
  enum probe_order probe_order; /* Unknown is taken as interleaved. */
  enum matcher matcher;
};

/* The profile's count at OFFSET is that of BLOCK. */
struct placed_block {
  uint32_t offset, block;
};

struct placement {
  GArray *blocks; /* struct placed_block.  A block may have any number. */
  GArray *calls;  /* struct placed_call, indexed. */
  enum match_state state;
  bool hit_size_limit;
  uint64_t stats[STAT_COUNT];
};

struct placement place_claim(const struct claim *claim, const struct placement_rules *rules);
void placement_clear(struct placement *placement);

/* How many of CLAIM's call sites today's calls fit without being moved. */
uint32_t count_unmoved_fits(const struct claim *claim, const struct placement_rules *rules);

#endif
