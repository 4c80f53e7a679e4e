/* Control flow that is not calls and returns, run often enough to be hot. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf escape;

static unsigned interpret(const unsigned char *code, unsigned value) {
  static const void *const operations[] = {&&add, &&double_it, &&stop};
  goto *operations[*code++];
add:
  value += 3;
  goto *operations[*code++];
double_it:
  value *= 2;
  goto *operations[*code++];
stop:
  return value;
}

/* The arm that never runs must not move to another section. */
static unsigned by_distance(unsigned arm) {
  static const int distances[] = {&&usual - &&usual, &&never - &&usual};
  goto *(&&usual + distances[arm]);
never:
  printf("never\n");
usual:
  return 3;
}

static unsigned through_asm(unsigned value) {
  __asm__ goto("" : : "r"(value) : : elsewhere);
  return value + 1;
elsewhere:
  return 0;
}

static unsigned fail_sometimes(unsigned value) {
  if (value % 5 == 0)
    longjmp(escape, 1);
  return value / 2;
}

static unsigned (*volatile attempt)(unsigned) = fail_sometimes;

static unsigned guarded(unsigned value) {
  if (setjmp(escape))
    return 11;
  return attempt(value) + fail_sometimes(value + 1);
}

static unsigned apply(unsigned (*function)(unsigned), unsigned value) {
  return function(value);
}

static unsigned nested(unsigned offset) {
  __label__ give_up;
  unsigned shift(unsigned value) {
    if (value % 7 == 0)
      goto give_up;
    return value + offset;
  }
  return apply(shift, offset) + shift(offset + 1);
give_up:
  return 5;
}

static unsigned add_up(int count, ...) {
  va_list values;
  va_start(values, count);
  unsigned sum = 0, scratch[count];
  for (int i = 0; i < count; i++)
    sum += scratch[i] = va_arg(values, unsigned);
  va_end(values);
  return sum + scratch[0];
}

static unsigned count_down(unsigned left, unsigned sum) {
  return left ? count_down(left - 1, sum + left) : sum;
}

static unsigned spawn(unsigned value) {
  const pid_t child = vfork();
  if (child == 0)
    _exit(through_asm(value));
  int status;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

int main(void) {
  static const unsigned char code[] = {0, 1, 0, 0, 1, 2};
  unsigned sum = spawn(4);
  for (unsigned i = 0; i < 20000; i++)
    sum = sum * 31 + interpret(code + i % 3, i) + by_distance(sum == 1) + through_asm(i) +
          guarded(i) + nested(i) + add_up(2, i, sum) + count_down(i % 9, i);
  printf("%u\n", sum);
  return 0;
}
