/* What the whole core shares: errors, saturating counts and loops over GLib's containers. */
#ifndef CSSPGO_MODEL_BASE_H
#define CSSPGO_MODEL_BASE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_INDEX UINT32_MAX

/* Visit each TYPE of a GArray, or each pointer to TYPE of a GPtrArray, through the pointer NAME.
   The array must not grow during FOR_EACH_ELEMENT. */
#define FOR_EACH_ELEMENT(type, name, array)                                                        \
  for (type *name = (type *)(void *)(array)->data;                                                 \
       name && name < (type *)(void *)(array)->data + (array)->len; name++)
#define FOR_EACH_POINTER(type, name, array)                                                        \
  for (type * name, **name##_at = (type **)(array)->pdata;                                         \
       name##_at && name##_at < (type **)(array)->pdata + (array)->len && (name = *name##_at, 1);  \
       name##_at++)

static inline void *keys_begin(GHashTableIter *iterator, GHashTable *table) {
  g_hash_table_iter_init(iterator, table);
  return iterator;
}

static inline void *keys_next(const void *iterator) {
  void *key;
  return g_hash_table_iter_next((GHashTableIter *)iterator, &key, NULL) ? key : NULL;
}

/* Likewise each key of a GHashTable that has no NULL key, in no useful order. */
#define FOR_EACH_KEY(type, name, table)                                                            \
  for (type * name, *name##_at = keys_begin(&(GHashTableIter){0}, table);                          \
       (name = keys_next(name##_at));)

/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Two uint32_t, as a GCompareFunc. */
static inline int uint32_compare(const void *a, const void *b) {
  return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* The index of the first element that is not less than KEY; bsearch cannot say where to insert. */
static inline uint32_t lower_bound(const void *elements, uint32_t count, size_t size,
                                   const void *key, GCompareFunc compare) {
  const char *bytes = (const char *)elements;
  if (!count || compare(bytes + (count - 1) * size, key) < 0)
    return count;
  uint32_t low = 0, high = count - 1;
  while (low < high) {
    const uint32_t middle = low + (high - low) / 2;
    if (compare(bytes + middle * size, key) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Set ERROR to one whole message for the user and return false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline uint64_t count_add(uint64_t a, uint64_t b) {
  return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t count_subtract(uint64_t a, uint64_t b) {
  return a > b ? a - b : 0;
}

static inline uint64_t count_multiply(uint64_t a, uint64_t b) {
  uint64_t product;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* COUNT * NUMERATOR / DENOMINATOR to the nearest, or 0 when DENOMINATOR is. */
uint64_t count_scale(uint64_t count, uint64_t numerator, uint64_t denominator);

#endif
