/* Programs that care about signals, their stacks, and what a handler could leave behind. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "scenario.h"

enum { PAGE = 4096, PAINT = 0x5a };

static volatile sig_atomic_t received[NSIG];

static OPAQUE void busy(void) {
  keep_busy();
}

static void count(int number) {
  received[number]++;
}

static void own_handlers(void) {
  for (int number = 1; number < NSIG; number++) {
    struct sigaction previous = {0};
    sigaction(number, &(struct sigaction){.sa_handler = count}, &previous);
    CHECK(previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN);
  }
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
  busy();
  for (int number = 1; number < NSIG; number++)
    CHECK((received[number] > 0) == (number == SIGPROF));
}

static void default_handlers(void) {
  for (int number = 1; number < NSIG; number++)
    signal(number, SIG_DFL);
  busy();
}

static void all_blocked(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  busy();
  CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
}

static void *sleep_often(void *unused) {
  for (int i = 0; i < 100; i++)
    CHECK(poll(NULL, 0, 2) == 0);
  return unused;
}

static OPAQUE void no_interruptions(void) {
  pthread_t sleeper;
  CHECK(pthread_create(&sleeper, NULL, sleep_often, NULL) == 0);
  REPEAT_FOR(2 * ENOUGH_MILLISECONDS, {
    work();
    if (repeat == 0)
      CHECK(nanosleep(&(struct timespec){0, 1000}, NULL) == 0);
  });
  pthread_join(sleeper, NULL);
}

static OPAQUE void state_is_kept(void) {
  CHECK(errno == 0);
  double sum = 0;
  long double long_sum = 0;
  long rounds = 0;
  errno = EDOM;
  REPEAT_FOR(
      ENOUGH_MILLISECONDS, for (int i = 0; i < 3000; i++) {
        sum += 1;
        long_sum += 1;
        rounds++;
      });
  CHECK(errno == EDOM && sum == rounds && long_sum == rounds);
}

/* SIZE bytes that a stack cannot overflow unnoticed. */
static char *guarded_stack(size_t size) {
  char *memory = mmap(NULL, PAGE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(memory + PAGE, size, PROT_READ | PROT_WRITE) == 0);
  return memset(memory + PAGE, PAINT, size);
}

static char *stack_bottom;

/* Be busy with less stack left than the kernel needs for a signal. */
static OPAQUE void busy_near_bottom(void) {
  char *here = __builtin_frame_address(0);
  volatile char *filler = __builtin_alloca(here - stack_bottom - 700);
  *filler = 0;
  busy();
}

static void small_coroutine(void) {
  static ucontext_t caller, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack_bottom = guarded_stack(PAGE), .ss_size = PAGE};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, busy_near_bottom, 0);
  CHECK(swapcontext(&caller, &coroutine) == 0);
}

static void *run_near_bottom(void *unused) {
  busy_near_bottom();
  return unused;
}

static void small_thread(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  stack_bottom = guarded_stack(PTHREAD_STACK_MIN);
  CHECK(pthread_attr_setstack(&attributes, stack_bottom, PTHREAD_STACK_MIN) == 0);
  pthread_t thread;
  CHECK(pthread_create(&thread, &attributes, run_near_bottom, NULL) == 0);
  pthread_join(thread, NULL);
}

static bool has_no_signal_stack(void) {
  stack_t stack;
  return sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE;
}

static void fill_own_stack(int number) {
  char *here = __builtin_frame_address(0);
  CHECK(here > stack_bottom && here < stack_bottom + SIGSTKSZ);
  busy_near_bottom();
  count(number);
}

static void own_signal_stack(void) {
  CHECK(has_no_signal_stack());
  stack_t stack = {.ss_sp = stack_bottom = guarded_stack(SIGSTKSZ), .ss_size = SIGSTKSZ}, seen;
  CHECK(sigaltstack(&stack, NULL) == 0 && sigaltstack(NULL, &seen) == 0);
  CHECK(seen.ss_sp == stack.ss_sp && seen.ss_size == stack.ss_size);
  CHECK(sigaltstack(&(stack_t){.ss_sp = stack_bottom, .ss_size = 1}, NULL) < 0 && errno == ENOMEM);
  struct sigaction action = {.sa_handler = fill_own_stack, .sa_flags = SA_ONSTACK};
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &action) == 0);
  CHECK(action.sa_mask.__val[0] == 0);
  raise(SIGUSR1);
  CHECK(received[SIGUSR1] == 1);
  busy();
}

static void check_unused(const volatile char *stack, size_t size) {
  CHECK(sigaltstack(&(stack_t){.ss_sp = (void *)stack, .ss_size = size}, NULL) == 0);
  keep_busy();
  for (size_t i = 0; i < size; i++)
    CHECK(stack[i] == PAINT);
  CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0 && has_no_signal_stack());
  busy();
}

static void tiny_signal_stack(void) {
  check_unused(guarded_stack(PAGE), 2048);
}

static void local_signal_stack(void) {
  char stack[1 << 16];
  check_unused(memset(stack, PAINT, sizeof stack), sizeof stack);
}

static void *wait_for_cancel(void *unused) {
  for (;; pause())
    busy();
  return unused;
}

/* glibc does both with signals of its own. */
static void setuid_and_cancel(void) {
  pthread_t thread;
  void *result;
  CHECK(pthread_create(&thread, NULL, wait_for_cancel, NULL) == 0);
  for (int i = 0; i < 10; i++) {
    CHECK(setuid(getuid()) == 0);
    REPEAT_FOR(10, work());
  }
  CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
  CHECK(result == PTHREAD_CANCELED);
}

MAIN(SCENARIO(own_handlers), SCENARIO(default_handlers), SCENARIO(all_blocked),
     SCENARIO(no_interruptions), SCENARIO(state_is_kept), SCENARIO(small_coroutine),
     SCENARIO(small_thread), SCENARIO(own_signal_stack), SCENARIO(tiny_signal_stack),
     SCENARIO(local_signal_stack), SCENARIO(setuid_and_cancel))
