/* SPDX-License-Identifier: MIT */
#include "runtime/counters/thread.h"

#include "runtime/counters/scratch.h"

__thread struct thread_state __csspgo_thread
    __attribute__((tls_model("initial-exec"))) = {&no_caller, NULL};

static struct raw_record *new_root(void) {
  const uint32_t index = __atomic_fetch_add(&arena.head->tree_count, 1, __ATOMIC_RELAXED);
  return arena_add(
      &(struct raw_record){.kind = RAW_THREAD,
                           .slot_count = 1,
                           .parent = arena_offset(process),
                           .owner = index < OWNER_COUNT ? &unforked->owners[index] : &no_owner},
      NULL);
}

/* A thread that has the thread pointer of an earlier one, as most do, knows that it has ended. */
struct raw_record *thread_take_tree(void) {
  const uintptr_t self = (uintptr_t)__builtin_thread_pointer();
  struct raw_record *root = thread_root();
  if (!root) {
    if (!process_settle())
      return NULL;
    root = table_find(process_table(), process, self);
    if (!root && !(root = table_add(process_table(), process, self, new_root())))
      return NULL;
    __csspgo_thread.root = root;
  }
  if (root->owner != &no_owner && *root->owner != self)
    *root->owner = self;
  return root;
}
