/* Programs that are made up as shapes, and profiled by walking them. */
#ifndef CSSPGO_TESTSUITE_MADE_PROGRAM_H
#define CSSPGO_TESTSUITE_MADE_PROGRAM_H

#include "profile/rebase.h"

enum { FUNCTIONS = 6, MAX_BLOCKS = 24, THROUGH_POINTER = -1 };

/* A block goes on to the next and, with a test, may go to another instead.  The last returns. */
struct made_block {
  uint16_t hash;
  int callee; /* The number of a function, 0 for none, or THROUGH_POINTER. */
  int other;  /* 0 without a test. */
  int percent_other;
};

struct made_function {
  int name, block_count;
  struct made_block blocks[2 * MAX_BLOCKS];
};

struct program {
  int function_count;
  struct made_function functions[FUNCTIONS];
};

/* The fixture that holds the pool of names. */
void set_up(void);
void tear_down(void);

const char *name_of(int number);
struct shape *make_shape(const struct made_function *made, uint64_t *checksum);
struct unit *unit_of(struct profile *profile);
struct function *find(const struct profile *profile, int number);

/* Without counts, and with those of so many calls of the first function. */
struct profile *describe(const struct program *program);
struct profile *run(const struct program *program, int times);

/* Branches to the block at AT come to the new one, which goes on to it. */
void insert_block(struct made_function *function, int at, struct made_block block);
void rename_function(struct program *program, int index, int name);

void check_same_counts(const struct profile *a, const struct profile *b);
uint64_t statistic(const struct rebase_result *result, enum statistic which);

#endif
