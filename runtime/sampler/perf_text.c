/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/perf_text.h"

#include <string.h>

#define PRINT(out, literal) ((char *)__builtin_mempcpy(out, literal, sizeof literal - 1))

char *print_decimal(char *out, uint64_t value) {
  if (value >= 10)
    out = print_decimal(out, value / 10);
  *out = (char)('0' + value % 10);
  return out + 1;
}

/* Eight digits at once: printing is a good part of a sample's cost. */
static void print_eight_digits(char *out, uint32_t value) {
  uint64_t digits = value;
  digits = (digits | digits << 16) & 0x0000ffff0000ffff;
  digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
  digits = (digits | digits << 4) & 0x0f0f0f0f0f0f0f0f;
  const uint64_t each = 0x0101010101010101;
  uint64_t letters = (digits + 6 * each) >> 4 & each;
  digits = __builtin_bswap64(digits + '0' * each + ('a' - '0' - 10) * letters);
  __builtin_memcpy(out, &digits, sizeof digits);
}

static char *print_digits(char *out, uint64_t value, unsigned count) {
  value <<= 64 - 4 * count;
  print_eight_digits(out, value >> 32);
  print_eight_digits(out + 8, value);
  return out + count;
}

static char *print_hex(char *out, uint64_t value) {
  return print_digits(out, value, 16 - __builtin_clzl(value | 1) / 4);
}

static char *print_identity(char *out, const struct module *module) {
  if (!module->build_id_size)
    return PRINT(out, "00:00 0 0");
  out = PRINT(out, "<");
  for (size_t i = 0; i < module->build_id_size; i++)
    out = print_digits(out, module->build_id[i], 2);
  return PRINT(out, ">");
}

char *print_mapping(char *out, const struct module *module, long process) {
  out = print_decimal(PRINT(out, "PERF_RECORD_MMAP2 "), process);
  out = print_decimal(PRINT(out, "/"), process);
  out = print_hex(PRINT(out, ": [0x"), module->start);
  out = print_hex(PRINT(out, "(0x"), module->end - module->start);
  out = print_hex(PRINT(out, ") @ 0x"), module->offset);
  out = print_identity(PRINT(out, " "), module);
  out = stpcpy(PRINT(out, "]: r-xp "), module->path);
  return PRINT(out, "\n");
}

char *print_sample(char *out, const struct sample *sample) {
  for (size_t i = 0; i < sample->frame_count; i++) {
    out = print_hex(PRINT(out, "\t"), sample->frames[i]);
    out = PRINT(out, "\n");
  }
  for (size_t i = sample->branch_count; i-- > 0;) {
    out = print_hex(PRINT(out, " 0x"), sample->branches[i].from);
    out = print_hex(PRINT(out, "/0x"), sample->branches[i].to);
    out = PRINT(out, "/P/-/-/0");
  }
  if (sample->branch_count)
    out = PRINT(out, "\n");
  return PRINT(out, "\n");
}
