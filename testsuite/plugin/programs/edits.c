/* A scanner and a small machine.  Each macro makes one kind of edit, and none changes the output.
 */
#include <stdio.h>
#include <stdlib.h>

enum { TEXT_SIZE = 20000 };
enum op {
  OP_ADD,
#ifdef NEW_CASE
  OP_NEGATE,
#endif
  OP_SHIFT,
  OP_MIX,
  OP_RESET
};

#ifdef RENAMED
#define classify kind_of_character
#define op_add op_plus
#endif
#ifdef RENAMED_LOCALS
#define words word_count
#define sum accumulated
#define c character
#endif

static unsigned char text[TEXT_SIZE];
static unsigned traced;

static void trace(unsigned value) {
  traced += value & 1;
}

static void fill(void) {
  unsigned seed = 1;
  for (int i = 0; i < TEXT_SIZE; i++) {
    seed = seed * 1103515245 + 12345;
    const unsigned roll = (seed >> 16) % 100;
    text[i] = roll < 70 ? 'a' + roll % 26 : roll < 90 ? ' ' : '0' + roll % 10;
  }
}

static enum op classify(int c) {
#ifdef REORDERED_ARMS
  if (c >= '0' && c <= '9')
    return OP_MIX;
  if (c >= 'a' && c <= 'z')
    return OP_ADD;
#else
  if (c >= 'a' && c <= 'z')
    return OP_ADD;
  if (c >= '0' && c <= '9')
    return OP_MIX;
#endif
  return c == ' ' ? OP_SHIFT : OP_RESET;
}

static unsigned count_words(void) {
  unsigned words = 0, length = 0, longest = 0;
  for (int i = 0; i < TEXT_SIZE; i++) {
    const int c = text[i];
#ifdef NEW_GUARD
    if (c > 127)
      continue;
#endif
#ifdef NEW_STATEMENT
    traced ^= c;
#endif
#ifdef INVERTED
    if (c != ' ') {
      length++;
    } else {
      words += length > 0;
      length = 0;
    }
#else
    if (c == ' ') {
      words += length > 0;
      length = 0;
    } else {
      length++;
    }
#endif
    if (length > longest)
      longest = length;
  }
  return words + longest;
}

#ifndef FOLDED
#ifdef NEW_PARAMETER
static unsigned scramble(unsigned value, int rounds) {
#else
static unsigned scramble(unsigned value) {
  const int rounds = 6;
#endif
  for (int round = 0; round < rounds; round++) {
    if (value % 8 == 0)
      trace(value);
    value = value * 31 + 7;
  }
  return value;
}
#endif

#ifdef EXTRACTED
static unsigned add_digits(unsigned total, unsigned digits) {
  while (digits) {
    if (digits % 10 > 7)
      trace(digits);
    total += digits % 10;
    digits /= 10;
  }
  return total;
}
#endif

static unsigned run(void) {
  unsigned sum = 0;
  for (int i = 0; i < TEXT_SIZE; i++) {
    const int c = text[i];
#ifdef NEW_CALL
    trace(c);
#endif
#ifdef NEW_ABORT
    if (c == 0)
      abort();
#endif
    switch (classify(c)) {
    case OP_ADD:
      sum += c;
      break;
#ifdef NEW_CASE
    case OP_NEGATE:
      sum = -sum;
      break;
#endif
    case OP_SHIFT:
#ifdef EXTRACTED
      sum = add_digits(sum, sum % 100000);
#else
      for (unsigned digits = sum % 100000; digits; digits /= 10) {
        if (digits % 10 > 7)
          trace(digits);
        sum += digits % 10;
      }
#endif
      break;
    case OP_MIX:
#if defined FOLDED
      for (int round = 0; round < 6; round++) {
        if (sum % 8 == 0)
          trace(sum);
        sum = sum * 31 + 7;
      }
#elif defined NEW_PARAMETER
      sum = scramble(sum, 6);
#else
      sum = scramble(sum);
#endif
      break;
    default:
      sum = 0;
    }
  }
  return sum;
}

static unsigned op_add(unsigned total, int c) {
  return c % 16 ? total + c : total / 2;
}

static unsigned op_xor(unsigned total, int c) {
  for (int bit = 0; bit < 3; bit++)
    total ^= c << bit;
  return total;
}

static unsigned (*const handlers[])(unsigned, int) = {op_add, op_xor};

#ifdef NEW_WRAPPER
static unsigned dispatch(unsigned total, int c) {
  return handlers[c == ' '](total, c);
}
#endif

int main(void) {
  fill();
  unsigned total = 0;
  for (int i = 0; i < TEXT_SIZE; i++)
#ifdef NEW_WRAPPER
    total = dispatch(total, text[i]);
#else
    total = handlers[text[i] == ' '](total, text[i]);
#endif
  printf("%u %u %u\n", count_words(), run(), total);
}
