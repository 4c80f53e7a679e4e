/* SPDX-License-Identifier: MIT */
#include "runtime/counters/process.h"

#include "runtime/counters/arena.h"
#include "runtime/counters/budget.h"
#include "runtime/counters/file.h"
#include "runtime/counters/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* A new thread asks this many others whether they have ended, so starting one stays quick.  The
   next goes on where it stopped, so all are asked in turn. */
enum { THREADS_TO_ASK = 16 };

enum lock_state { LOCK_FREE, LOCK_TAKEN, LOCK_AWAITED };

/* The kernel clears this in a child, which thus notices even a fork that ran no handlers. */
struct fork_page {
  uint32_t lock;
  bool is_settled;
};

static struct fork_page *page;
static long process_id;
static bool has_started;
static uint32_t newest_thread, next_thread_to_ask;

__thread struct raw_record *thread_root __attribute__((tls_model("initial-exec")));

static void choose_page(void) {
  static struct fork_page ordinary;
  struct fork_page *none = NULL, *wiped = map_zeros(NULL, sizeof *wiped);
  if (wiped)
    syscall(SYS_madvise, wiped, sizeof *wiped, (long)MADV_WIPEONFORK);
  __atomic_compare_exchange_n(&page, &none, wiped ? wiped : &ordinary, false, __ATOMIC_ACQ_REL,
                              __ATOMIC_ACQUIRE);
}

static void settle(void) {
  const bool has_forked = process_id != 0;
  process_id = syscall(SYS_getpid);
  if (has_forked && has_started)
    arena_move_to_file(true);
  if (thread_root)
    thread_root->task = syscall(SYS_gettid);
  page->is_settled = true;
}

struct saved_state process_lock(void) {
  struct saved_state saved = {.error_number = errno};
  const uint64_t all = UINT64_MAX;
  syscall(SYS_rt_sigprocmask, (long)SIG_SETMASK, &all, &saved.blocked_signals, sizeof all);
  if (!__atomic_load_n(&page, __ATOMIC_ACQUIRE))
    choose_page();
  uint32_t *lock = &page->lock, expected = LOCK_FREE;
  if (!__atomic_compare_exchange_n(lock, &expected, LOCK_TAKEN, false, __ATOMIC_ACQUIRE,
                                   __ATOMIC_RELAXED))
    while (__atomic_exchange_n(lock, LOCK_AWAITED, __ATOMIC_ACQUIRE) != LOCK_FREE)
      syscall(SYS_futex, lock, (long)FUTEX_WAIT_PRIVATE, (long)LOCK_AWAITED, NULL);
  if (!page->is_settled)
    settle();
  return saved;
}

void process_unlock(struct saved_state saved) {
  if (__atomic_exchange_n(&page->lock, LOCK_FREE, __ATOMIC_RELEASE) == LOCK_AWAITED)
    syscall(SYS_futex, &page->lock, (long)FUTEX_WAKE_PRIVATE, 1L);
  syscall(SYS_rt_sigprocmask, (long)SIG_SETMASK, &saved.blocked_signals, NULL,
          sizeof saved.blocked_signals);
  errno = saved.error_number;
}

/* The lock is not held across fork, where other handlers may need it.  What it guards is consistent
   at every step. */
static void in_child(void) {
  if (syscall(SYS_getpid) == process_id)
    return;
  *page = (struct fork_page){0};
  process_unlock(process_lock());
}

static const char *setting(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

void process_start(void) {
  static bool is_claimed;
  if (__atomic_exchange_n(&is_claimed, true, __ATOMIC_RELAXED))
    return;
  const char *directory = setting(RAW_DIRECTORY_VARIABLE), *memory = setting(RAW_MEMORY_VARIABLE);
  const struct saved_state saved = process_lock();
  if (memory)
    budget_choose(memory);
  file_choose_directory(directory ? directory : "csspgo-raw");
  arena_move_to_file(false);
  has_started = true;
  process_unlock(saved);
  pthread_atfork(NULL, NULL, in_child);
}

/* Asking the kernel is surer than a destructor, after which a thread may still run user code. */
static struct raw_record *abandoned_tree(void) {
  const uint32_t first = next_thread_to_ask;
  for (int asked = 0; first && asked < THREADS_TO_ASK; asked++) {
    struct raw_record *root = record_at(next_thread_to_ask);
    if (syscall(SYS_tgkill, process_id, (long)root->task, 0L) != 0 && errno == ESRCH)
      return root;
    next_thread_to_ask = root->parent ? root->parent : newest_thread;
    if (next_thread_to_ask == first)
      break;
  }
  return NULL;
}

void thread_take_tree(void) {
  struct raw_record *root = abandoned_tree();
  if (!root) {
    root = arena_add(
        &(struct raw_record){.kind = RAW_THREAD, .slot_count = 1, .parent = newest_thread}, NULL);
    if (!root)
      return;
    newest_thread = record_offset(root);
    if (!next_thread_to_ask)
      next_thread_to_ask = newest_thread;
  }
  root->task = syscall(SYS_gettid);
  thread_root = root;
}

/* A library with its own copy of the runtime may be loaded and unloaded any number of times.  The
   mapping stays, since at exit other threads may still be counting. */
__attribute__((destructor)) static void release_descriptor(void) {
  const struct saved_state saved = process_lock();
  file_close();
  process_unlock(saved);
}
