/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/handler.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "runtime/sampler/engine.h"
#include "runtime/sampler/notes.h"

/* Threads on different processors get their signals at the same tick. */
enum { MAX_ENGINES = 64 };

/* A thread earns time for its samples as it runs, 1% at the default rate, and samples are
   skipped while an engine is too deep in debt.  That bounds the cost for programs whose samples are
   dear: much code, scattered data or a slow disk.  The credit pays for translating code at the
   start. */
enum { NANOSECONDS_PER_SAMPLE = 250000, SAMPLES_ON_CREDIT = 100 };

/* Under a limit on memory, the engines take at most one part in so many. */
enum { SHARES_OF_MEMORY = 8 };

enum { KERNEL_SA_RESTORER = 0x04000000, EFLAGS_ALIGNMENT_CHECK = 1 << 18 };

typedef void signal_handler(int, siginfo_t *, void *);

static struct slot {
  _Alignas(64) atomic_bool is_busy;
  struct engine *engine;
  int64_t debt;      /* Nanoseconds. */
  uint64_t fraction; /* Of a sample that is due, in billionths. */
} slots[MAX_ENGINES];

static unsigned samples_per_second;
static uint64_t samples_per_signal; /* In billionths. */
static atomic_bool is_stopped;
static _Atomic uint64_t code_generation;
static signal_handler *_Atomic glibc_handler;

/* On the thread's own clock. */
static _Thread_local struct thread_times { int64_t last_signal, program_runs_until; } times;

/* Timers of CPU time fire only at the kernel's tick.  Higher rates look further ahead. */
uint64_t handler_set_rate(unsigned rate) {
  struct timespec tick = {0};
  KERNEL(clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
  uint64_t period = (NANOSECONDS + rate - 1) / rate;
  period = period > (uint64_t)tick.tv_nsec ? period : (uint64_t)tick.tv_nsec;
  samples_per_second = rate;
  samples_per_signal = period * rate;
  return period;
}

void handler_stop(void) {
  is_stopped = true;
}

bool handler_is_stopped(void) {
  return is_stopped;
}

void handler_forget_code(void) {
  code_generation++;
}

void handler_pause(void) {
  for (struct slot *slot = slots; slot < slots + MAX_ENGINES; slot++) {
    while (atomic_exchange(&slot->is_busy, true))
      KERNEL(nanosleep, &(struct timespec){.tv_nsec = NANOSECONDS_PER_SAMPLE}, NULL);
    if (slot->engine)
      engine_free(slot->engine);
    slot->engine = NULL;
  }
}

void handler_resume(void) {
  for (struct slot *slot = slots; slot < slots + MAX_ENGINES; slot++)
    slot->is_busy = false;
}

void handler_after_fork(void) {
  is_stopped = false;
  times = (struct thread_times){0};
  for (struct slot *slot = slots; slot < slots + MAX_ENGINES; slot++) {
    if (slot->engine)
      engine_free(slot->engine);
    *slot = (struct slot){0};
  }
}

static int64_t thread_time(void) {
  struct timespec now = {0};
  KERNEL(clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

static void take_samples(struct engine *engine, const ucontext_t *context, uint64_t count) {
  for (bool can_go_on = engine_begin(engine, context, code_generation); can_go_on && count--;) {
    can_go_on = engine_advance(engine);
    if (!engine_write(engine)) {
      handler_stop();
      return;
    }
  }
}

static void pay_off(struct slot *slot, int64_t now) {
  int64_t earned =
      (now - times.last_signal) * samples_per_second / (NANOSECONDS / NANOSECONDS_PER_SAMPLE);
  slot->debt = slot->debt > earned ? slot->debt - earned : 0;
  times.last_signal = now;
}

static void take_samples_due(struct slot *slot, const ucontext_t *context) {
  slot->fraction += samples_per_signal;
  int64_t due = slot->fraction / NANOSECONDS, start = thread_time();
  slot->fraction %= NANOSECONDS;
  pay_off(slot, start);
  if (slot->debt > due * SAMPLES_ON_CREDIT * NANOSECONDS_PER_SAMPLE ||
      start < times.program_runs_until)
    return;
  take_samples(slot->engine, context, due);
  int64_t spent = thread_time() - start;
  slot->debt += spent;
  /* Sampling counts as the thread's time, so at a high rate the next signal is due as one ends.
     The program gets at least half. */
  times.program_runs_until = start + 2 * spent;
}

/* By a bare system call, the program may have given the signal a small stack. */
static void sample_on_engine_stack(struct slot *slot, const ucontext_t *context) {
  void (*function)(struct slot *, const ucontext_t *) = take_samples_due;
  uint8_t *top = slot->engine->stack + sizeof slot->engine->stack;
  __asm__ volatile("mov %%rsp, %%rbx; mov %[top], %%rsp;"
                   "pushf; andl %[flags], (%%rsp); popf;"
                   "call *%[function]; mov %%rbx, %%rsp"
                   : "+D"(slot), "+S"(context), [function] "+a"(function), [top] "+c"(top)
                   : [flags] "i"(~EFLAGS_ALIGNMENT_CHECK)
                   : "rbx", "rdx", "r8", "r9", "r10", "r11", "cc", "memory");
}

static void make_engine(struct slot *slot) {
  uint64_t needed = (slot - slots + 1) * sizeof *slot->engine * SHARES_OF_MEMORY;
  if (needed <= limit_of(RLIMIT_AS) && needed <= limit_of(RLIMIT_DATA))
    slot->engine = engine_new();
  if (!slot->engine)
    leave_note(NOTE_NO_MEMORY);
}

static void on_timer(const ucontext_t *context) {
  for (struct slot *slot = slots; slot < slots + MAX_ENGINES; slot++) {
    if (atomic_exchange(&slot->is_busy, true))
      continue;
    if (!slot->engine && !is_stopped)
      make_engine(slot);
    if (slot->engine && !is_stopped)
      sample_on_engine_stack(slot, context);
    slot->is_busy = false;
    return;
  }
}

static void on_signal(int number, siginfo_t *info, void *context) {
  signal_handler *other = glibc_handler;
  if (info->si_code != SI_TIMER && other)
    other(number, info, context);
  else if (info->si_code == SI_TIMER && !is_stopped)
    on_timer(context);
}

/* Debuggers and unwinders know a signal's frame by these very bytes. */
void return_from_signal(void) __attribute__((visibility("hidden")));
__asm__(".pushsection .text; nop; return_from_signal: movq $15, %rax; syscall; .popsection");

bool handler_is_in_reach(void) {
  struct kernel_sigaction action = {.handler = on_signal};
  uint64_t blocked = 0;
  KERNEL(rt_sigaction, SAMPLE_SIGNAL, NULL, &action, sizeof action.mask);
  KERNEL(rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
  return action.handler == on_signal && !(blocked & SAMPLE_SIGNAL_BIT);
}

void handler_install(void) {
  struct kernel_sigaction action = {0};
  KERNEL(rt_sigaction, SAMPLE_SIGNAL, NULL, &action, sizeof action.mask);
  if (action.handler == on_signal)
    return;
  if (action.flags & SA_SIGINFO)
    glibc_handler = action.handler;
  action = (struct kernel_sigaction){on_signal,
                                     SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_SA_RESTORER,
                                     return_from_signal, UINT64_MAX};
  KERNEL(rt_sigaction, SAMPLE_SIGNAL, &action, NULL, sizeof action.mask);
}
