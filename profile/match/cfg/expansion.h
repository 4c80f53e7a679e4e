/* A function's shape with some callees expanded.  Expanding new functions in today's code, and
 * vanished ones in the profile's, lets blocks be paired across a change of function boundaries.
 */
#ifndef CSSPGO_MATCH_CFG_EXPANSION_H
#define CSSPGO_MATCH_CFG_EXPANSION_H

#include "profile/model/profile.h"

/* Where a block of the expansion comes from.  An expanded call cuts its block in two pieces. */
struct piece {
  uint32_t frame;
  uint32_t block; /* In the frame's shape. */
  struct location location;
  bool is_first; /* It has the block's hashes. */
  bool is_last;  /* It has the block's test and, unless the block returns, its edges. */
};

/* Where a call of the expansion comes from.  Expanded calls are not among them. */
struct call_origin {
  uint32_t block; /* Of the expansion. */
  struct location location;
};

struct expansion {
  struct shape *shape;
  GArray *frames;         /* struct inline_frame */
  uint32_t *first_blocks; /* By frame, whose blocks are consecutive. */
  struct piece *pieces;
  struct call_origin *calls;
};

/* The function to expand at a call to CALLEE, which stands at SITE of CALLER, or NULL. */
typedef const struct function *callee_chooser(const struct function *caller, struct location site,
                                              const char *callee, void *data);

/* CHOOSE may be NULL.  Recursion and growth are bounded here. */
struct expansion *expand_function(const struct function *function, callee_chooser *choose,
                                  void *data);

void expansion_free(struct expansion *expansion);

static inline const struct inline_frame *expansion_frame(const struct expansion *expansion,
                                                         uint32_t frame) {
  return &g_array_index(expansion->frames, struct inline_frame, frame);
}

/* The call at LOCATION of FRAME, or NO_INDEX. */
uint32_t expansion_find_call(const struct expansion *expansion, uint32_t frame,
                             struct location location);

#endif
