/* Markers: statements that stand for probes while GCC's early passes run. */
#ifndef CSSPGO_PLUGIN_INSTRUMENT_MARKERS_H
#define CSSPGO_PLUGIN_INSTRUMENT_MARKERS_H

#include "plugin/probes/unit.h"

namespace csspgo {

enum class marker_kind {
  entry, /* The id indexes the instrumented functions.  It stands for probe 1 too. */
  block, /* The id is a probe. */
  call,  /* Likewise; the call, or the body that was inlined there, comes next. */
  edge,  /* The id indexes the shape's edges. */
};

struct marker {
  marker_kind kind;
  uint32_t id;
  gimple *entry; /* The entry marker of the same copy of the same function. */
};

/* Mark the probes and critical edges of the current function, which DESCRIBED describes. */
void insert_markers(const described_function &described, uint32_t index);

bool is_marker(const gimple *stmt);
marker read_marker(gimple *stmt);

/* Remove the markers of the current function. */
void remove_markers();

/* Whether STMT is where control comes back from longjmp or vfork.  Nothing may precede it in its
   block. */
bool is_second_entry(const gimple *stmt);

/* Whether E can carry statements. */
inline bool is_splittable(edge e) {
  return !(e->flags & EDGE_COMPLEX);
}

} // namespace csspgo

#endif
