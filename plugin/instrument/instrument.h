/* The `instrument` option: exact counts by calling context.

   Probes are numbered before GCC's early passes, but counters placed there would cost a context and
   an increment for every tiny function.  So that pass only leaves markers, which take no room and
   which the early inliner copies.  Afterwards they tell which source function and context each
   piece of a compiled function belongs to, and are replaced by as few counters as give all their
   counts. */
#ifndef CSSPGO_PLUGIN_INSTRUMENT_INSTRUMENT_H
#define CSSPGO_PLUGIN_INSTRUMENT_INSTRUMENT_H

namespace csspgo {

void set_up_instrumentation();

} // namespace csspgo

#endif
