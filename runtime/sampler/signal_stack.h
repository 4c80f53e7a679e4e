/* SPDX-License-Identifier: MIT */
/* The calling thread's two stacks for signals.

   The kernel puts some kilobytes on the stack for a signal, which a thread or a coroutine may not
   have to spare.  So the kernel is told of a stack of the sampler's.  The one that the program sets
   with sigaltstack is only remembered here, and delivery.c moves the program's signals to it. */
#ifndef CSSPGO_SAMPLER_SIGNAL_STACK_H
#define CSSPGO_SAMPLER_SIGNAL_STACK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* From <linux/signal.h>, which clashes with <signal.h>. */
#define SS_AUTODISARM (1U << 31)

extern _Thread_local struct signal_stacks {
  stack_t sampler; /* Zero if the kernel has the program's. */
  stack_t program;
} signal_stacks;

static inline bool stack_is_enabled(const stack_t *stack) {
  return stack->ss_size && !(stack->ss_flags & SS_DISABLE);
}

static inline bool stack_holds(const stack_t *stack, uintptr_t address) {
  return stack_is_enabled(stack) && address - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

/* Give the kernel the sampler's STACK, or give it back the program's. */
bool signal_stack_install(stack_t stack);
void signal_stack_remove(void);

/* Change signal_stacks.program, so that no signal finds half of it. */
void signal_stack_remember(stack_t stack);

/* sigaltstack as the program should see it.  Returns 0 or a negative errno. */
int signal_stack_set(const stack_t *stack, stack_t *previous);

/* True if the caller runs on signal_stacks.program. */
bool signal_stack_is_in_use(void);

#endif
