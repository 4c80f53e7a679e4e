/* The code that counts.  runtime/counters/tree.h shows it as C. */
#ifndef CSSPGO_PLUGIN_INSTRUMENT_EMIT_H
#define CSSPGO_PLUGIN_INSTRUMENT_EMIT_H

#include "plugin/instrument/placement.h"

namespace csspgo {

/* Good only until the garbage collector next runs, which is between passes. */
class counter_emitter {
public:
  /* ENCODED is what raw_unit_encode made. */
  explicit counter_emitter(GBytes *encoded);

  /* Instrument the current function, which has the INDEXth counter map of the unit. */
  void instrument(const placed_function &placed, uint32_t index) const;

  /* Tell the runtime of the unit even if none of it runs.  FLAGS are of raw_unit_flag. */
  void register_unit(unsigned flags) const;

private:
  uint64_t unit_hash;
  tree word_pointer; /* The type of every record and slot. */
  tree unit, current_slot;
  tree enter, link, resume;

  tree load(gimple_seq *seq, tree base, int64_t offset) const;
  tree slot_address(gimple_seq *seq, tree record, uint32_t site) const;
  gimple *get_current_slot(tree slot) const;
  void set_current_slot(gimple_seq *seq, tree slot, bool is_volatile) const;
  basic_block find_record(gimple *before, tree slot, tree key, gimple_seq miss, tree record,
                          bool needs_fuel) const;
  void check_owner(gimple_stmt_iterator at, tree node, tree slot) const;
  void prepare_call(gcall *call, tree node, uint32_t site) const;
  void add_prologue(uint32_t index, tree slot, tree node, bool puts_back_slot) const;
};

} // namespace csspgo

#endif
