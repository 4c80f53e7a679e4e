/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/notes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/sampler/kernel.h"

static struct sampler_notes *shared;
static const char *folder_path;
static struct noted_process self;
static _Atomic uint32_t notes_left;

struct sampler_notes *notes_open(const char *path) {
  long descriptor = path ? KERNEL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
  if (descriptor < 0)
    return NULL;
  struct sampler_notes whole;
  long address =
      KERNEL(read, descriptor, &whole, sizeof whole) == sizeof whole
          ? KERNEL(mmap, 0, sizeof whole, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
          : -1;
  KERNEL(close, descriptor);
  return shared = address < 0 ? NULL : (struct sampler_notes *)address;
}

void notes_choose_folder(const char *folder) {
  folder_path = folder;
}

void notes_identify(int process, const char *name) {
  self.id = process;
  if (name)
    memcpy(self.name, name, strnlen(name, sizeof self.name - 1));
  notes_left = 0;
}

/* It takes neither a descriptor nor room on the disk. */
static void make_empty_file(enum sampler_note note) {
  static const char *const names[SAMPLER_NOTES] = {[NOTE_BAD_RATE] = "bad-rate",
                                                   [NOTE_NO_TIMER] = "no-timer",
                                                   [NOTE_NO_MEMORY_ACCESS] = "no-memory-access",
                                                   [NOTE_SANITIZER] = "sanitizer",
                                                   [NOTE_NO_LOOK_AHEAD] = "no-look-ahead",
                                                   [NOTE_NO_MEMORY] = "no-memory",
                                                   [NOTE_GENERATED_CODE] = "generated-code",
                                                   [NOTE_SIGNAL_TAKEN] = "signal-taken",
                                                   [NOTE_SANDBOX] = "sandbox",
                                                   [NOTE_INHERITED_SANDBOX] = "inherited-sandbox",
                                                   [NOTE_NO_TRACE] = "no-trace",
                                                   [NOTE_WRITE_FAILED] = "write-failed"};
  /* Not on the stack, which may be a small one of the program's. */
  static char path[PATH_MAX];
  static atomic_flag is_busy = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&is_busy))
    return;
  stpcpy(stpcpy(stpcpy(path, folder_path), "note-"), names[note]);
  KERNEL(mknod, path, S_IFREG | 0666, 0);
  atomic_flag_clear(&is_busy);
}

void leave_note(enum sampler_note note) {
  if (atomic_fetch_or(&notes_left, 1U << note) & 1U << note)
    return;
  if (shared) {
    uint32_t place = shared->by_note[note].count++;
    if (place < NAMED_PROCESSES)
      shared->by_note[note].first[place] = self;
  } else if (folder_path) {
    make_empty_file(note);
  }
}
