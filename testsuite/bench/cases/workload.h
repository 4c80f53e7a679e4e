/* What the drivers share: seeded data, and a digest cheap enough not to show in their times. */
#ifndef CSSPGO_BENCH_WORKLOAD_H
#define CSSPGO_BENCH_WORKLOAD_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline uint32_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(*state >> 33);
}

static inline uint64_t digest_word(uint64_t digest, uint64_t word) {
  digest = (digest ^ word) * 0x9e3779b97f4a7c15u;
  return digest ^ digest >> 29;
}

static inline uint64_t digest_bytes(uint64_t digest, const void *data, size_t size) {
  const unsigned char *next = (const unsigned char *)data;
  uint64_t word;
  for (; size >= sizeof word; next += sizeof word, size -= sizeof word) {
    memcpy(&word, next, sizeof word);
    digest = digest_word(digest, word);
  }
  for (word = size; size; size--)
    word = word << 8 | *next++;
  return digest_word(digest, word);
}

/* The file's bytes, then a NUL.  Exits if it cannot be read. */
static inline char *read_file(const char *path) {
  FILE *file = fopen(path, "r");
  char *text = NULL;
  size_t capacity = 0;
  if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
    perror(path);
    exit(EXIT_FAILURE);
  }
  fclose(file);
  return text;
}

static inline void expect_arguments(int argc, int wanted, const char *usage) {
  if (argc != wanted + 1) {
    fprintf(stderr, "arguments: %s\n", usage);
    exit(EXIT_FAILURE);
  }
}

#endif
