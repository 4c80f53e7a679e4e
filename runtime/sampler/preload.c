/* SPDX-License-Identifier: MIT */
/* The functions of libc that the sampler has to see being called. */
/* With this, <setjmp.h> would give siglongjmp the name of its checking version. */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <threads.h>
#include <unistd.h>

#include "runtime/sampler/delivery.h"
#include "runtime/sampler/go_runtime.h"
#include "runtime/sampler/handler.h"
#include "runtime/sampler/kernel.h"
#include "runtime/sampler/locking.h"
#include "runtime/sampler/process.h"
#include "runtime/sampler/signal_stack.h"

#define EXPORTED __attribute__((visibility("default")))
/* Export the function TARGET, which has the same type, as NAME. */
#define EXPORT_AS(name, target) __asm__(".globl " #name "; .set " #name ", " #target)

_Noreturn void __longjmp_chk(sigjmp_buf env, int val);
/* <signal.h> has this one deprecated. */
sighandler_t hold_or_set(int sig, sighandler_t handler) __asm__("sigset");

/* The definition of NAME that this library hides.  Other libraries' constructors may call before
   ours has run, and signal handlers after. */
#define NEXT(name) NEXT_LIKE(name, name)
#define NEXT_LIKE(name, model) ((__typeof__(model) *)find_next(&next_##name, #name))
static void *_Atomic next_pthread_create, *_Atomic next_thrd_create, *_Atomic next_dlclose,
    *_Atomic next_sigaction, *_Atomic next_signal, *_Atomic next_sysv_signal, *_Atomic next_sigset,
    *_Atomic next___longjmp_chk, *_Atomic next__Fork, *_Atomic next_prctl;

static void *find_next(void *_Atomic *next, const char *name) {
  if (!*next)
    *next = dlsym(RTLD_NEXT, name);
  return *next;
}

__attribute__((constructor)) static void start(void) {
  (void)NEXT(sigaction), (void)NEXT(signal), (void)NEXT(sysv_signal);
  (void)NEXT_LIKE(sigset, signal), (void)NEXT(__longjmp_chk), (void)NEXT(_Fork), (void)NEXT(prctl);
  process_is_sampled();
}

long with_errno(long result) {
  if ((unsigned long)result <= -(unsigned long)PAGE_BYTES)
    return result;
  errno = -result;
  return -1;
}

/* It travels to the new thread in the memory from thread_new. */
struct thread_call {
  void *(*posix_routine)(void *);
  thrd_start_t c11_routine;
  void *argument;
};

static struct thread_call *new_thread_call(struct thread_call call) {
  struct thread_call *copy = process_is_sampled() ? (void *)thread_new() : NULL;
  if (copy)
    *copy = call;
  return copy;
}

static void after_thread_creation(struct thread_call *call, bool created) {
  if (!created)
    thread_free((struct thread *)call);
  handler_install();
}

static struct thread_call enter_thread(struct thread_call *copy) {
  struct thread_call call = *copy;
  process_add_thread((struct thread *)copy);
  return call;
}

static void *run_posix_thread(void *copy) {
  struct thread_call call = enter_thread(copy);
  return call.posix_routine(call.argument);
}

static int run_c11_thread(void *copy) {
  struct thread_call call = enter_thread(copy);
  return call.c11_routine(call.argument);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attr,
                            void *(*start_routine)(void *), void *arg) {
  struct thread_call *call =
      new_thread_call((struct thread_call){.posix_routine = start_routine, .argument = arg});
  if (!call)
    return NEXT(pthread_create)(thread, attr, start_routine, arg);
  int result = NEXT(pthread_create)(thread, attr, run_posix_thread, call);
  after_thread_creation(call, result == 0);
  return result;
}

EXPORTED int thrd_create(thrd_t *thr, thrd_start_t func, void *arg) {
  struct thread_call *call =
      new_thread_call((struct thread_call){.c11_routine = func, .argument = arg});
  if (!call)
    return NEXT(thrd_create)(thr, func, arg);
  int result = NEXT(thrd_create)(thr, run_c11_thread, call);
  after_thread_creation(call, result == thrd_success);
  return result;
}

EXPORTED int dlclose(void *handle) {
  int result = NEXT(dlclose)(handle);
  handler_forget_code();
  return result;
}

EXPORTED pid_t _Fork(void) {
  pid_t child = NEXT(_Fork)();
  if (child == 0)
    process_after_fork();
  return child;
}

static int set_signal_stack(const stack_t *stack, stack_t *previous) {
  return delivery_is_moving() ? signal_stack_set(stack, previous)
                              : KERNEL(sigaltstack, stack, previous);
}

EXPORTED int sigaltstack(const stack_t *ss, stack_t *oss) {
  return with_errno(set_signal_stack(ss, oss));
}

/* It allows a jump to a lower address only from the signal stack, for which it asks the kernel. */
EXPORTED void __longjmp_chk(sigjmp_buf env, int val) {
  if (signal_stack_is_in_use())
    siglongjmp(env, val);
  NEXT(__longjmp_chk)(env, val);
  __builtin_unreachable();
}

static void *wrap(void *handler) {
  return process_has_sanitizer() ? handler : delivery_wrap(handler);
}

/* No mask may hold back the sampler's signal: it would wait for the next ppoll or sigsuspend, and
   interrupt that.  libc's own functions never put it in one, but memset does. */
EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact) {
  struct sigaction wrapped;
  if (act) {
    if (delivery_is_moving() && is_action_of_go(act))
      delivery_stop_moving();
    wrapped = *act;
    wrapped.sa_handler = wrap(act->sa_handler);
    wrapped.sa_mask.__val[0] &= ~SAMPLE_SIGNAL_BIT;
  }
  int result = NEXT(sigaction)(sig, act ? &wrapped : NULL, oact);
  if (result == 0 && oact)
    oact->sa_handler = delivery_unwrap(oact->sa_handler);
  return result;
}
EXPORT_AS(__sigaction, sigaction);

EXPORTED sighandler_t signal(int sig, sighandler_t handler) {
  return delivery_unwrap(NEXT(signal)(sig, wrap(handler)));
}
EXPORT_AS(bsd_signal, signal);
EXPORT_AS(ssignal, signal);

EXPORTED sighandler_t sysv_signal(int sig, sighandler_t handler) {
  return delivery_unwrap(NEXT(sysv_signal)(sig, wrap(handler)));
}
EXPORT_AS(__sysv_signal, sysv_signal);

EXPORTED sighandler_t hold_or_set(int sig, sighandler_t handler) {
  return delivery_unwrap(NEXT_LIKE(sigset, signal)(sig, wrap(handler)));
}

static long set_kernels_action(int number, const struct kernel_sigaction *action,
                               struct kernel_sigaction *previous, size_t mask_size) {
  struct kernel_sigaction wrapped;
  if (action) {
    wrapped = *action;
    wrapped.handler = wrap(action->handler);
    wrapped.mask &= ~SAMPLE_SIGNAL_BIT;
  }
  long result = KERNEL(rt_sigaction, number, action ? &wrapped : NULL, previous, mask_size);
  if (result == 0 && previous)
    previous->handler = delivery_unwrap(previous->handler);
  return result;
}

/* Some libraries make this call to learn whether MASK can be read. */
static long set_kernels_mask(int how, const uint64_t *mask, uint64_t *previous, size_t size) {
  long result = KERNEL(rt_sigprocmask, how, mask, previous, size);
  if (result == 0 && mask && *mask & SAMPLE_SIGNAL_BIT)
    KERNEL(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){SAMPLE_SIGNAL_BIT}, NULL, size);
  return result;
}

static int lock_memory(int flags) {
  uint64_t mask = 0;
  if (!process_pause(&mask))
    return KERNEL(mlockall, flags);
  int result = lock_programs_memory(flags);
  process_resume(mask);
  return result;
}

EXPORTED int mlockall(int flags) {
  return with_errno(lock_memory(flags));
}

/* The engines are made again if the new limit has room for them. */
static int set_limit(pid_t process, int resource, const void *limit, void *previous) {
  uint64_t mask = 0;
  bool pauses = limit && (resource == RLIMIT_AS || resource == RLIMIT_DATA) && process_pause(&mask);
  int result = KERNEL(prlimit64, process, resource, limit, previous);
  if (pauses)
    process_resume(mask);
  return result;
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *rlimits) {
  return with_errno(set_limit(0, resource, rlimits, NULL));
}
EXPORT_AS(setrlimit64, setrlimit);

EXPORTED int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *new_limit,
                     struct rlimit *old_limit) {
  return with_errno(set_limit(pid, resource, new_limit, old_limit));
}
EXPORT_AS(prlimit64, prlimit);

/* A filter may follow PR_SET_NO_NEW_PRIVS by a bare system call.  Libraries find out what the
   kernel supports by calls that have no filter. */
static void before_prctl(int option, long mode, long filter) {
  if (option == PR_SET_NO_NEW_PRIVS || (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT))
    process_enter_sandbox(NULL);
  else if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER && filter)
    process_enter_sandbox((const void *)filter);
}

EXPORTED int prctl(int option, ...) {
  unsigned long arguments[4];
  va_list list;
  va_start(list, option);
  for (size_t i = 0; i < 4; i++)
    arguments[i] = va_arg(list, unsigned long);
  va_end(list);
  before_prctl(option, arguments[0], arguments[1]);
  return NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
}

static long make_watched_call(int number, long a, long b, long c, long d, long e) {
  switch (number) {
  case SYS_sigaltstack:
    return set_signal_stack((const void *)a, (void *)b);
  case SYS_rt_sigaction:
    return set_kernels_action(a, (const void *)b, (void *)c, d);
  case SYS_rt_sigprocmask:
    return set_kernels_mask(a, (const void *)b, (void *)c, d);
  case SYS_mlockall:
    return lock_memory(a);
  case SYS_prlimit64:
    return set_limit(a, b, (const void *)c, (void *)d);
  case SYS_prctl:
    before_prctl(a, b, c);
    break;
  case SYS_seccomp:
    if ((int)a == SECCOMP_SET_MODE_FILTER || ((int)a == SECCOMP_SET_MODE_STRICT && !(int)b))
      before_prctl(PR_SET_SECCOMP, (int)a ? SECCOMP_MODE_FILTER : SECCOMP_MODE_STRICT, c);
    break;
  default:
    break;
  }
  long result = kernel_call(number, a, b, c, d, e, 0);
  if (result == 0 && (number == SYS_fork || number == SYS_clone))
    process_after_fork();
  return result;
}

/* For syscall.S. */
long watched_call(int number, long a, long b, long c, long d, long e) {
  return with_errno(make_watched_call(number, a, b, c, d, e));
}
