/* Turning a profile into what a compiler without the plugin looks counts up in: one record a name,
   by line, with the inlinees that the compiler will have before it applies the counts. */
#ifndef CSSPGO_FORMAT_LINES_BY_LINE_H
#define CSSPGO_FORMAT_LINES_BY_LINE_H

#include "profile/format/lines/output.h"

/* The compiler that will read the result. */
enum line_reader {
  READER_GCC,
  READER_GCC_11, /* It crashes on the targets of an indirect call, and has no discriminators. */
  READER_CLANG,  /* Its discriminators are not GCC's. */
};

/* READER matters only to a profile with shapes.  The caller clears OUTPUT, on failure too. */
bool profile_by_line(const struct profile *profile, enum line_reader reader,
                     struct line_output *output, GError **error);

#endif
