/* Lambdas are named by their number in a function, so adding one renames those after it, and every
   template that they are passed to.  The old names then belong to other code. */
#ifndef CSSPGO_MATCH_FUNCTIONS_CLOSURES_H
#define CSSPGO_MATCH_FUNCTIONS_CLOSURES_H

#include "profile/match/functions/matching.h"

/* Pair the lambdas of each function by their bodies, and deal out anew the records whose names
   mention one that changed its number.  NAMES is a name cache. */
void renumber_closures(struct matching *matching, GHashTable *names);

#endif
