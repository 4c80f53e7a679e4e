/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "runtime/sampler/files.h"
#include "runtime/sampler/handler.h"
#include "runtime/sampler/modules.h"
#include "runtime/sampler/notes.h"
#include "runtime/sampler/sandbox.h"
#include "runtime/sampler/signal_stack.h"

static uint64_t period; /* 0 if this process is not sampled. */
static long process_id;
static atomic_bool is_in_sandbox; /* Any system call could be fatal. */
static struct sampler_notes *notes_of_record;
static pthread_key_t thread_exit_key;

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

/* Children of vfork and of clone have their parent's variables, but not its timers. */
static bool is_running_here(void) {
  return period && !is_in_sandbox && process_id == KERNEL(getpid, 0);
}

static void on_thread_exit(void *unused) {
  (void)unused;
  if (is_running_here())
    thread_stop();
}

void process_add_thread(struct thread *thread) {
  if (!handler_is_stopped() && pthread_setspecific(thread_exit_key, &period) == 0)
    thread_start(thread, period);
  else
    thread_free(thread);
}

void process_after_fork(void) {
  if (!period || is_in_sandbox)
    return;
  process_id = KERNEL(getpid, 0);
  notes_identify(process_id, NULL);
  handler_after_fork();
  threads_after_fork();
  if (files_open())
    thread_start_timer(period);
  else
    handler_stop();
}

static unsigned long status_field(const char *status, const char *label) {
  const char *line = strstr(status, label);
  return line ? strtoul(line + strlen(label), NULL, 10) : 0;
}

/* Under `record`, the process that added a filter has said whether it is fatal.  Until that is
   known, only such system calls are made as ld.so has made already. */
static bool may_inherit_fatal_filter(void) {
  static char status[PAGE_BYTES];
  long descriptor = KERNEL(openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
  KERNEL(read, descriptor, status, sizeof status - 1);
  KERNEL(close, descriptor);
  char *name_end = strchr(status, '\n');
  if (!name_end) {
    notes_identify(KERNEL(getpid, 0), program_invocation_short_name);
    return notes_of_record->filters_seen & FILTER_FATAL;
  }
  *name_end++ = '\0';
  notes_identify(status_field(name_end, "\nPid:"), status + strlen("Name:\t"));
  return status_field(name_end, "\nSeccomp_filters:") > notes_of_record->filters_of_record &&
         notes_of_record->filters_seen != FILTER_HARMLESS;
}

static bool give_up(enum sampler_note note) {
  leave_note(note);
  return false;
}

static bool prepare(void) {
  /* A set-uid program must not write where its caller says. */
  if (getauxval(AT_SECURE))
    return false;
  notes_of_record = notes_open(setting(SAMPLER_NOTES_VARIABLE));
  if (notes_of_record && may_inherit_fatal_filter())
    return give_up(NOTE_INHERITED_SANDBOX);
  const char *folder = setting(SAMPLER_FOLDER_VARIABLE);
  if (!files_choose_folder(folder ? folder : SAMPLER_DEFAULT_FOLDER) || !files_open())
    return give_up(NOTE_NO_TRACE);
  unsigned rate = chosen_rate();
  if (!rate)
    return give_up(NOTE_BAD_RATE);
  if (process_has_sanitizer())
    return give_up(NOTE_SANITIZER);
  if (!can_read_own_memory())
    return give_up(NOTE_NO_MEMORY_ACCESS);
  if (pthread_key_create(&thread_exit_key, on_thread_exit) ||
      pthread_atfork(NULL, NULL, process_after_fork))
    return give_up(NOTE_NO_MEMORY);
  modules_locate_program();
  process_id = KERNEL(getpid, 0);
  period = handler_set_rate(rate);
  return true;
}

/* The first call comes before there is a second thread, and pthread_once makes a system call. */
bool process_is_sampled(void) {
  static atomic_flag has_started = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set(&has_started)) {
    int saved_errno = errno;
    struct thread *thread = prepare() ? thread_new() : NULL;
    if (thread) {
      handler_install();
      process_add_thread(thread);
    }
    errno = saved_errno;
  }
  return period && !handler_is_stopped();
}

__attribute__((destructor)) static void check_handler(void) {
  if (is_running_here() && !handler_is_in_reach())
    leave_note(NOTE_SIGNAL_TAKEN);
}

bool process_pause(uint64_t *mask) {
  if (!is_running_here())
    return false;
  KERNEL(rt_sigprocmask, SIG_SETMASK, &(uint64_t){UINT64_MAX}, mask, sizeof *mask);
  handler_pause();
  return true;
}

void process_resume(uint64_t mask) {
  handler_resume();
  KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void process_enter_sandbox(const struct sock_fprog *filter) {
  process_is_sampled();
  enum verdict verdict = filter ? sandbox_verdict(filter) : VERDICT_KILLS;
  if (filter && notes_of_record)
    notes_of_record->filters_seen |= verdict == VERDICT_KILLS ? FILTER_FATAL : FILTER_HARMLESS;
  if (verdict == VERDICT_ALLOWS || !period || is_in_sandbox)
    return;
  leave_note(NOTE_SANDBOX);
  handler_stop();
  /* The filter may be for all threads, so none may be left in a sample or with a timer. */
  uint64_t mask = 0;
  if (process_pause(&mask)) {
    threads_stop_timers();
    process_resume(mask);
    signal_stack_remove();
  }
  is_in_sandbox = true;
}
