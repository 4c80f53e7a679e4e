/* GCC's own options, as a profile changes them. */
#ifndef CSSPGO_PLUGIN_FLAGS_H
#define CSSPGO_PLUGIN_FLAGS_H

#include "plugin/options.h"

namespace csspgo {

/* Turn on what -fprofile-use turns on, except where the user has said otherwise. */
void enable_feedback_optimizations(const options &chosen);

/* Keep NODE's function in one section if it takes the addresses of labels: the program may subtract
   them, which the assembler cannot do across sections. */
void keep_labels_together(cgraph_node *node);

} // namespace csspgo

#endif
