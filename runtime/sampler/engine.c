/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/engine.h"

#include <string.h>

#include "runtime/sampler/files.h"
#include "runtime/sampler/notes.h"

/* The timer picks a moment, so code is sampled by the time that it takes.  Had every sample the
   same number of branches, code with long blocks would seem to run more often than it does.  A
   sample therefore lasts a fixed estimated time, however many branches fall into it. */
enum { SAMPLE_COST = 4000 };

struct engine *engine_new(void) {
  struct engine *engine = map_guarded(sizeof *engine);
  if (!engine)
    return NULL;
  engine->can_look_ahead = translator_is_usable() && machine_init(&engine->machine);
  if (!engine->can_look_ahead)
    leave_note(NOTE_NO_LOOK_AHEAD);
  engine->modules.missed = true;
  return engine;
}

void engine_free(struct engine *engine) {
  KERNEL(munmap, engine, sizeof *engine);
}

static void forget_code(struct engine *engine) {
  modules_load(&engine->modules, files_mappings());
  translations_clear(&engine->translations, &engine->machine);
  memset(&engine->rules, 0, sizeof engine->rules);
}

/* Code can change without dlclose: by patching, or by a loader of the program's own.  Checking
   where each sample starts soon notices any change that matters. */
static bool is_code_current(struct engine *engine) {
  uint64_t pc = engine->machine.pc;
  if (!modules_find(&engine->modules, pc))
    return !engine->modules.missed;
  const uint8_t *known = snapshot_chunk(&engine->modules.images, pc);
  const uint8_t *actual = snapshot_chunk(&engine->data, pc);
  return known && actual && !memcmp(known, actual, CHUNK_BYTES);
}

bool engine_begin(struct engine *engine, const ucontext_t *context, uint64_t generation) {
  bool can_run = machine_load(&engine->machine, context);
  engine->data.thread = engine->modules.images.thread = KERNEL(gettid, 0);
  snapshot_clear(&engine->data);
  if (engine->modules.missed || engine->generation != generation ||
      translations_are_full(&engine->translations, &engine->machine) ||
      snapshot_is_full(&engine->modules.images) || !is_code_current(engine))
    forget_code(engine);
  engine->generation = generation;
  if (modules_find(&engine->modules, engine->machine.pc))
    return can_run || !engine->can_look_ahead;
  bool is_readable = !engine->modules.missed && snapshot_chunk(&engine->data, engine->machine.pc);
  leave_note(is_readable ? NOTE_GENERATED_CODE : NOTE_NO_MEMORY_ACCESS);
  return false;
}

bool engine_advance(struct engine *engine) {
  struct sample *sample = &engine->sample;
  const struct lookahead lookahead = {&engine->machine, &engine->translations, &engine->modules,
                                      &engine->data};
  bool can_go_on = engine->can_look_ahead && look_ahead(&lookahead, SAMPLE_COST, sample);
  sample->frame_count = 0;
  if (engine->can_look_ahead && !sample->branch_count)
    return false;
  unwind(&engine->rules, &engine->modules, &engine->data, &engine->machine, sample);
  if (sample->branch_count)
    sample->frames[0] = sample->branches[sample->branch_count - 1].to;
  return can_go_on;
}

/* Only the mappings that samples have used are announced. */
bool engine_write(struct engine *engine) {
  if (!engine->sample.frame_count)
    return true;
  char *end = engine->text;
  for (size_t i = 0; i < engine->modules.count; i++) {
    struct module *module = &engine->modules.list[i];
    if (module->announced || !module->inspected || !module->header)
      continue;
    if (end + MAPPING_TEXT_BYTES + SAMPLE_TEXT_BYTES > engine->text + sizeof engine->text) {
      files_append(engine->text, end - engine->text);
      end = engine->text;
    }
    end = print_mapping(end, module, KERNEL(getpid, 0));
    module->announced = true;
  }
  end = print_sample(end, &engine->sample);
  return files_append(engine->text, end - engine->text);
}
