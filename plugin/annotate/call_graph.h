/* GCC's call graph, of a unit or of a link, described for the planner. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_CALL_GRAPH_H
#define CSSPGO_PLUGIN_ANNOTATE_CALL_GRAPH_H

#include "plugin/common/core.h"

namespace csspgo {

/* What GCC has made of a call of the inline summary. */
struct call_edges {
  cgraph_edge *call = nullptr;
  std::vector<cgraph_edge *> promoted; /* To targets that the body already tests for. */
};

struct graph_function {
  cgraph_node *node;
  const core::inline_summary *summary;
  uint32_t own_size;
  std::vector<call_edges> calls; /* By the summary's calls. */
  /* The size of the code that most runs take, given the base with all of the function's counts. */
  std::function<uint32_t(const core::clone &, core::profile_source)> hot_size;
  bool has_other_callers = false; /* Outside the graph. */
  uint32_t part_size = 0;         /* Of what GCC split off, if that is inlined along with it. */

  /* The rest is set by function_graph. */
  core::graph_node described = {}; /* It points into the next two. */
  std::vector<core::inline_frame> frames = {};
  std::vector<core::call_site> sites = {};
  std::vector<uint32_t> first_site = {};   /* By the summary's calls. */
  std::vector<cgraph_node *> entries = {}; /* By site: what a target's pointer is compared with. */
};

/* Those of the CANDIDATES that REBASED knows.  FLAT is that profile flattened. */
class function_graph {
public:
  function_graph(std::vector<graph_function> candidates, const core::profile *rebased,
                 const core::profile *flat);
  ~function_graph() { core::call_graph_clear(&graph); }
  function_graph(const function_graph &) = delete;
  function_graph &operator=(const function_graph &) = delete;

  const graph_function &operator[](const core::graph_node *node) const {
    return *by_uid[node->uid];
  }

  std::vector<graph_function> functions; /* In the order in which they came. */
  core::call_graph graph;

private:
  std::vector<const graph_function *> by_uid;
};

using function_index = std::unordered_map<const char *, const core::function *>;
function_index index_by_name(const core::profile *profile);

} // namespace csspgo

#endif
