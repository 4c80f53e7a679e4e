/* The unit's functions after GCC's early passes, described for the planner. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_CALL_GRAPH_H
#define CSSPGO_PLUGIN_ANNOTATE_CALL_GRAPH_H

#include "plugin/annotate/tags.h"

namespace csspgo {

/* A flow_term, with its tag turned into a place in one of the function's frames. */
struct frame_term {
  uint32_t frame;
  source_place place;
  uint32_t edge;
  uint32_t saved; /* Of the branch, which it adds to. */
  double weight;
};

/* Where a tagged statement's counts are. */
struct tagged_statement {
  uint32_t frame;
  source_place place;
  uint32_t site;                 /* The first of a call's sites. */
  bool is_repeated;              /* Several statements have its tag, and share its counts. */
  std::vector<frame_term> terms; /* Of a branch. */
};

struct scanned_function {
  cgraph_node *node;
  core::graph_node described; /* It points into the next three. */
  std::vector<core::inline_frame> frames;
  std::vector<core::call_site> sites;
  std::vector<core::branch_probe> branches;
  std::unordered_map<uint32_t, tagged_statement>
      statements; /* By tag, so they hold for its clones too. */

  /* NULL for a statement without counts. */
  const tagged_statement *find(function *fun, gimple *stmt) const;
};

/* The functions of the unit that REBASED knows.  FLAT is that profile flattened. */
class unit_graph {
public:
  unit_graph(const statement_tags &tags, const core::profile *rebased, const core::profile *flat);
  ~unit_graph() { core::call_graph_clear(&graph); }
  unit_graph(const unit_graph &) = delete;
  unit_graph &operator=(const unit_graph &) = delete;

  const scanned_function &operator[](const core::graph_node *node) const {
    return *by_uid[node->uid];
  }

  std::vector<scanned_function> functions; /* In GCC's order. */
  core::call_graph graph;

private:
  std::vector<const scanned_function *> by_uid;
};

} // namespace csspgo

#endif
