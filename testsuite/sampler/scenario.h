/* The programs here each do one awkward thing, named by their argument, and exit with 0 if it went
   as it does without the sampler. */
#ifndef CSSPGO_TESTSUITE_SAMPLER_SCENARIO_H
#define CSSPGO_TESTSUITE_SAMPLER_SCENARIO_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) check_that(condition, #condition, __LINE__)
#define OPAQUE __attribute__((noipa))

/* Evaluate STATEMENT again and again for MILLISECONDS of this thread's processor time. */
#define REPEAT_FOR(milliseconds, statement)                                                        \
  for (const long deadline = thread_milliseconds() + (milliseconds);                               \
       thread_milliseconds() < deadline;)                                                          \
    for (int repeat = 0; repeat < 20; repeat++)                                                    \
  statement

enum { ENOUGH_MILLISECONDS = 150 };

static inline void check_that(bool holds, const char *condition, int line) {
  if (holds)
    return;
  fprintf(stderr, "line %d: %s\n", line, condition);
  _exit(1);
}

static inline long thread_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Some thousands of instructions, which the tests look for under the caller's name. */
static inline __attribute__((always_inline)) void work(void) {
  for (volatile int i = 0; i < 3000; i++)
    continue;
}

/* It reads the clock rarely.  On a busy machine that can end its turn before each tick, which is
   when the kernel looks at timers. */
static inline __attribute__((always_inline)) void keep_busy(void) {
  enum { BATCH = 50 };
  REPEAT_FOR(ENOUGH_MILLISECONDS, for (int i = 0; i < BATCH; i++) work());
}

struct scenario {
  const char *name;
  void (*run)(void);
};

#define SCENARIO(name)                                                                             \
  { #name, name }

static inline int run_scenario(const struct scenario *scenarios, const char *name) {
  while (scenarios->name && strcmp(scenarios->name, name) != 0)
    scenarios++;
  CHECK(scenarios->name);
  scenarios->run();
  return 0;
}

#define MAIN(...)                                                                                  \
  int main(int argc, char **argv) {                                                                \
    CHECK(argc == 2);                                                                              \
    return run_scenario((const struct scenario[]){__VA_ARGS__, {0}}, argv[1]);                     \
  }

#endif
