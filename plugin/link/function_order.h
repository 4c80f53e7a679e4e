/* The order in which a link outputs the functions that ran. */
#ifndef CSSPGO_PLUGIN_LINK_FUNCTION_ORDER_H
#define CSSPGO_PLUGIN_LINK_FUNCTION_ORDER_H

#include "plugin/annotate/annotate.h"

namespace core {
extern "C" {
#include "profile/layout/call_chains.h"
}
} // namespace core

namespace csspgo {

class function_order {
public:
  /* The edges of NODE have their counts already.  Without COUNTS it never runs. */
  void add_code(cgraph_node *node, const core::body &body, const body_counts &counts);
  /* NODE is going to be inlined into HOST. */
  void move_code(const cgraph_node *node, const cgraph_node *host);
  /* By heat alone, unless BY_CALLS. */
  void rank(bool by_calls) const;

private:
  std::vector<cgraph_node *> nodes;
  std::vector<core::layout_function> code;
  std::unordered_map<const cgraph_node *, uint32_t> index_of; /* That of its host. */
};

} // namespace csspgo

#endif
