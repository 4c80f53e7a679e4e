/* The statements that touch a counter.  On x86-64 each is one instruction, which no signal can
   split, in an asm: GCC need not know of the counter, so the program's own loads and stores move
   freely across. */
#ifndef CSSPGO_PLUGIN_INSTRUMENT_ACCESS_H
#define CSSPGO_PLUGIN_INSTRUMENT_ACCESS_H

#include "plugin/common/gcc.h"

namespace csspgo {

#ifdef TARGET_X32 /* Defined if the compiler is for x86, whatever it runs on. */
constexpr bool has_counter_instructions = true;
#else
constexpr bool has_counter_instructions = false;
#endif

/* A word of the struct raw_record that RECORD points to. */
struct counter_ref {
  tree record;
  uint32_t word;
};

gimple_seq build_increment(counter_ref counter);

/* Add to SEQ:  if (--NODE->fuel < 0).  Returns that test. */
gcond *add_fuel_test(gimple_seq *seq, tree node);

/* Add to SEQ:  if (*NODE->owner != the thread pointer).  Returns that test. */
gcond *add_owner_test(gimple_seq *seq, tree node);

/* These need has_counter_instructions. */
gimple *build_counter_load(counter_ref counter, tree result);
gimple *build_counter_add(counter_ref counter, tree amount);
gimple *build_progress_store(counter_ref progress, tree value);
bool is_progress_store(const gimple *stmt);

/* So do these, which keep the function's frame small: GCC would hold the place of the thread's slot
   in a register of its own, and save the arguments around a call. */
gimple *build_slot_load(tree result);
gimple *build_slot_store(tree slot, bool orders_memory);
gimple *build_runtime_call(const char *name, const std::vector<tree> &arguments, tree result);

} // namespace csspgo

#endif
