/* Programs that care where and how their signal handlers run. */
#include <errno.h>
#include <execinfo.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#include "scenario.h"

enum { LARGE_FRAME = 2 << 20, STACK_BYTES = 1 << 16, AUTODISARM = -0x7fffffff - 1 };

static volatile sig_atomic_t received[NSIG];
static char own_stack[STACK_BYTES];

static OPAQUE void busy(void) {
  keep_busy();
}

static void handle(int number, void *handler, int flags) {
  struct sigaction action = {.sa_handler = (sighandler_t)handler, .sa_flags = flags};
  CHECK(sigaction(number, &action, NULL) == 0);
}

static void use_stack(void *memory, int flags) {
  CHECK(sigaltstack(&(stack_t){memory, flags, STACK_BYTES}, NULL) == 0);
}

static int stack_flags(void) {
  stack_t stack;
  CHECK(sigaltstack(NULL, &stack) == 0);
  return stack.ss_flags;
}

static bool is_blocked(int number) {
  sigset_t mask;
  CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
  return sigismember(&mask, number);
}

static void need_large_frame(int number) {
  volatile char frame[LARGE_FRAME];
  for (size_t i = 0; i < sizeof frame; i += 1024)
    frame[i] = 1;
  CHECK(stack_flags() == SS_DISABLE);
  received[number]++;
}

static void *raise_here(void *unused) {
  raise(SIGUSR1);
  return unused;
}

static void large_frame(void) {
  handle(SIGUSR1, need_large_frame, SA_ONSTACK);
  raise(SIGUSR1);
  use_stack(own_stack, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 2 * LARGE_FRAME);
  pthread_t thread;
  CHECK(pthread_create(&thread, &attributes, raise_here, NULL) == 0);
  pthread_join(thread, NULL);
  CHECK(received[SIGUSR1] == 2);
  busy();
}

/* The kernel's struct sigaction. */
static void by_system_call(void) {
  struct {
    sighandler_t handler;
    unsigned long flags, restorer, mask;
  } action;
  handle(SIGUSR1, need_large_frame, 0);
  CHECK(syscall(SYS_rt_sigaction, SIGUSR1, NULL, &action, sizeof action.mask) == 0);
  CHECK(action.handler == need_large_frame);
  action.flags |= SA_ONSTACK;
  CHECK(syscall(SYS_rt_sigaction, SIGUSR2, &action, NULL, sizeof action.mask) == 0);
  raise(SIGUSR2);
  stack_t stack;
  CHECK(syscall(SYS_sigaltstack, NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
  CHECK(signal(SIGUSR2, SIG_IGN) == need_large_frame && received[SIGUSR2] == 1);
  CHECK(syscall(SYS_rt_sigprocmask, -1, 8L, NULL, sizeof action.mask) == -1 && errno == EFAULT);
  CHECK(syscall(-1) == -1 && errno == ENOSYS);
  busy();
}

static void after_the_others(int number) {
  CHECK(received[SIGUSR2] == 1 && received[SIGTERM] == 1);
  CHECK(!is_blocked(SIGUSR2) && is_blocked(number) && is_blocked(SIGHUP));
  need_large_frame(number);
}

/* The later signal's handler runs first, and all inherit the mask of sigsuspend. */
static void pending_together(void) {
  handle(SIGUSR1, after_the_others, SA_ONSTACK);
  CHECK(ssignal(SIGUSR2, need_large_frame) == SIG_DFL);
  handle(SIGTERM, need_large_frame, SA_ONSTACK);
  sigset_t mask;
  sigfillset(&mask);
  sigdelset(&mask, SIGHUP);
  sigprocmask(SIG_SETMASK, &mask, NULL);
  raise(SIGUSR1), raise(SIGUSR2), raise(SIGTERM);
  sigemptyset(&mask);
  sigaddset(&mask, SIGHUP);
  sigsuspend(&mask);
  CHECK(received[SIGUSR1] == 1 && is_blocked(SIGUSR2) && !is_blocked(SIGHUP));
  busy();
}

static char *main_frame;

static void check_on_main_stack(int number) {
  CHECK((uintptr_t)main_frame - (uintptr_t)__builtin_frame_address(0) < 1 << 20);
  received[number]++;
}

/* Signals come at every instruction of the way into and out of other handlers. */
static OPAQUE void storm(void) {
  main_frame = __builtin_frame_address(0);
  handle(SIGUSR1, check_on_main_stack, SA_ONSTACK);
  handle(SIGALRM, check_on_main_stack, 0);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  double sum = 0;
  REPEAT_FOR(2 * ENOUGH_MILLISECONDS, {
    raise(SIGUSR1);
    for (int i = 0; i < 3000; i++)
      sum += 1;
  });
  signal(SIGALRM, SIG_IGN);
  CHECK(sum == 3000.0 * received[SIGUSR1] && received[SIGALRM]);
}

static ucontext_t tasks[2];
static volatile int running, switches;

static void preempt(int number) {
  (void)number;
  switches++;
  running = !running;
  swapcontext(&tasks[!running], &tasks[running]);
}

static OPAQUE void task(void) {
  const int self = running;
  for (;;) {
    work();
    CHECK(running == self);
    if (!self && switches > 20 && thread_milliseconds() > ENOUGH_MILLISECONDS)
      return;
  }
}

static void preemption(void) {
  static char stack[STACK_BYTES];
  getcontext(&tasks[1]);
  tasks[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&tasks[1], task, 0);
  handle(SIGVTALRM, preempt, SA_ONSTACK);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
  task();
  signal(SIGVTALRM, SIG_IGN);
}

static ucontext_t suspended, first_thread, second_thread, travelling;
static volatile bool has_travelled;

static void suspend(int number) {
  (void)number;
  swapcontext(&suspended, &first_thread);
}

static void travel(void) {
  raise(SIGUSR1);
  has_travelled = true;
}

static void *resume_and_work(void *unused) {
  swapcontext(&second_thread, &suspended);
  busy();
  return unused;
}

/* The two threads must not come to share the sampler's stack. */
static void return_on_another_thread(void) {
  getcontext(&travelling);
  travelling.uc_stack = (stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack};
  travelling.uc_link = &second_thread;
  makecontext(&travelling, travel, 0);
  handle(SIGUSR1, suspend, 0);
  swapcontext(&first_thread, &travelling);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, resume_and_work, NULL) == 0);
  pthread_join(thread, NULL);
  CHECK(has_travelled && stack_flags() == SS_DISABLE);
}

static void count(int number) {
  received[number]++;
}

static OPAQUE void work_and_wait(int number) {
  sigset_t none;
  sigemptyset(&none);
  const struct timespec moment = {0, 1000};
  const int queue = epoll_create1(0);
  REPEAT_FOR(20, work());
  CHECK(ppoll(NULL, 0, &moment, &none) == 0);
  REPEAT_FOR(20, work());
  CHECK(pselect(0, NULL, NULL, NULL, &moment, &none) == 0);
  REPEAT_FOR(20, work());
  CHECK(epoll_pwait(queue, &(struct epoll_event){0}, 1, 1, &none) == 0);
  sigaddset(&none, SIGALRM);
  sigprocmask(SIG_BLOCK, &none, NULL);
  sigemptyset(&none);
  REPEAT_FOR(20, work());
  received[SIGALRM] = 0;
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 5000}}, NULL);
  sigsuspend(&none);
  CHECK(received[SIGALRM] == 1);
  count(number);
}

static void waits(void) {
  handle(SIGALRM, count, 0);
  struct sigaction action = {.sa_handler = work_and_wait, .sa_flags = SA_ONSTACK};
  memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
  raise(SIGUSR1);
  use_stack(own_stack, 0);
  raise(SIGUSR1);
  CHECK(received[SIGUSR1] == 2);
  CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &action.sa_mask, NULL, sizeof(uint64_t)) == 0);
  work_and_wait(SIGUSR1);
}

static void check_own_stack(int number, siginfo_t *info, ucontext_t *context) {
  CHECK((uintptr_t)__builtin_frame_address(0) - (uintptr_t)own_stack < sizeof own_stack);
  CHECK(info->si_signo == number && context->uc_stack.ss_sp == own_stack);
  if (context->uc_stack.ss_flags & AUTODISARM)
    CHECK(stack_flags() == SS_DISABLE);
  else
    CHECK(stack_flags() == SS_ONSTACK &&
          sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) < 0 && errno == EPERM);
  count(number);
}

static void stack_states(void) {
  handle(SIGUSR1, check_own_stack, SA_ONSTACK | SA_SIGINFO);
  CHECK(sigaltstack(&(stack_t){own_stack, 64, STACK_BYTES}, NULL) < 0 && errno == EINVAL);
  for (int i = 0; i < 4; i++) {
    if (i % 2 == 0)
      use_stack(own_stack, i ? AUTODISARM : 0);
    raise(SIGUSR1);
    CHECK(stack_flags() == (i < 2 ? 0 : AUTODISARM));
  }
  CHECK(received[SIGUSR1] == 4);
  busy();
}

static sigjmp_buf recovery;
/* What _FORTIFY_SOURCE makes of siglongjmp. */
_Noreturn void __longjmp_chk(sigjmp_buf buffer, int value);

static void recover(int number) {
  __longjmp_chk(recovery, number);
}

static OPAQUE int recurse(volatile const char *outer) {
  volatile char frame[1000] = {*outer};
  return frame[0] ? 0 : recurse(frame) + frame[1];
}

static OPAQUE void survive_overflow(void) {
  if (!sigsetjmp(recovery, 0))
    CHECK(recurse("") < 0);
}

/* The signal stack lies above the frame that the handler jumps to, with its mask left in force. */
static void stack_overflow(void) {
  char stack[STACK_BYTES];
  use_stack(stack, 0);
  handle(SIGSEGV, recover, SA_ONSTACK);
  survive_overflow();
  CHECK(stack_flags() == 0 && is_blocked(SIGSEGV));
  busy();
}

static void *return_address;

static void check_backtrace(int number, siginfo_t *info, ucontext_t *context) {
  (void)number, (void)info;
  void *frames[8];
  greg_t *pc = &context->uc_mcontext.gregs[REG_RIP];
  CHECK(backtrace(frames, 8) > 3 && frames[2] == (void *)*pc && frames[3] == return_address);
  *pc += sizeof "\x0f\x0b" - 1;
}

static OPAQUE void trap(void) {
  return_address = __builtin_return_address(0);
  __asm__ volatile("ud2" : : : "memory");
}

static void unwinding(void) {
  handle(SIGILL, check_backtrace, SA_SIGINFO);
  trap();
  handle(SIGILL, check_backtrace, SA_SIGINFO | SA_ONSTACK);
  trap();
  use_stack(own_stack, 0);
  trap();
  busy();
}

MAIN(SCENARIO(large_frame), SCENARIO(by_system_call), SCENARIO(pending_together), SCENARIO(storm),
     SCENARIO(preemption), SCENARIO(return_on_another_thread), SCENARIO(waits),
     SCENARIO(stack_states), SCENARIO(stack_overflow), SCENARIO(unwinding))
