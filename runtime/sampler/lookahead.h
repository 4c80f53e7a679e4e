/* SPDX-License-Identifier: MIT */
/* Runs the program's near future on private registers and memory, and notes its branches. */
#ifndef CSSPGO_SAMPLER_LOOKAHEAD_H
#define CSSPGO_SAMPLER_LOOKAHEAD_H

#include "runtime/sampler/modules.h"
#include "runtime/sampler/sample.h"
#include "runtime/sampler/translate.h"

struct lookahead {
  struct machine *machine;
  struct translations *translations;
  struct modules *modules;
  struct snapshot *data;
};

/* Carry on from the machine's registers for COST (see struct step) and up to the next jump, and
   put the taken branches in SAMPLE.  False if it stopped sooner, at something that it cannot do
   safely.  Either way the machine is left before an instruction that has not run. */
bool look_ahead(const struct lookahead *lookahead, int64_t cost, struct sample *sample);

#endif
