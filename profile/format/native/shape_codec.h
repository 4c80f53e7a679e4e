/* What is stored of a shape, to bytes and back. */
#ifndef CSSPGO_FORMAT_NATIVE_SHAPE_CODEC_H
#define CSSPGO_FORMAT_NATIVE_SHAPE_CODEC_H

#include "profile/format/native/columns.h"
#include "profile/model/shape.h"

/* The shapes of one chunk share names and hashes.  Reading gives a finished shape, or fails a
 * column and gives NULL. */
void shape_put(struct column_writer *out, const struct shape *shape);
struct shape *shape_get(struct column_reader *in);

#endif
