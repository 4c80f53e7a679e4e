/* Finding the records of functions that have a new name. */
#ifndef CSSPGO_MATCH_FUNCTIONS_RENAMES_H
#define CSSPGO_MATCH_FUNCTIONS_RENAMES_H

#include "profile/match/functions/matching.h"

/* Give orphan records to functions that have none, and note those renames and the ones of callees
   in other units.  The result depends on names and shapes alone, never on their order in the
   source.
 */
void follow_renames(struct matching *matching, bool is_whole_program);

#endif
