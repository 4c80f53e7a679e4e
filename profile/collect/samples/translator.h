/* Giving samples the addresses of struct code, whichever form perf printed their stacks in.  In a
   large program at a fixed address both forms can fit, so a sample may wait for a later one. */
#ifndef CSSPGO_COLLECT_SAMPLES_TRANSLATOR_H
#define CSSPGO_COLLECT_SAMPLES_TRANSLATOR_H

#include "profile/collect/samples/mappings.h"

struct translator {
  struct mappings *mappings;
  const struct code *code;
  void (*take)(struct trace_sample *sample, void *data); /* Gets each translated sample. */
  void *data;
  /* Private, and zero at first. */
  enum frame_form form;
  GArray *waiting;
  bool has_guessed;
};

void translator_add(struct translator *translator, struct trace_sample *sample);

/* Pass on the samples that still wait.  False if nothing showed which form they have. */
bool translator_finish(struct translator *translator);

#endif
