#include "profile/match/cfg/offsets.h"

#include <math.h>

/* One call is reason enough for a shift, as are three lines; one call is not for a shift and back.
 */
enum {
  REWARD_CODE = 2 << 10,
  REWARD_CALL = 9 << 10,
  COST_SHIFT = 5 << 10,
  COST_PER_LINE = 1,
};
enum { MAX_CELLS = 1 << 21, MIN_SLACK = 32, MAX_OFFSET = 1 << 22 };

/* A row for each profiled offset and a column for each shift, from -REACH to REACH. */
struct trellis {
  const GArray *profiled; /* The first anchor at each offset. */
  const GArray *index;    /* Of today's. */
  uint32_t rows, columns, reach;
  uint32_t code_end;
  const uint8_t *contents; /* By today's offset. */
};

enum { HAS_CODE = 1, HAS_CALL = 2 };

/* Today's offset, which wraps to beyond CODE_END if it would be negative. */
static uint32_t shifted(const struct trellis *trellis, uint32_t row, uint32_t column) {
  return anchor_at(trellis->profiled, row)->offset + column - trellis->reach;
}

static int64_t reward(const struct trellis *trellis, uint32_t row, uint32_t column) {
  const uint32_t offset = shifted(trellis, row, column);
  if (offset >= trellis->code_end || !trellis->contents[offset])
    return 0;
  const struct anchor *old = anchor_at(trellis->profiled, row);
  if (anchor_is_call(old) && (trellis->contents[offset] & HAS_CALL) &&
      find_call(trellis->index, offset, old->callee))
    return REWARD_CODE + REWARD_CALL;
  return old->offset ? REWARD_CODE : 0; /* Offset 0 is the prologue, which has no statement. */
}

/* Let each column come from the best one before it in the direction STEP, if that pays. */
static void sweep(const int64_t *before, int64_t *scores, uint32_t *origins, uint32_t columns,
                  int step) {
  uint32_t column = step > 0 ? 0 : columns - 1, best = column;
  int64_t carried = before[column];
  for (; column < columns; column += step, carried -= COST_PER_LINE) {
    if (before[column] >= carried) {
      best = column;
      carried = before[column];
    } else if (carried - COST_SHIFT > scores[column]) {
      scores[column] = carried - COST_SHIFT;
      origins[column] = best;
    }
  }
}

/* Viterbi's algorithm: set PATH to the best column of each row. */
static void find_path(const struct trellis *trellis, uint32_t *path) {
  const uint32_t columns = trellis->columns;
  g_autofree uint32_t *origins = g_new(uint32_t, (size_t)trellis->rows * columns);
  g_autofree int64_t *before = g_new(int64_t, columns);
  g_autofree int64_t *scores = g_new(int64_t, columns);
  for (uint32_t column = 0; column < columns; column++)
    scores[column] = column == trellis->reach ? 0 : INT32_MIN;
  for (uint32_t row = 0; row < trellis->rows; row++) {
    uint32_t *origin = &origins[(size_t)row * columns];
    for (uint32_t column = 0; column < columns; column++) {
      before[column] = scores[column];
      origin[column] = column;
    }
    sweep(before, scores, origin, columns, 1);
    sweep(before, scores, origin, columns, -1);
    for (uint32_t column = 0; column < columns; column++)
      scores[column] += reward(trellis, row, column);
  }
  uint32_t best = trellis->reach;
  for (uint32_t column = 0; column < columns; column++)
    best = scores[column] > scores[best] ? column : best;
  for (uint32_t row = trellis->rows; row-- > 0; best = origins[(size_t)row * columns + best])
    path[row] = best;
}

/* Where a shift could come earlier or later at no loss, put it half way. */
static void centre_shifts(const struct trellis *trellis, uint32_t *path) {
  for (uint32_t row = 0, from = trellis->reach; row < trellis->rows; from = path[row++]) {
    const uint32_t to = path[row];
    if (to == from)
      continue;
    uint32_t first = row, end = row;
    while (first > 0 && path[first - 1] == from &&
           reward(trellis, first - 1, from) == reward(trellis, first - 1, to))
      first--;
    while (end + 1 < trellis->rows && path[end + 1] == to &&
           reward(trellis, end, from) == reward(trellis, end, to))
      end++;
    row = first + (end - first + 1) / 2;
    for (uint32_t i = first; i < end; i++)
      path[i] = i < row ? from : to;
  }
}

/* Where lines were deleted, two of the profile's land on one of today's: the better fit gets it. */
static GArray *follow_path(const struct trellis *trellis, const uint32_t *path,
                           const GArray *code) {
  g_autofree uint32_t *rows = g_new0(uint32_t, trellis->code_end); /* From 1. */
  for (uint32_t row = 0; row < trellis->rows; row++) {
    const uint32_t offset = shifted(trellis, row, path[row]);
    const uint32_t rival = offset < trellis->code_end ? rows[offset] : NO_INDEX;
    if (!rival || (rival != NO_INDEX &&
                   reward(trellis, row, path[row]) >= reward(trellis, rival - 1, path[rival - 1])))
      rows[offset] = row + 1;
  }
  GArray *moved = g_array_copy((GArray *)code);
  FOR_EACH_ELEMENT (struct anchor, anchor, moved)
    anchor->offset = rows[anchor->offset]
                         ? anchor_at(trellis->profiled, rows[anchor->offset] - 1)->offset
                         : NO_INDEX;
  return moved;
}

static uint64_t span(const GArray *anchors) {
  return anchors->len ? anchor_at(anchors, anchors->len - 1)->offset + UINT64_C(1) : 0;
}

GArray *shift_anchors(const GArray *code, const GArray *profiled) {
  g_autoptr(GArray) rows = anchors_new();
  FOR_EACH_ELEMENT (const struct anchor, anchor, profiled)
    if (anchor->offset >= span(rows))
      g_array_append_vals(rows, anchor, 1);
  const uint64_t theirs = span(rows), ours = span(code);
  const uint64_t longer = MAX(theirs, ours), reach = MIN(longer, MAX_CELLS / 2 / MAX(rows->len, 1));
  if (longer > MAX_OFFSET || (reach < longer && reach < longer - MIN(theirs, ours) + MIN_SLACK))
    return NULL;

  g_autofree uint8_t *contents = g_new0(uint8_t, ours);
  FOR_EACH_ELEMENT (const struct anchor, anchor, code)
    contents[anchor->offset] |= HAS_CODE | (anchor_is_call(anchor) ? HAS_CALL : 0);
  g_autoptr(GArray) index = index_anchors(code);
  const struct trellis trellis = {rows, index, rows->len, 2 * reach + 1, reach, ours, contents};
  g_autofree uint32_t *path = g_new(uint32_t, rows->len);
  find_path(&trellis, path);
  centre_shifts(&trellis, path);
  return follow_path(&trellis, path, code);
}

static int compare_callees(const void *a, const void *b) {
  return g_strcmp0(((const struct anchor *)a)->callee, ((const struct anchor *)b)->callee);
}

static int compare_strays(const void *a, const void *b) {
  const int order = compare_callees(a, b);
  return order
             ? order
             : COMPARE(((const struct anchor *)a)->position, ((const struct anchor *)b)->position);
}

/* The calls to one callee. */
struct group {
  struct anchor *calls;
  uint32_t count;
};

static struct group group_like(const GArray *strays, const struct anchor *call) {
  const uint32_t first =
      lower_bound(strays->data, strays->len, sizeof *call, call, compare_callees);
  uint32_t end = first;
  while (end < strays->len && anchor_at(strays, end)->callee == call->callee)
    end++;
  return (struct group){first < end ? anchor_at(strays, first) : NULL, end - first};
}

static void pair_groups(struct group ours, struct group theirs) {
  const bool ours_are_fewer = ours.count < theirs.count;
  const struct group few = ours_are_fewer ? ours : theirs, many = ours_are_fewer ? theirs : ours;
  for (uint32_t i = 0, j = 0; i < few.count; i++, j++) {
    const double position = few.calls[i].position;
    while (many.count - j > few.count - i &&
           fabs(many.calls[j + 1].position - position) < fabs(many.calls[j].position - position))
      j++;
    ours.calls[ours_are_fewer ? i : j].offset = theirs.calls[ours_are_fewer ? j : i].offset;
  }
}

GArray *pair_stray_calls(const GArray *index, const GArray *profiled, enum numbering numbering) {
  g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
  FOR_EACH_ELEMENT (const struct anchor, anchor, index)
    g_hash_table_add(named, (void *)anchor->callee);
  g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) theirs = anchors_new();
  FOR_EACH_ELEMENT (const struct anchor, site, profiled) {
    const struct anchor *call =
        anchor_is_call(site) ? find_call(index, site->offset, site->callee) : NULL;
    struct anchor stray = *site;
    if (numbering == BY_CLANG_PROBES && !g_hash_table_contains(named, site->callee))
      stray.callee = NULL; /* It seems to be indirect. */
    if (call)
      g_hash_table_add(paired, (void *)call);
    else if (anchor_is_call(site))
      g_array_append_val(theirs, stray);
  }
  g_autoptr(GArray) ours = anchors_new();
  g_autoptr(GArray) all = anchors_new();
  FOR_EACH_ELEMENT (const struct anchor, anchor, index)
    g_array_append_vals(
        anchor_is_call(anchor) && !g_hash_table_contains(paired, anchor) ? ours : all, anchor, 1);

  g_array_sort(ours, compare_strays);
  g_array_sort(theirs, compare_strays);
  for (uint32_t i = 0; i < ours->len;) {
    const struct group group = group_like(ours, anchor_at(ours, i));
    pair_groups(group, group_like(theirs, anchor_at(ours, i)));
    i += group.count;
  }
  return index_anchors(g_array_append_vals(all, ours->data, ours->len));
}
