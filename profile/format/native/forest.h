/* The native format stores contexts by function, each naming its parent.  This turns those that
   were read back into trees. */
#ifndef CSSPGO_FORMAT_NATIVE_FOREST_H
#define CSSPGO_FORMAT_NATIVE_FOREST_H

#include "profile/model/profile.h"

struct forest_node {
  struct function *function;
  /* A root is its function's.  NULL for an orphan, whose parent was not read and whose record is
     in the root already. */
  struct context *context;
  uint32_t parent_entry, parent_ordinal; /* NO_INDEX as entry for a root and for an orphan. */
};

/* What was read of a function's entry. */
struct loaded_function {
  struct function *function;
  uint32_t first_node, node_count;
};

/* Link NODES, given what was LOADED of each entry, and move what lies below orphans under their
   functions' roots.  Returns NULL, or the problem after a forest_discard. */
const char *forest_link(GArray *nodes, const struct loaded_function *loaded);

/* Free the contexts that no function owns. */
void forest_discard(GArray *nodes);

#endif
