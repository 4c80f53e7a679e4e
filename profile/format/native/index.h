/* The native format's index, from hashes of names to entries, and what a unit selects by it. */
#ifndef CSSPGO_FORMAT_NATIVE_INDEX_H
#define CSSPGO_FORMAT_NATIVE_INDEX_H

#include "profile/format/native/file.h"

struct index_builder {
  GArray *keys;
};

struct index_builder index_builder_new(void);
void index_add_unit(struct index_builder *index, uint32_t entry, const struct unit *unit);
void index_add_function(struct index_builder *index, uint32_t entry,
                        const struct function *function, bool has_contexts);
void index_finish(struct index_builder *index);
/* Clears INDEX, which is finished. */
void index_write(struct index_builder *index, GString *out);

enum selection {
  SELECT_NOTHING,
  SELECT_ENTRY,
  SELECT_WITH_FUNCTIONS, /* A unit, with all that it defines. */
};

struct index_hit {
  uint32_t entry;
  enum selection selection;
};

/* A search for what concerns TODAY.  At first it passes over a crowd of units that have only its
   base name, or a `main`, in common with it. */
struct index_search {
  const struct native_head *head;
  const struct profile *today;
  bool has_foreign_names;
  bool takes_crowds, has_passed_a_crowd;
};

/* The struct index_hit in a stored index, or in a finished one.  They may repeat, and a few come by
   chance. */
GArray *index_search_bytes(struct index_search *search, struct cursor *index);
GArray *index_search_keys(struct index_search *search, const struct index_builder *index);

/* Whether today's unit, not being in FOUND, may be in a crowd.  The next search then takes those.
 */
bool index_search_widen(struct index_search *search, const struct profile *found);

#endif
