/* The machine code of the profiled binaries, and which source each part of it stands for.  It is
   read from probe tables or from DWARF; nothing that uses it cares which. */
#ifndef CSSPGO_COLLECT_ELF_CODE_H
#define CSSPGO_COLLECT_ELF_CODE_H

#include "profile/model/profile.h"

/* An address is a link-time address, with its binary's number above these bits. */
enum { ADDRESS_BITS = 48 };
#define FOREIGN_ADDRESS UINT64_C(0) /* Any address outside the binaries. */

/* Blocks, points and branch instructions all begin with their address, and are sorted by it. */
struct machine_block {
  uint64_t address;
  uint32_t instructions;
};

/* LOCATION runs whenever the instruction at ADDRESS does. */
struct point {
  uint64_t address;
  uint32_t size;  /* Of the instruction, for a line. */
  uint32_t scope; /* NO_INDEX for an instruction without a line. */
  struct location location;
};

enum insn_kind { INSN_CALL, INSN_TAIL_CALL, INSN_RETURN };

struct branch_insn {
  uint64_t address, end;
  enum insn_kind kind;
  struct binary_function *compiled;
  uint32_t scope;
  bool is_located; /* False for a call that the compiler made up. */
  struct location location;
  uint32_t callee; /* A binary function's symbol, or 0 for an indirect call. */
};

/* What the compiler emitted for one symbol, with its cold part. */
struct binary_function {
  uint64_t entry;
  uint32_t symbol;
  bool is_part;   /* Split off a function, whose context it continues. */
  GArray *scopes; /* struct inline_frame */
  GArray *blocks, *points, *insns;
  /* If set, fills the arrays when they are first needed.  The binary function owns DETAIL. */
  void (*describe)(struct binary_function *compiled, void *detail);
  void *detail;
};

struct extent {
  uint64_t start, end;
  struct binary_function *compiled;
};

struct code {
  struct profile *build; /* The units and functions.  NULL until a binary is read. */
  GPtrArray *functions;
  GArray *extents;       /* Sorted and disjoint after code_index_extents. */
  GHashTable *by_symbol; /* To a binary function, or to NULL if several have the symbol. */
  GHashTable *by_name;   /* To a GPtrArray of the functions of that name. */
};

struct code *code_new(void);
void code_free(struct code *code);

struct binary_function *code_add_function(struct code *code, uint64_t entry, uint32_t symbol);
/* Make what was added ready for lookups.  Of overlapping extents the first is kept. */
void code_index_extents(struct code *code);
void code_index_functions(struct code *code);

/* These return NULL if there is none.  A binary function that they lead to is described. */
const struct extent *code_extent_at(const struct code *code, uint64_t address);
struct binary_function *code_function_at(const struct code *code, uint64_t address);
struct binary_function *code_function_of_symbol(const struct code *code, uint32_t symbol);
/* The call or return whose instruction covers ADDRESS. */
const struct branch_insn *code_insn_at(const struct code *code, uint64_t address);
/* The call that returns to ADDRESS, or to the byte after it, as DWARF unwinders have it. */
const struct branch_insn *code_call_before(const struct code *code, uint64_t address);

/* The call that FUNCTION's shape has at LOCATION, if it has a shape and such a call. */
const struct shape_call *function_call_at(const struct function *function,
                                          struct location location);

/* The function that CALLER calls directly at LOCATION, if it is in the build. */
struct function *code_callee(const struct code *code, const struct function *caller,
                             struct location location);

/* For extents, blocks, points or branch instructions: a stable sort, and how many lie before
 * ADDRESS. */
void sort_by_address(GArray *array);
uint32_t count_before(const GArray *sorted, uint64_t address);

/* Whether a branch may lead to ADDRESS. */
bool binary_function_has_target(const struct binary_function *compiled, uint64_t address);

#endif
