/* Turning a profile into what a compiler without the plugin looks counts up in: one record a name,
   by line, with the inlinees that the compiler will have before it applies the counts. */
#ifndef CSSPGO_FORMAT_LINES_BY_LINE_H
#define CSSPGO_FORMAT_LINES_BY_LINE_H

#include "profile/format/lines/output.h"

/* GCC's discriminators mean nothing to another compiler, so they are kept only on request.  The
   caller clears OUTPUT, on failure too. */
bool profile_by_line(const struct profile *profile, bool keeps_discriminators,
                     struct line_output *output, GError **error);

#endif
