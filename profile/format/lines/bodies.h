/* The distinct functions of a profile with shapes, and which of their calls to write as inlinees.

   -fauto-profile applies counts after early inlining, and up to GCC 15 it finds those of an inlined
   body only in an inlinee at that place.  It also inlines, whatever the size, each inlinee that it
   finds.  So small callees must be inlinees, hot ones may be, and no others should.  An
   inlinee at the location of an indirect call is taken for that call's target. */
#ifndef CSSPGO_FORMAT_LINES_BODIES_H
#define CSSPGO_FORMAT_LINES_BODIES_H

#include "profile/model/profile.h"

/* The functions of one name and checksum, such as the copies of a static from a header. */
struct body {
  struct function *function; /* One of them.  Its shape has lines. */
  GHashTable *units;         /* The set of those that define one. */
  struct context *flat;      /* The sum of their contexts. */
  struct body **inlinees;    /* By call; NULL for one that stays a call. */
  bool *looks_indirect; /* By call: it is indirect, or will have the location of one that is. */
  uint32_t size;        /* Roughly in statements, with its inlinees; 0 until known. */

  struct context *root; /* Owned, and NULL at first.  These are for nest_bodies. */
  uint64_t lent;
};

struct bodies {
  GPtrArray *all;      /* Each comes after its inlinees. */
  GHashTable *body_of; /* By function; those without lines have none. */
  GHashTable *named;   /* From a name to a GPtrArray of bodies, the hottest first. */
};

/* PROFILE is context-sensitive, and must outlive the result. */
struct bodies bodies_new(const struct profile *profile, bool keeps_discriminators);
void bodies_clear(struct bodies *bodies);

typedef struct bodies bodies_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bodies_t, bodies_clear)

/* Give each body that runs other than as an inlinee a root, with its inlinees as children, still by
   probe.  An inlinee that PROFILE has no context for takes a share of its function's base profile.
 */
void nest_bodies(const struct bodies *bodies, const struct profile *profile);

#endif
