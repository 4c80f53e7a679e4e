/* SPDX-License-Identifier: MIT */
/* The library's start, and the few functions of libc that it has to see being called. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <threads.h>

#include "runtime/sampler/files.h"
#include "runtime/sampler/handler.h"
#include "runtime/sampler/interface.h"
#include "runtime/sampler/snapshot.h"
#include "runtime/sampler/thread.h"

#define EXPORTED __attribute__((visibility("default")))

/* The definition of NAME that this library hides.  Other libraries' constructors may call before
   ours has run, and signal handlers after. */
#define NEXT(name) ((__typeof__(name) *)find_next(&next_##name, #name))
static void *_Atomic next_pthread_create, *_Atomic next_thrd_create, *_Atomic next_dlclose,
    *_Atomic next_sigaction, *_Atomic next_prctl;

static pthread_once_t started = PTHREAD_ONCE_INIT;
static uint64_t period; /* 0 if this process is not sampled. */
static pthread_key_t thread_exit_key;

static void *find_next(void *_Atomic *next, const char *name) {
  if (!*next)
    *next = dlsym(RTLD_NEXT, name);
  return *next;
}

static const char *setting(const char *variable) {
  const char *value = getenv(variable);
  return value && *value ? value : NULL;
}

/* 0 if the setting is bad. */
static unsigned chosen_rate(void) {
  const char *text = setting(SAMPLER_RATE_VARIABLE);
  if (!text)
    return SAMPLER_DEFAULT_RATE;
  char *end;
  unsigned long rate = strtoul(text, &end, 10);
  return *end || rate > SAMPLER_MAX_RATE ? 0 : rate;
}

static bool can_read_own_memory(void) {
  char original = 0, copy;
  return files_mappings() >= 0 &&
         fetch_memory(KERNEL(gettid, 0), (uintptr_t)&original, &copy, sizeof copy);
}

/* Every sanitizer has this, and a memcpy that must not run in a signal handler that it cannot see.
 */
extern void __sanitizer_set_report_path(const char *path) __attribute__((weak));

/* The note that says why this process cannot be sampled, or NULL. */
static const char *find_obstacle(void) {
  if (__sanitizer_set_report_path)
    return SAMPLER_NOTE_SANITIZER;
  return can_read_own_memory() ? NULL : SAMPLER_NOTE_NO_MEMORY_ACCESS;
}

static void on_thread_exit(void *unused) {
  (void)unused;
  thread_stop();
}

static void on_fork(void) {
  if (handler_is_stopped())
    return;
  handler_after_fork();
  if (files_open())
    thread_after_fork();
  else
    handler_stop();
}

static void start_this_thread(void *signal_stack, const void *stack_top) {
  if (!handler_is_stopped() && pthread_setspecific(thread_exit_key, &period) == 0)
    thread_start(period, signal_stack, stack_top);
  else
    signal_stack_free(signal_stack);
}

static bool prepare_process(void) {
  const char *folder = setting(SAMPLER_FOLDER_VARIABLE);
  /* A set-uid program must not write where its caller says. */
  if (getauxval(AT_SECURE) || !files_choose_folder(folder ? folder : SAMPLER_DEFAULT_FOLDER) ||
      !files_open())
    return false;
  unsigned rate = chosen_rate();
  const char *obstacle = rate ? find_obstacle() : SAMPLER_NOTE_BAD_RATE;
  if (obstacle) {
    files_note(obstacle);
    return false;
  }
  if (pthread_key_create(&thread_exit_key, on_thread_exit) || pthread_atfork(NULL, NULL, on_fork))
    return false;
  period = handler_set_rate(rate);
  return true;
}

static void start_process(void) {
  int saved_errno = errno;
  (void)NEXT(sigaction);
  (void)NEXT(prctl);
  void *signal_stack = prepare_process() ? signal_stack_new() : NULL;
  if (signal_stack) {
    handler_install();
    /* The kernel puts these bytes above the main thread's first frame. */
    start_this_thread(signal_stack, (const void *)getauxval(AT_RANDOM));
  }
  errno = saved_errno;
}

__attribute__((constructor)) static bool is_sampled(void) {
  pthread_once(&started, start_process);
  return period && !handler_is_stopped();
}

/* It travels to the new thread in the stack for its signals. */
struct thread_call {
  void *(*posix_routine)(void *);
  thrd_start_t c11_routine;
  void *argument;
};

static struct thread_call *new_thread_call(struct thread_call call) {
  struct thread_call *copy = is_sampled() ? signal_stack_new() : NULL;
  if (copy)
    *copy = call;
  return copy;
}

static void after_thread_creation(struct thread_call *call, bool created) {
  if (!created)
    signal_stack_free(call);
  handler_install();
}

static struct thread_call enter_thread(struct thread_call *copy, const void *stack_top) {
  struct thread_call call = *copy;
  start_this_thread(copy, stack_top);
  return call;
}

static void *run_posix_thread(void *copy) {
  struct thread_call call = enter_thread(copy, __builtin_frame_address(0));
  return call.posix_routine(call.argument);
}

static int run_c11_thread(void *copy) {
  struct thread_call call = enter_thread(copy, __builtin_frame_address(0));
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

EXPORTED int sigaltstack(const stack_t *ss, stack_t *oss) {
  int result = thread_set_signal_stack(ss, oss);
  if (result == 0)
    return 0;
  errno = -result;
  return -1;
}

/* A handler on a separate stack may need all of it, so samples wait until it has returned. */
EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact) {
  struct sigaction shielded;
  if (act && act->sa_flags & SA_ONSTACK) {
    shielded = *act;
    shielded.sa_mask.__val[0] |= SAMPLE_SIGNAL_BIT;
    act = &shielded;
  }
  int result = NEXT(sigaction)(sig, act, oact);
  if (result == 0 && oact && oact->sa_flags & SA_ONSTACK)
    oact->sa_mask.__val[0] &= ~SAMPLE_SIGNAL_BIT;
  return result;
}

/* A program on its way into a seccomp filter could be killed for the sampler's system calls. */
EXPORTED int prctl(int option, ...) {
  unsigned long arguments[4];
  va_list list;
  va_start(list, option);
  for (size_t i = 0; i < 4; i++)
    arguments[i] = va_arg(list, unsigned long);
  va_end(list);
  if ((option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP) && is_sampled()) {
    files_note(SAMPLER_NOTE_SANDBOX);
    thread_stop();
    handler_stop();
  }
  return NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
}
