/* SPDX-License-Identifier: MIT */
/* Everything that taking a sample needs.  One thread at a time uses an engine, with all signals
   blocked; nothing here allocates, locks, sets errno or touches the program's memory. */
#ifndef CSSPGO_SAMPLER_ENGINE_H
#define CSSPGO_SAMPLER_ENGINE_H

#include "runtime/sampler/lookahead.h"
#include "runtime/sampler/perf_text.h"
#include "runtime/sampler/unwind.h"

enum { ENGINE_STACK_BYTES = 64 << 10 };

struct engine {
  uint8_t guard[PAGE_BYTES];
  uint8_t stack[ENGINE_STACK_BYTES];
  bool can_look_ahead; /* Without it, samples have only stacks. */
  uint64_t generation;
  struct machine machine;
  struct sample sample;
  struct rule_cache rules;
  struct translations translations;
  struct snapshot data;
  struct modules modules;
  char text[SAMPLE_TEXT_BYTES + 4 * MAPPING_TEXT_BYTES];
};

/* NULL if there is no memory for one. */
struct engine *engine_new(void);
void engine_free(struct engine *engine);

/* Start from the calling thread's state in CONTEXT.  GENERATION must differ from last time's if a
   library was unloaded since.  False if there is nothing to sample there. */
bool engine_begin(struct engine *engine, const ucontext_t *context, uint64_t generation);

/* Fill engine->sample, which may come out empty.  True if another can follow on from it. */
bool engine_advance(struct engine *engine);

/* Append engine->sample to the trace, after the mmap lines that it needs.  False if the trace takes
   no more. */
bool engine_write(struct engine *engine);

#endif
