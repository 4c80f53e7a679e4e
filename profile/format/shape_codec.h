/* What is stored of a shape, to bytes and back. */
#ifndef CSSPGO_FORMAT_SHAPE_CODEC_H
#define CSSPGO_FORMAT_SHAPE_CODEC_H

#include "profile/format/columns.h"
#include "profile/model/shape.h"

G_BEGIN_DECLS

/* One shape that stands alone.  Decoding gives a finished shape, or fails IN and gives NULL. */
void shape_encode(GString *out, const struct shape *shape);
struct shape *shape_decode(struct cursor *in, GStringChunk *names);

/* One of a series that share names and hashes. */
void shape_put(struct column_writer *out, const struct shape *shape);
struct shape *shape_get(struct column_reader *in);

G_END_DECLS

#endif
