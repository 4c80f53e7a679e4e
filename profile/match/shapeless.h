/* The location map for a record that has no shape, and so no checksum to go by but for probes. */
#ifndef CSSPGO_MATCH_SHAPELESS_H
#define CSSPGO_MATCH_SHAPELESS_H

#include "profile/match/functions/matching.h"

/* Set IR's map and anchors, whether it has changed or is given up on, and what its record keeps. */
void match_by_offsets(const struct matching *matching, struct ir_function *ir,
                      enum matcher matcher);

#endif
