/* The front end for profiles without shapes: line-based ones, Clang's, and ours stripped of their
   notes.  It yields records under today's names, and anchors in the profile's numbering. */
#ifndef CSSPGO_MATCH_LINES_LINES_H
#define CSSPGO_MATCH_LINES_LINES_H

#include "profile/match/cfg/offsets.h"
#include "profile/model/foreign_names.h"

struct line_profile {
  /* The functions that may concern the unit, context-sensitive, still at the original offsets. Each
     context has a head, its own total, and a count and a target for every call, inlined or not.
     Each function has a shape of one empty block. */
  struct profile *profile;
  GHashTable
      *sources; /* From a function to a GPtrArray of the original's: the best, then its clones. */
  struct foreign_names names;
  enum numbering numbering;
  enum probe_order probe_order; /* Unknown is taken as interleaved. */
};

/* ORIGINAL must outlive the result.  */
struct line_profile *line_profile_new(const struct profile *original, const struct unit *unit);
void line_profile_free(struct line_profile *lines);

/* Set the numbering and, unless PROBE_ORDER gives it, the probe order. */
void find_numbering(struct line_profile *lines, enum probe_order probe_order);

/* The places of today's FUNCTION where the profile would have them if it had not changed. */
GArray *code_anchors(const struct line_profile *lines, const struct function *function);

/* The offsets that have a count in FLAT, the sum of a function's contexts, but for negative ones.
   On a line, each function that CODE calls is a call site, and all other targets are one more. */
GArray *profile_anchors(const struct line_profile *lines, const struct context *flat,
                        const GArray *code);

#endif
