/* Rebuilding the profile's trees of contexts on today's functions. */
#ifndef CSSPGO_MATCH_REBASE_H
#define CSSPGO_MATCH_REBASE_H

#include "profile/match/lineage.h"

/* HEIR's function in REBASED, which is added if need be. */
struct function *rebased_function(struct profile *rebased, const struct lineage *lineage,
                                  struct heir *heir);

/* Add to REBASED every function that has a record, with its contexts.  Heirs have been planned. */
void rebase_contexts(struct profile *rebased, const struct lineage *lineage);

#endif
