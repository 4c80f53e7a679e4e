/* Myers' algorithm: search from both corners until the paths meet, and divide the work there. */
#include "profile/match/cfg/lcs.h"

#include <xxhash.h>

enum { STEPS_PER_ELEMENT = 64 };

/* The elements of one sequence that the other has too. */
struct sequence {
  uint64_t *values;
  uint32_t *indices;
  int32_t count;
};

struct aligner {
  struct sequence a, b;
  int32_t *reach[2]; /* By direction and diagonal, how far into A a path has come. */
  uint32_t *partners;
  int64_t steps_left;
};

struct range {
  int32_t a_begin, a_end, b_begin, b_end;
};

/* GLib's own drops the upper half in some versions. */
static unsigned hash_value(const void *value) {
  return (unsigned)XXH3_64bits(value, sizeof(uint64_t));
}

/* From each of VALUES to its index, or to NO_INDEX if it occurs more than once. */
static GHashTable *index_values(const uint64_t *values, uint32_t count) {
  GHashTable *indices = g_hash_table_new(hash_value, g_int64_equal);
  for (uint32_t i = 0; i < count; i++)
    if (!g_hash_table_insert(indices, (void *)&values[i], GUINT_TO_POINTER(i)))
      g_hash_table_insert(indices, (void *)&values[i], GUINT_TO_POINTER(NO_INDEX));
  return indices;
}

void unique_align(const uint64_t *a, uint32_t a_count, const uint64_t *b, uint32_t b_count,
                  uint32_t *partners) {
  g_autoptr(GHashTable) ours = index_values(a, a_count);
  g_autoptr(GHashTable) theirs = index_values(b, b_count);
  for (uint32_t i = 0; i < a_count; i++) {
    void *partner;
    const bool found = g_hash_table_lookup_extended(theirs, &a[i], NULL, &partner) &&
                       GPOINTER_TO_UINT(g_hash_table_lookup(ours, &a[i])) == i;
    partners[i] = found ? GPOINTER_TO_UINT(partner) : NO_INDEX;
  }
}

static struct sequence keep_common(const uint64_t *values, uint32_t count, const uint64_t *others,
                                   uint32_t other_count) {
  g_autoptr(GHashTable) present = index_values(others, other_count);
  struct sequence kept = {g_new(uint64_t, count), g_new(uint32_t, count), 0};
  for (uint32_t i = 0; i < count; i++)
    if (g_hash_table_contains(present, &values[i])) {
      kept.values[kept.count] = values[i];
      kept.indices[kept.count++] = i;
    }
  return kept;
}

/* X and Y count from the corner that the direction starts at. */
static inline bool equal_at(const struct aligner *aligner, struct range range, bool backward,
                            int32_t x, int32_t y) {
  return aligner->a.values[backward ? range.a_end - 1 - x : range.a_begin + x] ==
         aligner->b.values[backward ? range.b_end - 1 - y : range.b_begin + y];
}

/* Find a point on a shortest edit path through RANGE, whose ends differ, with edits on both sides
   of it.  Diagonal k holds the points with x - y = k. */
static bool find_middle(struct aligner *aligner, struct range range, int32_t *a, int32_t *b) {
  const int32_t n = range.a_end - range.a_begin, m = range.b_end - range.b_begin;
  for (int32_t edits = 0; aligner->steps_left > 0; edits++)
    for (int backward = 0; backward < 2; backward++) {
      int32_t *reach = aligner->reach[backward];
      const int32_t *opposite = aligner->reach[!backward], their_edits = edits - !backward;
      for (int32_t k = -edits; k <= edits; k += 2) {
        const bool from_above = k == -edits || (k != edits && reach[k - 1] < reach[k + 1]);
        const int32_t start = !edits ? 0 : from_above ? reach[k + 1] : reach[k - 1] + 1;
        int32_t x = start;
        while (x < n && x - k < m && equal_at(aligner, range, backward, x, x - k))
          x++;
        reach[k] = x;
        aligner->steps_left -= 1 + x - start;
        const int32_t facing = n - m - k;
        if (x <= n && x - k <= m && ABS(facing) <= their_edits && (facing + their_edits) % 2 == 0 &&
            x + opposite[facing] >= n) {
          *a = backward ? range.a_end - x : range.a_begin + x;
          *b = backward ? range.b_end - (x - k) : range.b_begin + (x - k);
          return true;
        }
      }
    }
  return false;
}

static bool pair_if_equal(struct aligner *aligner, int32_t a, int32_t b) {
  if (aligner->a.values[a] != aligner->b.values[b])
    return false;
  aligner->partners[aligner->a.indices[a]] = aligner->b.indices[b];
  return true;
}

static bool is_empty(struct range range) {
  return range.a_begin == range.a_end || range.b_begin == range.b_end;
}

static bool align(struct aligner *aligner, struct range range) {
  for (; !is_empty(range) && pair_if_equal(aligner, range.a_begin, range.b_begin); range.b_begin++)
    range.a_begin++;
  for (; !is_empty(range) && pair_if_equal(aligner, range.a_end - 1, range.b_end - 1);
       range.b_end--)
    range.a_end--;
  if (is_empty(range))
    return true;
  int32_t a, b;
  return find_middle(aligner, range, &a, &b) &&
         align(aligner, (struct range){range.a_begin, a, range.b_begin, b}) &&
         align(aligner, (struct range){a, range.a_end, b, range.b_end});
}

bool lcs_align(const uint64_t *a, uint32_t a_count, const uint64_t *b, uint32_t b_count,
               uint32_t *partners) {
  for (uint32_t i = 0; i < a_count; i++)
    partners[i] = NO_INDEX;
  const size_t size = (size_t)a_count + b_count, middle = size / 2 + 2;
  g_autofree int32_t *forward = g_new(int32_t, 2 * middle + 1);
  g_autofree int32_t *backward = g_new(int32_t, 2 * middle + 1);
  struct aligner aligner = {
      .a = keep_common(a, a_count, b, b_count),
      .b = keep_common(b, b_count, a, a_count),
      .reach = {forward + middle, backward + middle},
      .partners = partners,
      .steps_left = (int64_t)LCS_MAX_DIFFERENCES * LCS_MAX_DIFFERENCES / 2 +
                    (int64_t)(STEPS_PER_ELEMENT * size),
  };
  const bool complete = align(&aligner, (struct range){0, aligner.a.count, 0, aligner.b.count});
  g_free(aligner.a.values);
  g_free(aligner.a.indices);
  g_free(aligner.b.values);
  g_free(aligner.b.indices);
  return complete;
}
