/* One body for each of the program's functions.  Its unit's plan may have made many of a function,
   or left only clones of it; the link keeps one and plans afresh. */
#ifndef CSSPGO_PLUGIN_LINK_BODIES_H
#define CSSPGO_PLUGIN_LINK_BODIES_H

#include "plugin/link/matched.h"

namespace csspgo {

struct kept_function {
  const core::function *function; /* The program's. */
  const streamed_body *head;
  cgraph_node *node;
  /* What GCC split off, if anything, and the head's call of it. */
  const streamed_body *part;
  cgraph_edge *call_of_part;
};

/* Also points all calls at the bodies that are kept, and removes the others. */
std::vector<kept_function> keep_one_body_each(const linked_units &units, core::program &program);

} // namespace csspgo

#endif
