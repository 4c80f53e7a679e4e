/* What instrumented code and programs call.  SPDX-License-Identifier: MIT */
#include "runtime/csspgo.h"

#include "runtime/counters/scratch.h"
#include "runtime/counters/start.h"
#include "runtime/counters/thread.h"
#include "runtime/counters/tree.h"

#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>

static void load(const struct raw_unit *unit, unsigned flags) {
  scratch_prepare(unit);
  if (!start_counting() || !process_settle())
    return;
  process_load(unit);
  if (flags & RAW_CALLS_RESET)
    arena.head->calls_reset = true;
  if (flags & RAW_GIVES_UP_FILES)
    arena_lengthen_file();
  arena_stock_up();
}

static void unload(const struct raw_unit *unit) {
  if (arena.head)
    process_unload(unit);
}

static void mark(bool discard) {
  if (!arena.head || !process_settle())
    return;
  process_mark(discard);
  if (!discard)
    arena_flush();
}

static void confine(void) {
  if (!arena.head)
    return;
  process_settle();
  arena_confine();
}

/* Every instrumented library has a copy of the runtime.  It must use the one whose __csspgo_thread
   it has, even if it was linked with -Bsymbolic-functions. */
struct {
  __typeof__(tree_enter) *enter;
  __typeof__(tree_link) *link;
  __typeof__(tree_resume) *resume;
  struct raw_record **recent_links;
  __typeof__(load) *load;
  __typeof__(unload) *unload;
  __typeof__(mark) *mark;
  __typeof__(confine) *confine;
} __csspgo_runtime = {tree_enter, tree_link, tree_resume, recent_links,
                      load,       unload,    mark,        confine};

#ifdef __x86_64__
#define QUOTE(text) #text
#define TEXT(macro) QUOTE(macro)
_Static_assert(offsetof(struct raw_record, key) == 32 && offsetof(struct raw_record, slot) == 40,
               "as the assembly has them");

/* clang-format off */
/* These take their arguments on the stack, put the result in place of the first, and change no
   register.  So calling one costs a function no frame, and an unwinder has to stop here. */
__asm__(".macro begin_entry name\n"
        "  .p2align 4\n"
        "  .globl \\name\n"
        "  .type \\name, @function\n"
        "\\name:\n"
        "  .cfi_startproc\n"
        "  .cfi_undefined rip\n"
        "  endbr64\n"
        ".endm\n"

        ".macro end_entry name, index\n"
        "  push %rbp\n"
        "  mov %rsp, %rbp\n"
        "  .irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11; push %\\r; .endr\n"
        "  mov 16(%rbp), %rdi\n"
        "  mov 24(%rbp), %rsi\n"
        "  mov 32(%rbp), %rdx\n"
        "  and $-16, %rsp\n"
        "  mov __csspgo_runtime@GOTPCREL(%rip), %rax\n"
        "  call *8 * \\index(%rax)\n"
        "  mov %rax, 16(%rbp)\n"
        "  lea -72(%rbp), %rsp\n"
        "  .irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp; pop %\\r; .endr\n"
        "  ret\n"
        "  .cfi_endproc\n"
        "  .size \\name, . - \\name\n"
        ".endm\n"

        ".pushsection .text\n"
        "begin_entry __csspgo_enter_node\n"
        "end_entry __csspgo_enter_node, 0\n"

        /* A call with many targets comes here often, so this looks in recent_links first. */
        "begin_entry __csspgo_find_link\n"
        "  push %rax; push %rdx\n"
        "  mov 24(%rsp), %eax\n"
        "  xor 32(%rsp), %eax\n"
        "  imul $" TEXT(LINK_MULTIPLIER) ", %eax, %eax\n"
        "  shr $32 - " TEXT(LINK_BITS) ", %eax\n"
        "  mov __csspgo_runtime@GOTPCREL(%rip), %rdx\n"
        "  mov 8 * 3(%rdx), %rdx\n"
        "  mov (%rdx, %rax, 8), %rax\n"
        "  test %rax, %rax; jz 1f\n"
        "  mov 32(%rsp), %rdx\n"
        "  cmp %rdx, 32(%rax); jne 1f\n"
        "  mov 24(%rsp), %rdx\n"
        "  cmp %rdx, 40(%rax); jne 1f\n"
        "  mov %rax, (%rdx)\n"
        "  mov %rax, 24(%rsp)\n"
        "  pop %rdx; pop %rax\n"
        "  ret\n"
        "1: pop %rdx; pop %rax\n"
        "end_entry __csspgo_find_link, 1\n"

        "begin_entry __csspgo_resume\n"
        "end_entry __csspgo_resume, 2\n"
        ".popsection");
/* clang-format on */
#else
struct raw_record *__csspgo_enter_node(struct raw_record **slot, const struct raw_unit *unit,
                                       uint32_t function) {
  return __csspgo_runtime.enter(slot, unit, function);
}

struct raw_record *__csspgo_find_link(struct raw_record **slot, uint64_t address) {
  return __csspgo_runtime.link(slot, address);
}

struct raw_record *__csspgo_resume(struct raw_record *node) {
  return __csspgo_runtime.resume(node);
}
#endif

/* Each unit's constructor and destructor call these.  FLAGS are of enum raw_unit_flag. */
void __csspgo_load_unit(const struct raw_unit *unit, unsigned flags) {
  __csspgo_runtime.load(unit, flags);
}

void __csspgo_unload_unit(const struct raw_unit *unit, unsigned flags __attribute__((unused))) {
  __csspgo_runtime.unload(unit);
}

/* Builds pull the runtime in by this name.  Only code for version 1 of the raw format calls it. Its
   other calls must reach its own copy of the runtime, so no function here has their names. */
void __csspgo_load(void) {
  static const char complaint[] = "csspgo: warning: a library was instrumented by an earlier "
                                  "version, and is not counted; build it again\n";
  static bool has_complained;
  if (!is_confined && !__atomic_exchange_n(&has_complained, true, __ATOMIC_RELAXED))
    SYSTEM(write, STDERR_FILENO, complaint, sizeof complaint - 1);
}

void csspgo_reset(void) {
  __csspgo_runtime.mark(true);
}

void csspgo_dump(void) {
  __csspgo_runtime.mark(false);
}

/* Instrumented code calls this with the first two arguments of each syscall(). */
void __csspgo_before_syscall(long number, int option) {
  /* All but root must give up new privileges before they install a filter, by whatever means. */
  if (number == SYS_prctl ? option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS
                          : number == SYS_seccomp && option <= SECCOMP_SET_MODE_FILTER)
    __csspgo_runtime.confine();
}

/* This takes the place of libc's, to see the calls of libraries such as libseccomp too. */
__attribute__((weak)) int prctl(int option, ...) {
  va_list list;
  va_start(list, option);
  const long a = va_arg(list, long), b = va_arg(list, long), c = va_arg(list, long),
             d = va_arg(list, long);
  va_end(list);
  __csspgo_before_syscall(SYS_prctl, option);
  return (int)syscall(SYS_prctl, (long)option, a, b, c, d);
}
