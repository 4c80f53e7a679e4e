/* The unit's functions after GCC's early passes, described for the planner. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_CALL_GRAPH_H
#define CSSPGO_PLUGIN_ANNOTATE_CALL_GRAPH_H

#include "plugin/annotate/tags.h"

namespace csspgo {

/* A flow_term, with its tag turned into a place in one of the body's frames. */
struct frame_term {
  uint32_t frame;
  source_place place;
  uint32_t edge;
  uint32_t way; /* Of the branch, which it adds to. */
  double weight;
};

/* Where a tagged statement's counts are. */
struct anchor {
  uint32_t frame;
  source_place place;
  uint32_t site;                 /* The first of a call's sites. */
  bool is_repeated;              /* Several statements have its tag, and share its counts. */
  std::vector<frame_term> terms; /* Of a branch. */
};

struct scanned_body {
  cgraph_node *node;
  std::vector<core::body_frame> frames;
  std::vector<core::body_site> sites;
  std::vector<core::body_branch> branches;
  std::unordered_map<uint32_t, anchor> anchors; /* By tag, so they hold for its clones too. */

  /* NULL for a statement without counts. */
  const anchor *find(function *fun, gimple *stmt) const;
};

/* Both by body index. */
struct unit_bodies {
  std::vector<scanned_body> scanned;
  std::vector<core::body> described;
};

/* The bodies of the functions that REBASED knows.  FLAT is that profile flattened. */
unit_bodies scan_bodies(const statement_tags &tags, const core::profile *rebased,
                        const core::profile *flat);

} // namespace csspgo

#endif
