/* One context's call site and own counts in the native format. */
#ifndef CSSPGO_FORMAT_NATIVE_RECORD_H
#define CSSPGO_FORMAT_NATIVE_RECORD_H

#include "profile/format/native/columns.h"
#include "profile/model/profile.h"

void record_put(struct column_writer *out, const struct context *context);

/* Overwrite the call site and record of CONTEXT, which belongs to a function of SHAPE. */
void record_get(struct column_reader *in, const struct shape *shape, struct context *context);

#endif
