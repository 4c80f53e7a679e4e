/* The raw file of one process, as runtime/counters/layout.h lays it out. */
#ifndef CSSPGO_FORMAT_RAW_H
#define CSSPGO_FORMAT_RAW_H

#include "profile/model/base.h"
#include "runtime/counters/layout.h"

G_BEGIN_DECLS

/* A record whose references are checked, and turned from offsets into indexes of entries. */
struct raw_entry {
  enum raw_kind kind;
  uint32_t offset;
  uint32_t parent, site; /* Of a node or a link: an earlier node or thread, and one of its slots. */
  uint32_t unit;         /* NO_INDEX in a link whose target is not instrumented. */
  uint32_t function;     /* Not checked. */
  uint32_t slot_count, word_count;
  uint64_t *words; /* Counters, less what csspgo_reset left out, or a unit's description. */
};

struct raw_file {
  uint32_t flags;
  GArray *entries; /* struct raw_entry */
  uint64_t *words; /* A copy of the file, which a live process cannot change. */
  size_t word_count;
};

bool raw_recognize(const void *data, size_t size);

/* ORIGIN names the bytes in messages.  FILE needs raw_clear even after a failure. */
bool raw_decode(const void *data, size_t size, const char *origin, struct raw_file *file,
                GError **error);
void raw_clear(struct raw_file *file);

G_END_DECLS

#endif
