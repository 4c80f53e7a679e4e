/* Fitting a profile that is line-based already to what GCC looks up. */
#ifndef CSSPGO_FORMAT_LINES_FOREIGN_H
#define CSSPGO_FORMAT_LINES_FOREIGN_H

#include "profile/format/lines/output.h"

/* Clones and pieces are added to their functions.  Of calling contexts, those that were inlined
   become inlinees, and the others are added to their functions' records. */
void add_foreign_records(struct line_output *output, const struct profile *profile);

#endif
