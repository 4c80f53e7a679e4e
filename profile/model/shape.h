/* A function's shape: its control flow and calls before any optimisation, with hashes of what
   each block does.  Probe ids count from 1, each block followed by its own calls. */
#ifndef CSSPGO_MODEL_SHAPE_H
#define CSSPGO_MODEL_SHAPE_H

#include "profile/model/base.h"

enum branch_kind {
  BRANCH_ALWAYS,
  BRANCH_TRUE, /* Of the test in its canonical form, so inverting an `if` swaps the two. */
  BRANCH_FALSE,
  BRANCH_CASE,
  BRANCH_DEFAULT,
  BRANCH_COMPUTED,  /* A computed goto or asm goto. */
  BRANCH_EXCEPTION, /* A throw or a longjmp. */
};

struct shape_edge {
  uint32_t target; /* A block index. */
  enum branch_kind kind;
  uint16_t case_hash; /* Of the lowest value that takes a BRANCH_CASE. */
  float guess;        /* GCC's static probability; negative if there is none.  Never stored. */
};

struct shape_call {
  const char *callee;           /* The linkage name, or NULL for an indirect call. */
  uint16_t line, discriminator; /* As in a block_line. */
};

/* No hash covers callees' names, which may be renamed, strings' contents or line numbers. */
struct shape_block {
  uint16_t strict_hash; /* The statements but the last branch, with names and constants. */
  uint16_t loose_hash;  /* Their operations alone. */
  uint16_t test_hash;   /* What the last branch tests; 0 without one. */
  uint16_t sketch;      /* One bit for each statement, so that a split block resembles its parts. */
  bool returns;         /* A block with no edge that does not return ends in abort or the like. */
  uint32_t first_call, call_count;
  uint32_t first_edge, edge_count;
  uint32_t predecessor_count; /* Set by shape_finish. */
};

/* An integer constant so near its own line number that it may come from __LINE__. */
struct line_constant {
  uint32_t ordinal; /* Among the function's integer constants. */
  uint32_t line;
  uint64_t value;
};

/* A source line that a block has code on, for line-based profiles. */
struct block_line {
  uint32_t block;
  uint16_t line;          /* Offset from the function's first line. */
  uint16_t discriminator; /* What -fauto-profile looks the statement up by; 0 before GCC 13. */
};

enum inline_attribute { INLINE_UNSPECIFIED, INLINE_ALWAYS, INLINE_NEVER };

struct shape {
  const char *file; /* Base name of the source file. */
  uint32_t block_count, edge_count, call_count, line_constant_count, line_count;
  struct shape_block *blocks;           /* Block 0 is the entry, and no edge leads to it. */
  struct shape_edge *edges;             /* In the order of their source blocks. */
  struct shape_call *calls;             /* Likewise. */
  struct line_constant *line_constants; /* By ordinal. */
  struct block_line *lines;             /* By block, then line and discriminator. */
  /* False if it was stored by version 1 of a format, which has no lines and no attribute. */
  bool has_lines;
  enum inline_attribute inline_attribute;
  uint32_t other_owners; /* While there are any, it must not change. */
};

/* A shape with zeroed arrays of the given sizes, and no guesses. */
struct shape *shape_new(uint32_t blocks, uint32_t edges, uint32_t calls);
/* SHAPE for one more owner.  Each frees it. */
struct shape *shape_share(struct shape *shape);
void shape_free(struct shape *shape);

/* Set a callee for this owner alone, who may get a copy for that. */
void shape_rename_callee(struct shape **shape, uint32_t call, const char *callee);

/* Derive each block's first_call, first_edge and predecessor_count.  False if the blocks' sizes do
   not add up, or an edge leads outside the function or to its entry. */
bool shape_finish(struct shape *shape);

/* A total order over what is stored of a shape.  Those with lines come first. */
int shape_compare(const struct shape *a, const struct shape *b);

/* Whether both exist, and counts that fit one fit the other. */
static inline bool shapes_have_same_size(const struct shape *a, const struct shape *b) {
  return a && b && a->block_count == b->block_count && a->edge_count == b->edge_count &&
         a->call_count == b->call_count;
}

static inline uint32_t shape_probe_count(const struct shape *shape) {
  return shape->block_count + shape->call_count;
}

static inline uint32_t shape_block_probe(const struct shape *shape, uint32_t block) {
  return 1 + block + shape->blocks[block].first_call;
}

/* CALL indexes shape->calls and lies in BLOCK. */
static inline uint32_t shape_call_probe(uint32_t block, uint32_t call) {
  return 2 + block + call;
}

/* What a probe id stands for: NO_INDEX as call for a block, and as both for no such probe. */
struct probe_place {
  uint32_t block, call;
};
struct probe_place shape_find_probe(const struct shape *shape, uint32_t probe);

/* Whether EDGE, out of BLOCK, needs a count of its own because neither end's count gives it. */
static inline bool shape_edge_is_critical(const struct shape *shape, uint32_t block,
                                          uint32_t edge) {
  return shape->blocks[block].edge_count > 1 &&
         shape->blocks[shape->edges[edge].target].predecessor_count > 1;
}

/* A block that does nothing but lead to the next. */
static inline bool block_is_empty(const struct shape_block *block) {
  return !block->sketch && !block->call_count && !block->test_hash && block->edge_count <= 1;
}

static inline bool block_is_condition(const struct shape *shape, const struct shape_block *block) {
  return block->edge_count == 2 && (shape->edges[block->first_edge].kind == BRANCH_TRUE ||
                                    shape->edges[block->first_edge].kind == BRANCH_FALSE);
}

/* A checksum is a sum: one term for all but the integer constants, and this term for each of those
   that is not a line_constant. */
uint64_t checksum_constant_term(uint32_t ordinal, uint64_t value);

/* Whether two functions are the same code, perhaps on other lines.  Equal checksums do not settle
   it, because a real constant can happen to lie near its line in one version only. */
bool shape_same_code(const struct shape *a, uint64_t a_checksum, const struct shape *b,
                     uint64_t b_checksum);

#endif
