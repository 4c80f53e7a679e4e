/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/snapshot.h"

#include <sys/uio.h>

bool fetch_memory(long thread, uint64_t address, void *to, size_t size) {
  struct iovec local = {to, size}, remote = {(void *)address, size};
  return KERNEL(process_vm_readv, thread, &local, 1, &remote, 1, 0) == (long)size;
}

void snapshot_clear(struct snapshot *snapshot) {
  snapshot->used = 0;
  if (++snapshot->epoch == 0) {
    __builtin_memset(snapshot->buckets, 0, sizeof snapshot->buckets);
    snapshot->epoch = 1;
  }
}

uint8_t *snapshot_chunk(struct snapshot *snapshot, uint64_t address) {
  address -= address % CHUNK_BYTES;
  size_t i = bucket_of(address, CHUNK_BUCKETS);
  for (; snapshot->buckets[i].epoch == snapshot->epoch; i = (i + 1) % CHUNK_BUCKETS)
    if (snapshot->buckets[i].address == address)
      return snapshot->chunks[snapshot->buckets[i].chunk];
  if (snapshot_is_full(snapshot) ||
      !fetch_memory(snapshot->thread, address, snapshot->chunks[snapshot->used], CHUNK_BYTES))
    return NULL;
  snapshot->buckets[i] = (struct chunk_bucket){address, snapshot->epoch, snapshot->used};
  return snapshot->chunks[snapshot->used++];
}

/* Move SIZE bytes out of the snapshot if TO is given, else into it. */
static bool transfer(struct snapshot *snapshot, uint64_t address, uint8_t *to, const uint8_t *from,
                     size_t size) {
  for (size_t done = 0; done < size;) {
    size_t room = CHUNK_BYTES - (address + done) % CHUNK_BYTES;
    size_t piece = size - done < room ? size - done : room;
    uint8_t *copy = snapshot_find(snapshot, address + done, piece);
    if (!copy)
      return false;
    if (to)
      copy_bytes(to + done, copy, piece);
    else
      copy_bytes(copy, from + done, piece);
    done += piece;
  }
  return true;
}

bool snapshot_read(struct snapshot *snapshot, uint64_t address, void *to, size_t size) {
  return transfer(snapshot, address, to, NULL, size);
}

bool snapshot_write(struct snapshot *snapshot, uint64_t address, const void *from, size_t size) {
  return transfer(snapshot, address, NULL, from, size);
}
