/* A loop whose every branch depends on a different kind of instruction, for the step checker. */
#include <math.h>
#include <stdatomic.h>

#include "scenario.h"

static _Thread_local uint32_t per_thread[64];
static volatile uint64_t sink;

static uint64_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state >> 20;
}

static OPAQUE void branch_on(uint64_t value) {
  for (value %= 3; value; value--)
    sink++;
}

static OPAQUE uint64_t divide(uint64_t x) {
  const volatile int32_t in_memory = (int32_t)(x % 1000) * 2 - 999;
  return (uint64_t)((int32_t)x / in_memory) + (uint8_t)x / (uint8_t)(x >> 8 | 1) +
         (uint16_t)x % (uint16_t)(x >> 9 | 1) + (uint64_t)(((unsigned __int128)x << 30) / (x | 1));
}

static OPAQUE uint64_t calculate(uint64_t x) {
  float values[24], sum = 0;
  for (int i = 0; i < 24; i++)
    values[i] = (float)(int)(x % 77 * i);
  for (int i = 0; i < 24; i++)
    sum += values[i] * values[23 - i];
  return (uint64_t)(sqrtf(sum) + exp((double)(x % 9)) + (double)((long double)x / 7 > 1e12L));
}

static OPAQUE uint64_t move_strings(uint64_t x) {
  static char from[3000], to[3000];
  char *target = from + x % 2500;
  const char *source = target;
  size_t count = x % 61;
  __asm__ volatile("rep stosl" : "+D"(target), "+c"(count) : "a"(x | 0x01010101) : "memory");
  target = to + x % 2700, count = x % 250;
  __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(count) : : "memory");
  to[x % 2999] = '\0';
  return strnlen(to + x % 2000, 200) + (memcmp(from + x % 2900, to + 2040, 40) > 0) + count;
}

static OPAQUE uint64_t share(uint64_t x) {
  static atomic_uint shared;
  unsigned expected = x % 4;
  per_thread[x % 64] += atomic_compare_exchange_strong(&shared, &expected, x % 5);
  return per_thread[x / 64 % 64] + atomic_fetch_xor(&shared, 1) + __builtin_popcountl(x);
}

static OPAQUE uint64_t realign(uint64_t x) {
  _Alignas(64) volatile uint64_t aligned = x;
  volatile char sized[x % 50 + 1];
  sized[0] = (char)x;
  for (int i = 0; i < 20; i++)
    branch_on(aligned + i);
  return sized[0] + aligned;
}

static OPAQUE uint64_t recurse(uint64_t x) {
  if (x < 64)
    return x;
  const uint64_t below = recurse(x / 8);
  branch_on(below);
  return below ^ x;
}

static OPAQUE uint64_t print(uint64_t x) {
  char text[64];
  return snprintf(text, sizeof text, "%lu %.2f", x, (double)(x % 1000) / 7) + text[3];
}

int main(void) {
  static uint64_t (*const kinds[])(uint64_t) = {divide,  calculate, move_strings, share,
                                                realign, recurse,   print};
  for (int i = 0; i < 2000000; i++)
    branch_on(kinds[next_random() % 7](next_random()));
  return 0;
}
