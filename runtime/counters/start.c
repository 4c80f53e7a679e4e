/* SPDX-License-Identifier: MIT */
#include "runtime/counters/start.h"

#include "runtime/counters/budget.h"
#include "runtime/counters/file.h"
#include "runtime/counters/recorder.h"
#include "runtime/counters/scratch.h"
#include "runtime/counters/text.h"
#include "runtime/counters/thread.h"

#include <pthread.h>
#include <stdlib.h>

static const char *setting(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

static int create_file(void) {
  const int cause = file_create(arena.head, arena.capacity);
  if (!cause)
    arena_enter_file(file_is_temporary());
  return cause;
}

static bool adopt_file(bool has_budget) {
  struct recorder recorder;
  if (!recorder_ask(&recorder))
    return false;
  const int cause = file_adopt(recorder.file, arena.head, arena.capacity);
  if (!cause)
    arena_enter_file(true);
  recorder_answer(&recorder, cause);
  if (!has_budget && *recorder.reply.megabytes)
    budget_choose(recorder.reply.megabytes);
  return !cause;
}

/* In the folder that the environment names, or else from a recorder, or else in the default one. */
static void make_file(const char *directory, bool has_budget) {
  int cause = directory ? create_file() : ENOENT;
  if (!cause || adopt_file(has_budget))
    return;
  if (!directory)
    cause = create_file();
  if (cause)
    file_warn(cause);
}

/* A process that runs no instrumented code must still tell its children of a new namespace. */
static void before_fork(void) {
  process_settle();
}

/* The next handler, or a callback, must not follow a slot of the parent's. */
static void in_child(void) {
  if (unforked->is_settled && !is_confined && SYSTEM(getpid) != arena.process_id)
    system_note_fork();
  __csspgo_thread.slot = &no_caller;
}

bool start_counting(void) {
  static bool is_claimed;
  const bool has_arena = arena_prepare();
  if (__atomic_exchange_n(&is_claimed, true, __ATOMIC_RELAXED))
    return has_arena;
  const char *directory = setting(RAW_DIRECTORY_VARIABLE), *memory = setting(RAW_MEMORY_VARIABLE);
  if (memory)
    budget_choose(memory);
  file_choose_directory(directory ? directory : "csspgo-raw");
  if (!has_arena) {
    file_warn(ENOMEM);
    return false;
  }
  struct raw_origin *origin = &arena.head->header.origin;
  copy_string(origin->program, sizeof origin->program, program_invocation_short_name);
  origin->process = SYSTEM(getpid);
  const uint64_t mask = system_lock();
  make_file(directory, memory);
  system_unlock(mask);
  pthread_atfork(before_fork, NULL, in_child);
  return true;
}
