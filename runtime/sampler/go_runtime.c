/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/go_runtime.h"

#include <link.h>
#include <string.h>

/* A program exports this.  A library that was loaded later is known by its note. */
extern void _cgo_topofstack(void) __attribute__((weak));

static int has_go_build_id(struct dl_phdr_info *file, size_t size, void *unused) {
  (void)size, (void)unused;
  static const char type_and_name[] = "\4\0\0\0Go\0";
  for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
       segment++)
    if (segment->p_type == PT_NOTE && memmem((void *)(file->dlpi_addr + segment->p_vaddr),
                                             segment->p_memsz, type_and_name, sizeof type_and_name))
      return true;
  return false;
}

bool is_action_of_go(const struct sigaction *action) {
  return action->sa_flags == (SA_SIGINFO | SA_ONSTACK | SA_RESTART) &&
         sigismember(&action->sa_mask, SIGKILL) &&
         (_cgo_topofstack || dl_iterate_phdr(has_go_build_id, NULL));
}
