/* Saved edges are a branch's successors at one moment.  Later passes drop, merge and reorder those.
 */
#ifndef CSSPGO_PLUGIN_ANNOTATE_SUCCESSORS_H
#define CSSPGO_PLUGIN_ANNOTATE_SUCCESSORS_H

#include "plugin/probes/unit.h"

namespace csspgo {

/* The condition, switch, computed goto or asm goto that ends BB, or NULL. */
gimple *last_branch(basic_block bb);

/* Hide VALUE from the garbage collector. */
tree keep(tree value);

/* The index of each successor of BB, by its destination. */
std::unordered_map<basic_block, uint32_t> successors_by_destination(basic_block bb);

class saved_edges {
public:
  /* Those of any condition. */
  saved_edges() = default;
  saved_edges(function *fun, gimple *branch);

  bool is_switch() const { return code == GIMPLE_SWITCH; }

  /* By saved edge, the successor that BRANCH takes for it now.  Empty if the two no longer
   * correspond. */
  std::vector<uint32_t> successors(function *fun, gimple *branch) const;

  /* The same for a switch that has only just become the condition TEST. */
  std::vector<uint32_t> successors_of_last_case(gcond *test) const;

private:
  struct case_range {
    tree low, high;
    uint32_t saved;
  };

  std::vector<uint32_t> follow_cases(const std::vector<case_range> &now, uint32_t otherwise) const;
  std::vector<uint32_t> follow_labels(function *fun, basic_block bb) const;
  static std::vector<case_range> cases_of(function *fun, gswitch *stmt, uint32_t &default_edge);

  enum gimple_code code = GIMPLE_COND;
  uint32_t count = 2;
  std::vector<case_range> cases; /* In ascending order. */
  uint32_t default_edge = NO_INDEX;
  std::vector<tree> labels; /* Of a computed goto, by saved edge. */
};

} // namespace csspgo

#endif
