/* Functions whose symbols are unusual, run often enough to be hot. */
#include <stdio.h>
#include <string.h>

static unsigned started;

static unsigned generic(unsigned x) {
  return x % 3 ? x + 1 : x * 5;
}
static unsigned (*resolve(void))(unsigned) {
  return generic;
}
unsigned resolved(unsigned x) __attribute__((ifunc("resolve")));

__attribute__((target_clones("avx2", "default"))) unsigned cloned(unsigned x) {
  for (int i = 0; i < 8; i++)
    x += generic(x) >> 3;
  return x;
}

__attribute__((target("sse4.2"))) static unsigned targeted(unsigned x) {
  return x & 4 ? x : ~x;
}
__attribute__((optimize("O0"))) static unsigned unoptimized(unsigned x) {
  return generic(x) + 1;
}
__attribute__((naked)) static unsigned bare(unsigned x) {
  __asm__("lea 2(%rdi), %eax\n\tret");
}
__attribute__((no_profile_instrument_function)) unsigned uncounted(unsigned x) {
  return generic(x) ^ 9;
}

unsigned original(unsigned x) {
  return x & 1 ? generic(x) : x / 2;
}
unsigned other_name(unsigned x) __attribute__((alias("original")));
__attribute__((weak)) unsigned replaceable(unsigned x) {
  return x > 100 ? x - 100 : x;
}

unsigned größe(unsigned x) {
  return x & 2 ? x * 3 : generic(x);
}
unsigned labelled(unsigned x) __asm__("label.with$signs");
unsigned labelled(unsigned x) {
  return x & 8 ? größe(x) : x + 7;
}

__attribute__((constructor(101))) static void start(void) {
  started = labelled(8);
}

/* Both would notice if a call through a pointer became a direct one. */
__attribute__((noinline)) static void *caller(void) {
  return __builtin_return_address(0);
}
__attribute__((noinline)) static void *same_caller(void) {
  return __builtin_return_address(0);
}
static void *(*volatile const askers[])(void) = {caller, same_caller};
__attribute__((noipa)) static void *ask(unsigned which) {
  void *volatile place = askers[which]();
  return place;
}
static inline int is_constant(int x) {
  return __builtin_constant_p(x);
}
static int (*volatile const constant_test)(int) = is_constant;

static _Alignas(16) char heap[1 << 22];
static size_t used;

void *malloc(size_t size) {
  void *block = heap + used;
  used += (size + 15) & ~(size_t)15;
  return used <= sizeof heap ? block : NULL;
}

void free(void *block) {
  (void)block;
}

static unsigned (*volatile const table[])(unsigned) = {resolved, cloned, other_name, labelled,
                                                       bare};

int main(void) {
  unsigned sum = started;
  for (unsigned i = 0; i < 20000; i++)
    sum = sum * 31 + resolved(i) + cloned(i) + targeted(i) + unoptimized(i) + bare(i) +
          uncounted(i) + other_name(i) + replaceable(i) + labelled(i) + table[i % 5](i) +
          strdup("text")[i % 4] + (ask(0) == ask(1)) + constant_test(1);
  printf("%u\n", sum);
  return 0;
}
