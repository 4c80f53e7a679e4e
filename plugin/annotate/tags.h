/* Tags tie calls and branches to their probes through GCC's early optimisations and inlining,
   without changing what those do. */
#ifndef CSSPGO_PLUGIN_ANNOTATE_TAGS_H
#define CSSPGO_PLUGIN_ANNOTATE_TAGS_H

#include "plugin/annotate/successors.h"

namespace csspgo {

/* A call or a block's last branch in a described function. */
struct source_place {
  uint32_t function; /* Indexes described_unit::functions. */
  uint32_t block;    /* NO_INDEX for a branch that an early pass made or changed. */
  uint32_t call;     /* NO_INDEX for the branch. */
};

/* Where a statement came from: a place, and if that is a call that was inlined, where in there. */
struct origin {
  source_place place;
  uint32_t inner; /* Another tag, or NO_INDEX. */
};

/* WEIGHT times a count of the source: that of a shape edge of the branch TAG, or with NO_INDEX for
   an edge, that of the call or block. */
struct flow_term {
  uint32_t tag, edge;
  double weight;
};
using flow_sum = std::vector<flow_term>;

class statement_tags {
public:
  /* Registers the passes that keep the tags up to date. */
  statement_tags();

  void tag_unit(const described_unit &unit);

  /* NO_INDEX for a statement without one. */
  static uint32_t tag_of(function *fun, gimple *stmt);
  static void copy_tag(function *fun, gimple *from, gimple *to);
  const origin &operator[](uint32_t tag) const { return origins[tag]; }

  /* The described function that DECL is, or NO_INDEX. */
  uint32_t function_of(tree decl) const;
  core::function *record(uint32_t function) const { return functions[function].record; }

  /* The saved edges of the branch TAG.  Edge I of a branch of the source is its shape edge I. */
  const saved_edges &saved_edges_of(uint32_t tag) const;
  /* What takes each saved edge of a rewritten branch, as seen from the function that it was
   * rewritten in.
   */
  const std::vector<flow_sum> &rewritten_flows(uint32_t tag) const;

  /* The rest is for FUN's early passes.  A tag is its own if its origin starts in FUN. */
  uint32_t own_tag(function *fun, gimple *stmt) const;
  /* The tag of something that runs as often as BB, or NO_INDEX. */
  uint32_t tag_that_counts(function *fun, basic_block bb);
  std::vector<flow_sum> flows_by_saved_edge(uint32_t tag);
  /* What takes each successor of BRANCH; empty if that is unknown.  TAKEN is by saved edge of TAG.
   */
  std::vector<flow_sum> flows_of(function *fun, gimple *branch);
  std::vector<flow_sum> flows_of(gimple *branch, uint32_t tag, const std::vector<uint32_t> &taken);
  /* Say that FLOWS take the successors of BRANCH.  With none it loses its tag. */
  void retag(function *fun, gimple *branch, std::vector<flow_sum> flows);

  /* Take the calls of FUN out of their scopes, which are of no use once early inlining is over. */
  void unwrap(function *fun) const;
  /* Take all tags off FUN, which GCC's later passes must not see. */
  static void strip(function *fun);

private:
  struct tagged_function {
    core::function *record;
    unsigned origin_uid;
  };

  struct branch_record {
    saved_edges edges;
    std::vector<flow_sum> flows; /* By saved edge, for a rewritten branch. */
  };

  void tag_function(uint32_t index, const described_function &described);
  uint32_t innermost(uint32_t tag) const;
  uint32_t beside(uint32_t tag, uint32_t other);
  uint32_t add_origin(source_place place, uint32_t inner);
  void wrap_call(gimple *call, uint32_t tag);
  uint32_t join(uint32_t outer, uint32_t inner);
  uint32_t tag_after_inlining(uint32_t tag, tree scope);
  void follow_inlining(function *fun);
  void note_guesses(function *fun);

  std::vector<origin> origins; /* By tag. */
  std::vector<tagged_function> functions;
  /* By innermost tag.  A condition of the source needs none. */
  std::unordered_map<uint32_t, branch_record> branches;
  std::unordered_map<unsigned, uint32_t> function_by_uid;
  std::unordered_map<tree, uint32_t> wrapped_calls; /* From a scope to its call's tag. */
};

} // namespace csspgo

#endif
