/* The raw file of a program and the processes that it forked, as runtime/counters/raw_format.h lays
   it out. */
#ifndef CSSPGO_COLLECT_COUNTERS_RAW_H
#define CSSPGO_COLLECT_COUNTERS_RAW_H

#include "profile/model/base.h"
#include "runtime/counters/raw_format.h"

/* A record whose references are checked, and turned from offsets into indexes of entries. */
struct raw_entry {
  enum raw_kind kind;
  uint32_t offset;
  uint32_t parent, site; /* Of a node or a link: an earlier node or thread, and one of its slots. */
  uint32_t unit;         /* NO_INDEX in a link whose target is not instrumented. */
  uint32_t function;     /* Not checked. */
  uint32_t slot_count, word_count;
  uint32_t mark; /* The entry of its RAW_MARK, or NO_INDEX. */
};

/* It points into the bytes, where a live process may go on changing counters and marks. */
struct raw_file {
  uint32_t flags;
  struct raw_origin origin; /* Its program is a string. */
  size_t record_size;
  GArray *entries; /* struct raw_entry */
  const char *bytes;
};

static inline const struct raw_entry *raw_entry_at(const struct raw_file *file, uint32_t index) {
  return &g_array_index(file->entries, struct raw_entry, index);
}

/* A node's or a link's words, or a unit's description. */
static inline const uint64_t *raw_words(const struct raw_file *file,
                                        const struct raw_entry *entry) {
  return (const uint64_t *)(const void *)(file->bytes + entry->offset + file->record_size);
}

/* Whether ENTRY, a node or a link, has the words and slots that SIZES says. */
bool raw_entry_fits(const struct raw_file *file, const struct raw_entry *entry,
                    struct raw_function sizes);

/* A counter of an entry that fits SIZES, less what csspgo_reset left out. */
uint64_t raw_entry_count(const struct raw_file *file, const struct raw_entry *entry,
                         struct raw_function sizes, uint32_t counter);

bool raw_recognize(const void *data, size_t size);

/* DATA is aligned for words.  ORIGIN names it in messages.  FILE needs raw_clear even after a
 * failure. */
bool raw_decode(const void *data, size_t size, const char *origin, struct raw_file *file,
                GError **error);
void raw_clear(struct raw_file *file);

#endif
