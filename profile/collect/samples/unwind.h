/* Counting samples by machine address and call stack.  Memory grows with the number of distinct
   stacks and branches, not with the number of samples. */
#ifndef CSSPGO_COLLECT_SAMPLES_UNWIND_H
#define CSSPGO_COLLECT_SAMPLES_UNWIND_H

#include "profile/collect/elf/code.h"
#include "profile/collect/samples/trace.h"

/* A stack of calls with its recursion compressed.  NULL is the empty one. */
struct stack {
  const struct stack *outer;
  const struct branch_insn *call;
};

/* A taken branch, and the code that ran straight from RANGE_START up to it. */
struct step {
  uint64_t from, to, range_start;
  const struct branch_insn *insn;       /* The call or return at FROM, if it is one. */
  const struct branch_insn *returns_to; /* The call that it returns from, if it does. */
  struct binary_function
      *entered; /* The binary function whose entry TO is, if the branch is a call. */
  struct binary_function *range_function; /* NULL if there is no range. */
  bool touches_code;
  /* Guesses that save most look-ups: its last count, and the two steps last seen before it. */
  struct step_count *latest;
  struct step *earlier[2];
};

struct step_count {
  const struct step *step;
  const struct stack *before, *after; /* The branch. */
  uint64_t count;
};

/* Samples without branches. */
struct address_count {
  uint64_t address;
  const struct stack *stack;
  uint64_t count;
};

struct sample_counts {
  const struct code *code;
  GHashTable *steps, *addresses; /* Sets of struct step_count and struct address_count. */
  bool has_stacks;
  /* Distinct branches and return addresses within the code that it can and cannot explain. */
  uint64_t fitting, unfitting;
  uint64_t without_caller;   /* Samples whose stack lacks a call that could not be put back. */
  struct unwinder *unwinder; /* Private. */
};

enum sample_kind {
  SAMPLE_BRANCHES,
  SAMPLE_ADDRESS,
  SAMPLE_ELSEWHERE, /* Nothing of it is in the code. */
  SAMPLE_NO_RANGE,  /* No two successive branches enclose any code. */
  SAMPLE_EMPTY,
  SAMPLE_KINDS
};

struct sample_counts *sample_counts_new(const struct code *code);
void sample_counts_free(struct sample_counts *counts);

/* SAMPLE's addresses are those of struct code.  LACKS_CALLER says that its stack is from frame
   pointers, and that the sampled function had no frame. */
enum sample_kind sample_counts_add(struct sample_counts *counts, const struct trace_sample *sample,
                                   bool lacks_caller);

#endif
