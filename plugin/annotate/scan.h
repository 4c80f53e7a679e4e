/* Finding, in a function as GCC's early passes left it, the statements that have probes. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_SCAN_H
#define CSSPGO_PLUGIN_ANNOTATE_SCAN_H

#include "plugin/annotate/tags.h"

namespace csspgo {

/* Where a tagged statement's counts are. */
struct tagged_statement {
  uint32_t call;    /* Indexes the inline summary's calls; NO_INDEX for a branch. */
  bool is_repeated; /* Several statements have its tag, and share its counts. */
  std::vector<core::body_term> terms; /* Of a branch, with its saved edges as successors. */
};

struct scanned_function {
  cgraph_node *node;
  uint32_t described; /* Indexes described_unit::functions. */
  uint32_t size;
  owned_summary summary;
  /* By tag, so they hold for its clones and parts too. */
  std::unordered_map<uint32_t, tagged_statement> statements;

  /* NULL for a statement without counts. */
  const tagged_statement *find(function *fun, gimple *stmt) const;
};

/* NODE is the function DESCRIBED, or a version of it.  What it takes to copy it is looked into only
   if it MAY_RUN. */
scanned_function scan_function(const statement_tags &tags, cgraph_node *node, uint32_t described,
                               bool may_run);

/* The current function, which holds code of SCANNED. */
owned_body describe_body(const statement_tags &tags, const scanned_function &scanned);

} // namespace csspgo

#endif
