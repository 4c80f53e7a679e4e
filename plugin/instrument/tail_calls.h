/* Tail calls, which counters must keep: a program that relies on them would run out of stack. */
#ifndef CSSPGO_PLUGIN_INSTRUMENT_TAIL_CALLS_H
#define CSSPGO_PLUGIN_INSTRUMENT_TAIL_CALLS_H

#include "plugin/common/gcc.h"

namespace csspgo {

struct tail_call {
  gcall *call = nullptr;
  std::vector<edge> path; /* From there to the return. */
};

/* Such a function keeps no tail call.  It has to put back its caller's slot, or the next one would
   seem to be called from its last call. */
inline bool runs_at_load_or_unload(tree decl) {
  return DECL_STATIC_CONSTRUCTOR(decl) || DECL_STATIC_DESTRUCTOR(decl);
}

/* The call in BB that GCC may turn into a jump, if any. */
tail_call find_tail_call(basic_block bb);

/* Let the current function's tail calls throw past the cleanups that hold nothing but markers,
   which GCC would have removed by now.  Returns whether that changed anything. */
bool free_tail_calls();

} // namespace csspgo

#endif
