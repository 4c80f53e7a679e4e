/* SPDX-License-Identifier: MIT */
/* A private copy of the process's memory, fetched a chunk at a time when first used.

   The kernel does the fetching, so a guard page, a mapping that another thread is removing and a
   device's registers all give a failure, never a fault.  Stores change only the copy. */
#ifndef CSSPGO_SAMPLER_SNAPSHOT_H
#define CSSPGO_SAMPLER_SNAPSHOT_H

#include <stdbool.h>

#include "runtime/sampler/kernel.h"

enum { CHUNK_BYTES = 2048, MAX_CHUNKS = 2048, CHUNK_BUCKETS = 2 * MAX_CHUNKS };

struct snapshot {
  long thread;    /* Any live thread of the process; set it before each use. */
  uint32_t epoch; /* Buckets of other epochs are empty. */
  uint32_t used;
  struct chunk_bucket {
    uint64_t address;
    uint32_t epoch, chunk;
  } buckets[CHUNK_BUCKETS];
  _Alignas(64) uint8_t chunks[MAX_CHUNKS][CHUNK_BYTES];
};

/* Forget everything.  A zeroed snapshot needs this before its first use. */
void snapshot_clear(struct snapshot *snapshot);

static inline bool snapshot_is_full(const struct snapshot *snapshot) {
  return snapshot->used == MAX_CHUNKS;
}

/* The copy of the chunk that holds ADDRESS, or NULL. */
uint8_t *snapshot_chunk(struct snapshot *snapshot, uint64_t address);

/* These fail if a byte is out of reach or the snapshot is full, having moved those before it. */
bool snapshot_read(struct snapshot *snapshot, uint64_t address, void *to, size_t size);
bool snapshot_write(struct snapshot *snapshot, uint64_t address, const void *from, size_t size);

/* The copy of SIZE bytes at ADDRESS if it can be had in one piece, else NULL. */
static inline uint8_t *snapshot_find(struct snapshot *snapshot, uint64_t address, size_t size) {
  size_t offset = address % CHUNK_BYTES;
  if (offset + size > CHUNK_BYTES)
    return NULL;
  const struct chunk_bucket *bucket =
      &snapshot->buckets[bucket_of(address - offset, CHUNK_BUCKETS)];
  if (bucket->address == address - offset && bucket->epoch == snapshot->epoch)
    return snapshot->chunks[bucket->chunk] + offset;
  uint8_t *chunk = snapshot_chunk(snapshot, address);
  return chunk ? chunk + offset : NULL;
}

static inline bool snapshot_read_word(struct snapshot *snapshot, uint64_t address, uint64_t *word) {
  const uint8_t *copy = snapshot_find(snapshot, address, sizeof *word);
  if (!copy)
    return snapshot_read(snapshot, address, word, sizeof *word);
  __builtin_memcpy(word, copy, sizeof *word);
  return true;
}

static inline bool snapshot_write_word(struct snapshot *snapshot, uint64_t address, uint64_t word) {
  uint8_t *copy = snapshot_find(snapshot, address, sizeof word);
  if (!copy)
    return snapshot_write(snapshot, address, &word, sizeof word);
  __builtin_memcpy(copy, &word, sizeof word);
  return true;
}

/* Copy from the real memory of THREAD's process. */
bool fetch_memory(long thread, uint64_t address, void *to, size_t size);

#endif
