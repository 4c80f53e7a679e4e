/* The program's functions, each with one body.  Its unit's plan may have made many of a function,
   or left only clones of it; the link keeps one and plans afresh. */
#ifndef CSSPGO_PLUGIN_LINK_FUNCTIONS_H
#define CSSPGO_PLUGIN_LINK_FUNCTIONS_H

#include "plugin/link/units.h"

namespace core {
extern "C" {
#include "profile/link/program.h"
}
} // namespace core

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
  owned_summary summary; /* With the program's functions in its frames. */
  linked_body head;
  linked_body part;    /* What GCC split off, if it has a node. */
  uint32_t part_block; /* Of the head, which calls the part. */
};

class linked_functions {
public:
  /* Chooses the bodies, and points all calls at them. */
  linked_functions(const linked_units &units, core::program &program);

  /* Those of the functions that are KNOWN. */
  bool read_bodies(const function_index &known, GError **error);

  std::vector<graph_function> for_graph() const;
  const linked_function &operator[](const cgraph_node *node) const { return *of_node.at(node); }

  std::vector<linked_function> functions;

private:
  struct streamed_body {
    const core::unit_summary *unit;
    uint32_t index;
    int node_uid;
    const core::function *function; /* The program's. */

    const core::body_label &label() const {
      return g_array_index(unit->labels, core::body_label, index);
    }
  };

  std::vector<streamed_body> list_bodies(core::body_role role) const;
  void keep_one_of(const std::vector<streamed_body> &copies);
  bool read_function(const streamed_body &head, GError **error);
  void add_edges(const linked_body &code, graph_function &function) const;
  bool has_other_callers(cgraph_node *node) const;

  const linked_units &units;
  core::program &program;
  std::unordered_map<int, cgraph_node *> live; /* By uid: the nodes that have bodies. */
  std::vector<streamed_body> heads;
  std::unordered_map<int, streamed_body> parts;                             /* By uid. */
  std::unordered_map<const cgraph_node *, const linked_function *> of_node; /* Of parts too. */
};

/* Whether the PART_ENTRIES of a function with ENTRIES make the part count as its own code. */
inline bool is_mostly_whole(uint64_t entries, uint64_t part_entries) {
  constexpr uint64_t rare_divisor = 8;
  return part_entries > entries / rare_divisor;
}

} // namespace csspgo

#endif
