/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/signal_stack.h"

#include <errno.h>
#include <stdatomic.h>

#include "runtime/sampler/kernel.h"

enum { KERNEL_MINSIGSTKSZ = 2048 };

_Thread_local struct signal_stacks signal_stacks;

/* The program can change it by a bare system call, and a child of clone has none. */
static bool kernel_has_samplers(void) {
  stack_t stack = {0};
  return signal_stacks.sampler.ss_sp && KERNEL(sigaltstack, NULL, &stack) == 0 &&
         stack.ss_sp == signal_stacks.sampler.ss_sp;
}

bool signal_stack_install(stack_t stack) {
  signal_stacks.sampler = stack;
  if (KERNEL(sigaltstack, &stack, &signal_stacks.program) == 0)
    return true;
  signal_stacks = (struct signal_stacks){0};
  return false;
}

void signal_stack_remove(void) {
  stack_t stack = signal_stacks.program;
  if (!stack_is_enabled(&stack))
    stack.ss_flags = SS_DISABLE;
  if (!kernel_has_samplers() || KERNEL(sigaltstack, &stack, NULL) == 0)
    signal_stacks = (struct signal_stacks){0};
}

void signal_stack_remember(stack_t stack) {
  stack_t *kept = &signal_stacks.program;
  kept->ss_size = 0;
  atomic_signal_fence(memory_order_seq_cst);
  kept->ss_sp = stack.ss_sp;
  kept->ss_flags = stack.ss_flags;
  atomic_signal_fence(memory_order_seq_cst);
  kept->ss_size = stack.ss_size;
}

bool signal_stack_is_in_use(void) {
  return stack_holds(&signal_stacks.program, (uintptr_t)__builtin_frame_address(0));
}

int signal_stack_set(const stack_t *stack, stack_t *previous) {
  if (!kernel_has_samplers())
    return KERNEL(sigaltstack, stack, previous);
  stack_t old = signal_stacks.program;
  bool is_in_use = !(old.ss_flags & SS_AUTODISARM) && signal_stack_is_in_use();
  int state = is_in_use ? SS_ONSTACK : stack_is_enabled(&old) ? 0 : SS_DISABLE;
  old.ss_flags = (old.ss_flags & SS_AUTODISARM) | state;
  if (stack) {
    int mode = stack->ss_flags & ~SS_AUTODISARM;
    if (is_in_use)
      return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE)
      return -EINVAL;
    if (mode != SS_DISABLE && stack->ss_size < KERNEL_MINSIGSTKSZ)
      return -ENOMEM;
    signal_stack_remember(mode == SS_DISABLE ? (stack_t){.ss_flags = stack->ss_flags} : *stack);
  }
  if (previous)
    *previous = old;
  return 0;
}
