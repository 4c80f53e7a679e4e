/* Preloaded into a program of one thread, this takes samples as the sampler does, then lets the
   program run one instruction at a time and compares.  It exits with 99 at the first difference,
   and otherwise prints how much it checked. */
#include <Zydis/Zydis.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#include "runtime/sampler/engine.h"
#include "runtime/sampler/files.h"

enum { TRAP_FLAG = 1 << 8, MILLISECOND = 1000000, EXIT_DIFFERENT = 99 };

static struct engine *engine;
static bool is_stepping;
static uint64_t previous_pc;
static size_t next_branch;
static struct { size_t samples, finished, branches, whole_stacks; } checked;
static size_t wanted_samples;

static void differ(const char *what, uint64_t address) {
  dprintf(STDERR_FILENO, "step checker: %s at %#lx, branch %zu\n", what, address, next_branch);
  _exit(EXIT_DIFFERENT);
}

struct walk {
  uint64_t pc;
  size_t depth;
};

static _Unwind_Reason_Code compare_frame(struct _Unwind_Context *context, void *data) {
  struct walk *walk = data;
  uint64_t pc = _Unwind_GetIP(context);
  if (!pc || (walk->depth == 0 && pc != walk->pc))
    return _URC_NO_REASON;
  if (walk->depth < engine->sample.frame_count && engine->sample.frames[walk->depth] != pc)
    differ("another caller", pc);
  walk->depth++;
  return _URC_NO_REASON;
}

static void compare_stack(uint64_t pc) {
  struct walk walk = {pc, 0};
  _Unwind_Backtrace(compare_frame, &walk);
  if (walk.depth < engine->sample.frame_count)
    differ("fewer callers", pc);
  checked.whole_stacks += walk.depth == engine->sample.frame_count;
}

static uint64_t address_after(uint64_t pc) {
  ZydisDecoder decoder;
  ZydisDecodedInstruction instruction;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderDecodeInstruction(&decoder, NULL, (const void *)pc, ZYDIS_MAX_INSTRUCTION_LENGTH,
                                &instruction);
  return pc + instruction.length;
}

static void on_step(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  uint64_t pc = registers[REG_RIP];
  const struct branch *expected = &engine->sample.branches[next_branch];
  if (expected->from == previous_pc && expected->to == pc)
    next_branch++;
  else if (pc != previous_pc && pc != address_after(previous_pc)) /* Strings repeat in place. */
    differ("another branch", previous_pc);
  previous_pc = pc;
  if (next_branch < engine->sample.branch_count)
    return;
  compare_stack(pc);
  checked.samples++;
  checked.branches += next_branch;
  registers[REG_EFL] &= ~TRAP_FLAG;
  is_stepping = false;
}

static void on_timer(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  if (is_stepping || checked.samples == wanted_samples || !engine_begin(engine, context, 0))
    return;
  checked.finished += engine_advance(engine);
  if (!engine->sample.branch_count)
    return;
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  previous_pc = registers[REG_RIP];
  next_branch = 0;
  registers[REG_EFL] |= TRAP_FLAG;
  is_stepping = true;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *)) {
  struct sigaction action = {.sa_sigaction = handler,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigfillset(&action.sa_mask);
  sigaction(number, &action, NULL);
}

static int report_descriptor;

__attribute__((constructor)) static void start(void) {
  static char stack[1 << 18];
  const char *samples = getenv("STEP_CHECKER_SAMPLES");
  wanted_samples = samples ? strtoul(samples, NULL, 10) : SIZE_MAX;
  report_descriptor = dup(STDERR_FILENO); /* Some programs close theirs. */
  engine = engine_new();
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  handle(SIGTRAP, on_step);
  handle(SIGRTMAX, on_timer);
  timer_t timer;
  timer_create(CLOCK_THREAD_CPUTIME_ID,
               &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX}, &timer);
  timer_settime(timer, 0, &(struct itimerspec){{0, MILLISECOND}, {0, MILLISECOND}}, NULL);
}

__attribute__((destructor)) static void report(void) {
  dprintf(report_descriptor, "samples %zu finished %zu stacks %zu branches %zu\n", checked.samples,
          checked.finished, checked.whole_stacks, checked.branches);
}
