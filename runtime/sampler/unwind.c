/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/unwind.h"

struct frame {
  uint64_t pc, rsp, rbp; /* A lost %rbp is 0, which no load gets past. */
};

static struct frame_rule rule_at(struct rule_cache *cache, struct modules *modules,
                                 uint64_t address) {
  struct cached_rule *cached = &cache->rules[bucket_of(address, CACHED_RULES)];
  if (cached->address == address)
    return cached->rule;
  const struct module *module = modules_find(modules, address);
  *cached = (struct cached_rule){.address = address};
  if (module && module->unwind_table)
    cached->rule = cfi_find_rule(&modules->images, module->unwind_table, address);
  return cached->rule;
}

static bool step_out(struct snapshot *data, struct frame_rule rule, struct frame *frame) {
  if (rule.base == FRAME_UNKNOWN)
    return false;
  uint64_t base = (rule.base == FRAME_FROM_RSP ? frame->rsp : frame->rbp) + rule.frame_offset;
  if (rule.base == FRAME_STORED_AT_RBP && !snapshot_read_word(data, base, &base))
    return false;
  if (base <= frame->rsp || !snapshot_read_word(data, base - sizeof base, &frame->pc))
    return false;
  frame->rsp = base;
  uint64_t slot = (rule.rbp == RBP_AT_FRAME ? base : frame->rbp) + rule.rbp_offset;
  if (rule.rbp != RBP_UNCHANGED &&
      (rule.rbp == RBP_LOST || !snapshot_read_word(data, slot, &frame->rbp)))
    frame->rbp = 0;
  return frame->pc != 0;
}

void unwind(struct rule_cache *cache, struct modules *modules, struct snapshot *data,
            const struct machine *machine, struct sample *sample) {
  struct frame frame = {machine->pc, machine->registers[RSP], machine->registers[RBP]};
  sample->frame_count = 0;
  /* A return address may be past its function's end, so look up the call itself. */
  for (uint64_t inside = frame.pc; sample->frame_count < MAX_FRAMES; inside = frame.pc - 1) {
    sample->frames[sample->frame_count++] = frame.pc;
    if (!step_out(data, rule_at(cache, modules, inside), &frame))
      return;
  }
}
