/* The native format's index, from hashes of names to entries, and what a unit selects by it. */
#ifndef CSSPGO_FORMAT_NATIVE_INDEX_H
#define CSSPGO_FORMAT_NATIVE_INDEX_H

#include "profile/format/native_file.h"

struct index_builder {
  GArray *keys;
};

struct index_builder index_builder_new(void);
void index_add_unit(struct index_builder *index, uint32_t entry, const struct unit *unit);
void index_add_function(struct index_builder *index, uint32_t entry,
                        const struct function *function);
/* Clears INDEX. */
void index_finish(struct index_builder *index, GString *out);

enum selection {
  SELECT_NOTHING,
  SELECT_ENTRY,
  SELECT_WITH_FUNCTIONS, /* A unit, with all that it defines. */
};

/* Raise SELECTED, an enum selection for each entry, for what concerns TODAY.  A few others may be
   selected by chance. */
void index_select(struct cursor *index, const struct native_head *head, const struct profile *today,
                  bool has_foreign_names, uint8_t *selected);

#endif
