/* Rebuilding the profile's trees of contexts on today's functions. */
#ifndef CSSPGO_REMAP_CONTEXTS_H
#define CSSPGO_REMAP_CONTEXTS_H

#include "profile/match/functions/matching.h"
#include "profile/model/match_options.h"

/* IR's function in REBASED, which is added if need be. */
struct function *rebased_function(struct profile *rebased, const struct matching *matching,
                                  struct ir_function *ir);

/* Add to REBASED every function that has a record, with its contexts.  Those of calls that are gone
 * are left out, and their records no longer count them as kept. */
void rebase_contexts(struct profile *rebased, const struct matching *matching,
                     const struct match_options *options);

#endif
