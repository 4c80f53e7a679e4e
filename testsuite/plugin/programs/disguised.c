/* Edits that change what every test of the edited code looks like, or how often it runs. */
#include <stdio.h>

enum { SIZE = 5000 };
static int values[SIZE];
struct tally {
  long sum, odd, big;
};

#ifdef EXTRACTED
static void account(struct tally *tally, int value) {
  if (value & 1)
    tally->odd++;
  if (value > 950)
    for (int j = 0; j < 20; j++)
      tally->big += j ^ value;
  tally->sum += value;
}
#endif

static long scan(void) {
  struct tally t = {0, 0, 0};
  for (int i = 0; i < SIZE; i++) {
#ifdef EXTRACTED
    account(&t, values[i]);
#else
    if (values[i] & 1)
      t.odd++;
    if (values[i] > 950)
      for (int k = 0; k < 20; k++)
        t.big += k ^ values[i];
    t.sum += values[i];
#endif
  }
  return t.sum + t.odd + t.big;
}

static long choose(void) {
  long total = 0;
  for (int i = 0; i < SIZE; i++) {
    const int kind = values[i] < 150 ? values[i] % 3 : 3;
#ifdef REORDERED_CHAIN
    if (kind == 0)
      total ^= i;
    else if (kind == 1)
      total -= i;
    else if (kind == 2)
      total /= 2;
    else if (kind == 3)
      total += 7;
#else
    if (kind == 3)
      total += 7;
    else if (kind == 2)
      total /= 2;
    else if (kind == 1)
      total -= i;
    else if (kind == 0)
      total ^= i;
#endif
  }
  return total;
}

int main(void) {
  for (int i = 0; i < SIZE; i++)
    values[i] = i * 7919 % 1000;
  printf("%ld %ld\n", scan(), choose());
}
