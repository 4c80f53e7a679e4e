/* SPDX-License-Identifier: MIT */
/* Walks a call stack in a snapshot, without frame pointers. */
#ifndef CSSPGO_SAMPLER_UNWIND_H
#define CSSPGO_SAMPLER_UNWIND_H

#include "runtime/sampler/cfi.h"
#include "runtime/sampler/machine.h"
#include "runtime/sampler/modules.h"
#include "runtime/sampler/sample.h"

enum { CACHED_RULES = 4096 };

/* Zero it whenever the modules are loaded anew. */
struct rule_cache {
  struct cached_rule {
    uint64_t address;
    struct frame_rule rule;
  } rules[CACHED_RULES];
};

/* Fill SAMPLE's frames with the machine's pc and as many callers as are certain. */
void unwind(struct rule_cache *cache, struct modules *modules, struct snapshot *data,
            const struct machine *machine, struct sample *sample);

#endif
