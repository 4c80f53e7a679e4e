/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/delivery.h"

#include <stdatomic.h>

#include "runtime/sampler/kernel.h"
#include "runtime/sampler/signal_stack.h"
#include "runtime/sampler/stubs.h"

enum { RED_ZONE_BYTES = 128, VECTOR_STATE_ALIGNMENT = 64 };

typedef void signal_handler(int, siginfo_t *, void *);

/* The kernel's, whose mask is shorter than libc's. */
struct context {
  unsigned long flags;
  void *link;
  stack_t stack;
  mcontext_t machine;
  uint64_t mask;
};

/* What the stack holds as a handler starts.  The vector registers are saved above it. */
struct frame {
  void (*restorer)(void);
  struct context context;
  siginfo_t info;
};

static void *_Atomic handlers[STUB_COUNT];
static atomic_bool is_moving = true;

/* In stubs.S, which calls leave_handler, deliver_in_place and deliver_moved. */
#pragma GCC visibility push(hidden)
extern const char stubs[], stubs_end[], signals_blocked[], start_handler[];
void return_from_handler(void);
_Noreturn void run_handler(struct frame *frame, const uint64_t *mask, void *handler, int number);
#pragma GCC visibility pop

_Static_assert(offsetof(struct frame, context) == FRAME_CONTEXT &&
                   offsetof(struct frame, info) == FRAME_INFO &&
                   offsetof(struct context, machine.gregs) == CONTEXT_REGISTERS &&
                   offsetof(stack_t, ss_size) == STACK_SIZE,
               "stubs.h is out of date");

/* The kernel saves the signal stack in each frame, and sets it from there as the handler returns,
   which may be on another thread.  These two do the same for the program's. */
static void enter_handler(struct frame *frame) {
  if (!signal_stacks.sampler.ss_sp || frame->context.stack.ss_sp != signal_stacks.sampler.ss_sp ||
      !is_moving)
    return;
  frame->context.stack = signal_stacks.program;
  frame->restorer = return_from_handler;
  if (signal_stacks.program.ss_flags & SS_AUTODISARM)
    signal_stack_remember((stack_t){.ss_flags = SS_DISABLE});
}

void leave_handler(struct context *context) {
  if (!signal_stacks.sampler.ss_sp)
    return;
  signal_stack_remember(context->stack);
  context->stack = signal_stacks.sampler;
}

void deliver_in_place(int number, siginfo_t *info, void *context, struct frame *frame,
                      unsigned index) {
  if (context == &frame->context)
    enter_handler(frame);
  ((signal_handler *)handlers[index])(number, info, context);
}

/* Copy FRAME, which ends at END, to where the kernel would have put it. */
static struct frame *copy_frame(struct frame *frame, uintptr_t end) {
  const stack_t *stack = &signal_stacks.program;
  uintptr_t interrupted = frame->context.machine.gregs[REG_RSP];
  uintptr_t top = interrupted - RED_ZONE_BYTES;
  if (stack_is_enabled(stack) && !stack_holds(stack, interrupted))
    top = (uintptr_t)stack->ss_sp + stack->ss_size;
  uintptr_t distance = (top - end) & -(uintptr_t)VECTOR_STATE_ALIGNMENT;
  struct frame *copy = (struct frame *)((uintptr_t)frame + distance);
  /* The kernel too answers an overflow with SIGSEGV. */
  if (stack_is_enabled(stack) && !stack_holds(stack, (uintptr_t)copy))
    __asm__ volatile("hlt");
  copy_bytes(copy, frame, end - (uintptr_t)frame);
  fpregset_t *vectors = &copy->context.machine.fpregs;
  if (*vectors)
    *vectors = (fpregset_t)((uintptr_t)*vectors + distance);
  return copy;
}

/* Signals that are pending together get their frames one upon another, before any stub has run.
   The earlier ones move first, and will resume at the start of their handlers. */
static struct frame *move_frame(struct frame *frame) {
  const stack_t *ours = &signal_stacks.sampler;
  greg_t *saved = frame->context.machine.gregs;
  uintptr_t pc = saved[REG_RIP], end = (uintptr_t)ours->ss_sp + ours->ss_size;
  if (stack_holds(ours, saved[REG_RSP]))
    end = saved[REG_RSP] - RED_ZONE_BYTES;
  if (stack_holds(ours, saved[REG_RSP]) && pc >= (uintptr_t)stubs &&
      pc < (uintptr_t)signals_blocked) {
    if (pc < (uintptr_t)stubs_end) {
      saved[REG_R8] = (pc - (uintptr_t)stubs) / STUB_BYTES;
      saved[REG_R9] = saved[REG_RDI];
    }
    saved[REG_R8] = (uintptr_t)handlers[saved[REG_R8]];
    saved[REG_RIP] = (uintptr_t)start_handler;
    saved[REG_RSP] = (uintptr_t)move_frame((struct frame *)saved[REG_RSP]);
  }
  if (is_moving && !stack_holds(ours, saved[REG_RSP]))
    frame = copy_frame(frame, end);
  enter_handler(frame);
  return frame;
}

void deliver_moved(struct frame *frame, uint64_t mask, unsigned index, int number) {
  run_handler(move_frame(frame), &mask, handlers[index], number);
}

static bool is_stub(const void *code) {
  return (uintptr_t)code - (uintptr_t)stubs < STUB_COUNT * STUB_BYTES;
}

void *delivery_wrap(void *handler) {
  if ((intptr_t)handler < PAGE_BYTES || is_stub(handler))
    return handler;
  for (size_t i = 0; i < STUB_COUNT; i++) {
    void *known = handlers[i];
    if ((!known && atomic_compare_exchange_strong(&handlers[i], &known, handler)) ||
        known == handler)
      return (void *)(stubs + i * STUB_BYTES);
  }
  return handler;
}

void *delivery_unwrap(void *installed) {
  return is_stub(installed) ? handlers[((const char *)installed - stubs) / STUB_BYTES] : installed;
}

void delivery_stop_moving(void) {
  is_moving = false;
}

bool delivery_is_moving(void) {
  return is_moving;
}
