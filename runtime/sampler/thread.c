/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/thread.h"

#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#include "runtime/sampler/files.h"
#include "runtime/sampler/handler.h"
#include "runtime/sampler/interface.h"
#include "runtime/sampler/kernel.h"

/* The kernel's clock of the calling thread's user time.  It advances only at ticks that find the
   thread outside the kernel, so its signal never interrupts a system call. */
enum { CLOCK_THREAD_USER_TIME = -3 };

/* The sampler needs little, but handlers with SA_ONSTACK in a program that never called sigaltstack
   run here too. */
enum { SIGNAL_STACK_BYTES = 1 << 20, HANDLER_STACK_BYTES = 1024 };

static _Thread_local struct thread {
  void *signal_stack; /* NULL if the thread is not sampled. */
  const void *stack_top;
  uint64_t period;
  long id;
  int timer;
} self;

static stack_t current_signal_stack(void) {
  stack_t stack = {0};
  KERNEL(sigaltstack, NULL, &stack);
  return stack;
}

static bool is_ours(const stack_t *stack) {
  return self.signal_stack && stack->ss_sp == self.signal_stack;
}

/* A stack that is one of the program's local variables may outlive its function. */
static bool is_safe(const stack_t *stack) {
  uintptr_t start = (uintptr_t)stack->ss_sp;
  return stack->ss_size >= (size_t)sysconf(_SC_MINSIGSTKSZ) + HANDLER_STACK_BYTES &&
         (start < (uintptr_t)__builtin_frame_address(0) || start > (uintptr_t)self.stack_top);
}

/* A first signal at a random point of the period gives short threads their fair share. */
static void set_timer(bool runs) {
  uint64_t period = runs ? self.period : 0;
  uint64_t first = runs ? 1 + bucket_of(self.id, 1UL << 32) % period : 0;
  struct itimerspec times = {{period / NANOSECONDS, period % NANOSECONDS}, {0, first}};
  KERNEL(timer_settime, self.timer, 0, &times, NULL);
}

/* The kernel puts some kilobytes on the stack for a signal, which a thread or a coroutine may not
   have to spare.  So the timer runs only while there is a good separate stack. */
static void resume(void) {
  stack_t stack = current_signal_stack();
  if (stack.ss_flags & SS_DISABLE) {
    stack = (stack_t){.ss_sp = self.signal_stack, .ss_size = SIGNAL_STACK_BYTES};
    if (KERNEL(sigaltstack, &stack, NULL) != 0)
      return;
  }
  if (is_ours(&stack) || is_safe(&stack))
    set_timer(true);
  else
    files_note(SAMPLER_NOTE_SIGNAL_STACK);
}

static void start_timer(void) {
  self.id = KERNEL(gettid, 0);
  struct sigevent event = {
      .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL, ._sigev_un._tid = self.id};
  KERNEL(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){SAMPLE_SIGNAL_BIT}, NULL, sizeof(uint64_t));
  if (KERNEL(timer_create, CLOCK_THREAD_USER_TIME, &event, &self.timer) == 0) {
    resume();
  } else {
    self.id = 0;
    files_note(SAMPLER_NOTE_NO_TIMER);
  }
}

/* Children of vfork and of raw clones have a copy of self, and other timers under its number. */
static bool has_timer(void) {
  return self.id && self.id == KERNEL(gettid, 0);
}

void *signal_stack_new(void) {
  uint8_t *memory = map_guarded(PAGE_BYTES + SIGNAL_STACK_BYTES);
  return memory ? memory + PAGE_BYTES : NULL;
}

void signal_stack_free(void *stack) {
  KERNEL(munmap, (uint8_t *)stack - PAGE_BYTES, PAGE_BYTES + SIGNAL_STACK_BYTES);
}

void thread_start(uint64_t period, void *signal_stack, const void *stack_top) {
  self = (struct thread){.signal_stack = signal_stack, .stack_top = stack_top, .period = period};
  start_timer();
}

void thread_stop(void) {
  if (!self.signal_stack)
    return;
  if (has_timer())
    KERNEL(timer_delete, self.timer);
  stack_t stack = current_signal_stack();
  if (!is_ours(&stack) || KERNEL(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
    signal_stack_free(self.signal_stack);
  self = (struct thread){0};
}

void thread_after_fork(void) {
  if (self.signal_stack)
    start_timer();
}

int thread_set_signal_stack(const stack_t *stack, stack_t *previous) {
  bool pauses = stack && has_timer();
  if (pauses)
    set_timer(false);
  int result = KERNEL(sigaltstack, stack, previous);
  if (result == 0 && previous && is_ours(previous))
    *previous = (stack_t){.ss_flags = SS_DISABLE};
  if (pauses)
    resume();
  return result;
}
