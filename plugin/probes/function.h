/* GCC's statements and edges in the terms of a shape. */
#ifndef CSSPGO_PLUGIN_PROBES_FUNCTION_H
#define CSSPGO_PLUGIN_PROBES_FUNCTION_H

#include "plugin/common/core.h"

namespace csspgo {

/* A function's body beside its shape.  The pointers are good only in the pass that made them. */
struct described_function {
  cgraph_node *node;
  core::function *record;
  /* By shape block.  Edge I of a block is its successor I.  Block 0 is GCC's entry block, with no
     statements, only where the first real block is also the target of a jump. */
  std::vector<basic_block> blocks;
  std::vector<gcall *> calls; /* By shape call. */
};

core::branch_kind branch_kind_of(edge e);

/* BB's label whose address the program takes, if it has one. */
tree forced_label(basic_block bb);

/* The name that the profile knows DECL by. */
const char *linkage_name(tree decl);

/* Internal functions, and built-ins that never become calls, are not call sites. */
bool is_call_site(const gimple *stmt);

} // namespace csspgo

#endif
