/* Today's translation unit, described before GCC's early optimisations. */
#ifndef CSSPGO_PLUGIN_PROBES_UNIT_H
#define CSSPGO_PLUGIN_PROBES_UNIT_H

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

struct described_unit {
  core::profile *profile; /* With this one unit and no contexts.  Lives as long as the compiler. */
  core::unit *unit;
  std::vector<described_function> functions; /* In the same order on every run. */
};

/* Call USE with the description, from the one pass that numbers probes. */
void on_unit_described(std::function<void(const described_unit &)> use);

core::branch_kind branch_kind_of(edge e);

/* BB's label whose address the program takes, if it has one. */
tree forced_label(basic_block bb);

/* The name that the profile knows DECL by. */
const char *linkage_name(tree decl);

/* Internal functions, and built-ins that never become calls, are not call sites. */
bool is_call_site(const gimple *stmt);

} // namespace csspgo

#endif
