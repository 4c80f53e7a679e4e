/* The summaries that the objects of a link bring. */
#ifndef CSSPGO_PLUGIN_LINK_UNITS_H
#define CSSPGO_PLUGIN_LINK_UNITS_H

#include "plugin/ipa/unit_writer.h"

namespace csspgo {

/* A body as its unit's summary lists it. */
struct streamed_body {
  const core::unit_summary *unit;
  uint32_t index;
  int node_uid;  /* The link may have removed that node since. */
  bool prevails; /* Over the other units' copies of its symbol. */

  const core::body_label &label() const {
    return g_array_index(unit->labels, core::body_label, index);
  }
  const core::function *unit_function() const {
    return core::unit_summary_function(unit, label().summary);
  }
};

/* Those that were compiled with one profile.  The others keep what their compiles made of them. */
class linked_units {
public:
  /* For when GCC has read the objects' symbol tables, and has yet to merge them. */
  explicit linked_units(const options &of_link);
  ~linked_units();
  linked_units(const linked_units &) = delete;
  linked_units &operator=(const linked_units &) = delete;

  /* Free all but the names and the aliases. */
  void release_summaries();

  options chosen; /* The link's, and without `profile=` on its line those of the first unit too. */
  GStringChunk *const names;
  GPtrArray *const summaries; /* struct unit_summary */
  GHashTable *const aliases;  /* From the other names of functions to their own. */
  std::vector<streamed_body> bodies;

private:
  bool find_profile(const core::profile_use &use);
  const char *add(lto_file_decl_data &file, const char *data, size_t size);

  owned_profile today;
  uint64_t profile_hash = 0;
  bool has_profile = false;
  std::unordered_set<const core::unit *> known;
};

} // namespace csspgo

#endif
