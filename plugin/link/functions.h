/* The program's functions that may run, each with its inline summary and body decoded. */
#ifndef CSSPGO_PLUGIN_LINK_FUNCTIONS_H
#define CSSPGO_PLUGIN_LINK_FUNCTIONS_H

#include "plugin/link/matched.h"

namespace csspgo {

struct linked_body {
  cgraph_node *node = nullptr;
  owned_body body;
  std::unordered_map<uint32_t, core::body_call *> by_statement;

  /* For an edge of NODE or of a clone of it; NULL if it is unknown. */
  core::body_call *call_of(const cgraph_edge *edge) const {
    /* GCC loads a body to merge its counts with another unit's, and its edges then have
       statements. */
    return lookup(by_statement,
                  edge->call_stmt ? gimple_uid(edge->call_stmt) + 1 : edge->lto_stmt_uid);
  }
};

struct linked_function {
  owned_summary summary; /* With the rebased profile's functions in its frames. */
  linked_body head;
  linked_body part;    /* What GCC split off, if it has a node. */
  uint32_t part_block; /* Of the head, which calls the part. */
};

class linked_functions {
public:
  /* Chooses the bodies, points all calls at them, and keeps those that the plan needs.  REBASED
     loses the functions that it does not need.  Nothing is left that points into UNITS. */
  bool read(const linked_units &units, core::program &program, core::profile *rebased,
            GError **error);

  std::vector<graph_function> for_graph() const;
  const linked_function &operator[](const cgraph_node *node) const { return *of_node.at(node); }

  std::deque<linked_function> functions;
  uint64_t unexecuted_size = 0; /* Of those that were left out because they never run. */

private:
  void add_edges(const linked_body &code, graph_function &function) const;
  void count_other_callers(graph_function &function) const;

  std::unordered_map<const cgraph_node *, const linked_function *> of_node; /* Of parts too. */
  std::unordered_set<const cgraph_node *> unexecuted;
};

/* Whether the PART_ENTRIES of a function with ENTRIES make the part count as its own code. */
inline bool is_mostly_whole(uint64_t entries, uint64_t part_entries) {
  constexpr uint64_t rare_divisor = 8;
  return part_entries > entries / rare_divisor;
}

} // namespace csspgo

#endif
