/* Tags tie calls and branches to their probes through GCC's early optimisations and inlining,
   without changing what those do. */
#ifndef CSSPGO_PLUGIN_TAGS_H
#define CSSPGO_PLUGIN_TAGS_H

#include "plugin/unit.h"

namespace csspgo {

/* A call or a block's last branch in a described function. */
struct source_place {
  uint32_t function; /* Indexes described_unit::functions. */
  uint32_t block;
  uint32_t call; /* NO_INDEX for the branch. */
};

/* Where a statement came from: a place, and if that is a call that was inlined, where in there. */
struct origin {
  source_place place;
  uint32_t inner; /* Another tag, or NO_INDEX. */
};

class statement_tags {
public:
  /* Registers the passes that keep the tags up to date. */
  statement_tags();

  void tag_unit(const described_unit &unit);

  /* NO_INDEX for a statement without one. */
  static uint32_t tag_of(function *fun, gimple *stmt);
  const origin &operator[](uint32_t tag) const { return origins[tag]; }

  /* The described function that DECL is, or NO_INDEX. */
  uint32_t function_of(tree decl) const;
  core::function *record(uint32_t function) const { return functions[function].record; }

  /* Call VISIT with each shape edge of PLACE and the edge that BRANCH, which came from there, now
     takes for it.  Returns false if the two no longer correspond. */
  bool map_edges(function *fun, gimple *branch, const source_place &place,
                 const std::function<void(uint32_t shape_edge, edge taken)> &visit) const;

  /* Take all tags off FUN, which GCC's later passes must not see. */
  void strip(function *fun) const;

private:
  struct tagged_function {
    core::function *record;
    unsigned origin_uid;
    /* By shape edge: a value that takes a switch there, or the label of a computed goto. */
    std::vector<tree> selectors;
  };

  void tag_function(uint32_t index, const described_function &described);
  void note_selectors(function *fun, gimple *branch, tagged_function &tagged, uint32_t block);
  uint32_t add_origin(source_place place, uint32_t inner);
  void wrap_call(gimple *call, uint32_t tag);
  uint32_t join(uint32_t outer, uint32_t inner);
  uint32_t tag_after_inlining(uint32_t tag, tree scope);
  void follow_inlining(function *fun);
  void note_guesses(function *fun);

  std::vector<origin> origins; /* By tag. */
  std::vector<tagged_function> functions;
  std::unordered_map<unsigned, uint32_t> function_by_uid;
  std::unordered_map<tree, uint32_t> wrapped_calls; /* From a scope to its call's tag. */
};

} // namespace csspgo

#endif
