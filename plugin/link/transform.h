/* Carrying out the whole program's plan on GCC's call graph, where functions have no bodies. */
#ifndef CSSPGO_PLUGIN_LINK_TRANSFORM_H
#define CSSPGO_PLUGIN_LINK_TRANSFORM_H

#include "plugin/link/functions.h"

namespace csspgo {

void carry_out(const linked_functions &functions, const plan &chosen, technique_set disabled);

} // namespace csspgo

#endif
