/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "runtime/sampler/handler.h"
#include "runtime/sampler/kernel.h"
#include "runtime/sampler/notes.h"
#include "runtime/sampler/signal_stack.h"

/* The kernel's clock of the calling thread's user time.  It advances only at ticks that find the
   thread outside the kernel, so its signal never interrupts a system call. */
enum { CLOCK_THREAD_USER_TIME = -3, NO_TIMER = -1 };

/* The sampler needs little, but a handler that was installed by a bare system call may run here. */
enum { SIGNAL_STACK_BYTES = 128 << 10, MEMORY_BYTES = PAGE_BYTES + SIGNAL_STACK_BYTES };

/* It lies at the end of a thread's memory, above the stack.  That is used again, never unmapped, so
   the list of all can be walked without a lock. */
struct thread {
  _Alignas(64) void *callers_words[4];
  struct thread *next, *next_unused;
  _Atomic int timer;
};

static struct thread *_Atomic all, *unused;
static pthread_mutex_t unused_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local struct thread *self;

static uint8_t *memory_of(struct thread *thread) {
  return (uint8_t *)(thread + 1) - MEMORY_BYTES;
}

struct thread *thread_new(void) {
  pthread_mutex_lock(&unused_lock);
  struct thread *thread = unused;
  if (thread)
    unused = thread->next_unused;
  pthread_mutex_unlock(&unused_lock);
  if (thread)
    return thread;
  uint8_t *memory = map_guarded(MEMORY_BYTES);
  if (!memory) {
    leave_note(NOTE_NO_MEMORY);
    return NULL;
  }
  thread = (struct thread *)(memory + MEMORY_BYTES) - 1;
  thread->timer = NO_TIMER;
  while (!atomic_compare_exchange_weak(&all, &thread->next, thread))
    continue;
  return thread;
}

void thread_free(struct thread *thread) {
  pthread_mutex_lock(&unused_lock);
  thread->next_unused = unused;
  unused = thread;
  pthread_mutex_unlock(&unused_lock);
}

static void delete_timer(struct thread *thread) {
  int timer = atomic_exchange(&thread->timer, NO_TIMER);
  if (timer != NO_TIMER)
    KERNEL(timer_delete, timer);
}

void thread_start_timer(uint64_t period) {
  if (!self)
    return;
  int id = KERNEL(gettid, 0), timer = NO_TIMER;
  struct sigevent event = {
      .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL, ._sigev_un._tid = id};
  KERNEL(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){SAMPLE_SIGNAL_BIT}, NULL, sizeof(uint64_t));
  if (KERNEL(timer_create, CLOCK_THREAD_USER_TIME, &event, &timer) != 0) {
    leave_note(NOTE_NO_TIMER);
    return;
  }
  /* A first signal at a random point of the period gives short threads their fair share. */
  uint64_t first = 1 + bucket_of(id, 1UL << 32) % period;
  struct itimerspec times = {{period / NANOSECONDS, period % NANOSECONDS}, {0, first}};
  KERNEL(timer_settime, timer, 0, &times, NULL);
  self->timer = timer;
  if (handler_is_stopped())
    delete_timer(self);
}

void thread_start(struct thread *thread, uint64_t period) {
  if (!signal_stack_install((stack_t){.ss_sp = memory_of(thread) + PAGE_BYTES,
                                      .ss_size = SIGNAL_STACK_BYTES - sizeof *thread})) {
    leave_note(NOTE_NO_TIMER);
    thread_free(thread);
    return;
  }
  self = thread;
  thread_start_timer(period);
}

void thread_stop(void) {
  if (!self)
    return;
  delete_timer(self);
  signal_stack_remove();
  thread_free(self);
  self = NULL;
}

void threads_stop_timers(void) {
  for (struct thread *thread = all; thread; thread = thread->next)
    delete_timer(thread);
}

void threads_after_fork(void) {
  unused_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  unused = NULL;
  for (struct thread *thread = all; thread; thread = thread->next) {
    thread->timer = NO_TIMER;
    if (thread != self)
      thread_free(thread);
  }
}

bool threads_own(uint64_t address) {
  for (struct thread *thread = all; thread; thread = thread->next)
    if (address - (uintptr_t)memory_of(thread) < MEMORY_BYTES)
      return true;
  return false;
}
