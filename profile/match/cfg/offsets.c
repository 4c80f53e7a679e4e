#include "profile/match/cfg/offsets.h"

#include <math.h>
#include <stdlib.h>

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
  const struct alignment *alignment;
  uint32_t rows, columns, reach;
  uint32_t code_end;
  uint32_t *code_index; /* By today's offset; NO_INDEX without code. */
  bool *has_call;       /* Likewise. */
  uint32_t *first_site; /* By row, and one more. */
};

static uint32_t offset_at(const GArray *offsets, uint32_t index) {
  return g_array_index(offsets, uint32_t, index);
}

/* Today's offset, which wraps to beyond CODE_END if it would be negative. */
static uint32_t shifted(const struct trellis *trellis, uint32_t row, uint32_t column) {
  return offset_at(trellis->alignment->profiled, row) + column - trellis->reach;
}

static int64_t reward(const struct trellis *trellis, uint32_t row, uint32_t column) {
  const uint32_t offset = shifted(trellis, row, column);
  /* Offset 0 is the prologue, which has no statement. */
  if (offset >= trellis->code_end || trellis->code_index[offset] == NO_INDEX)
    return 0;
  const struct alignment *alignment = trellis->alignment;
  const uint32_t first = trellis->first_site[row], end = trellis->first_site[row + 1];
  if (first < end && trellis->has_call[offset] &&
      find_call(alignment->calls, offset,
                g_array_index(alignment->sites, struct site, first).callee))
    return REWARD_CODE + REWARD_CALL;
  return offset_at(alignment->profiled, row) ? REWARD_CODE : 0;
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

static void fill_tables(const struct trellis *trellis) {
  const struct alignment *alignment = trellis->alignment;
  for (uint32_t offset = 0; offset < trellis->code_end; offset++)
    trellis->code_index[offset] = NO_INDEX;
  for (uint32_t i = 0; i < alignment->code->len; i++)
    trellis->code_index[offset_at(alignment->code, i)] = i;
  FOR_EACH_ELEMENT (const struct placed_call, call, alignment->calls)
    if (call->offset < trellis->code_end)
      trellis->has_call[call->offset] = true;
  const struct site *sites = (const void *)alignment->sites->data;
  for (uint32_t row = 0, site = 0; row < trellis->rows; row++) {
    while (site < alignment->sites->len &&
           sites[site].location.offset <= offset_at(alignment->profiled, row))
      site++;
    trellis->first_site[row + 1] = site;
  }
}

/* Where lines were deleted, two of the profile's land on one of today's: the better fit gets it. */
static void invert_path(const struct trellis *trellis, const uint32_t *path, uint32_t *sources) {
  g_autofree int64_t *rewards = g_new0(int64_t, trellis->alignment->code->len);
  for (uint32_t row = 0; row < trellis->rows; row++) {
    const uint32_t offset = shifted(trellis, row, path[row]);
    const uint32_t index = offset < trellis->code_end ? trellis->code_index[offset] : NO_INDEX;
    if (index != NO_INDEX && reward(trellis, row, path[row]) >= rewards[index]) {
      rewards[index] = reward(trellis, row, path[row]);
      sources[index] = offset_at(trellis->alignment->profiled, row);
    }
  }
}

static uint64_t span(const GArray *offsets) {
  return offsets->len ? offset_at(offsets, offsets->len - 1) + UINT64_C(1) : 0;
}

bool align_by_shifts(const struct alignment *alignment, uint32_t *sources) {
  const uint32_t rows = alignment->profiled->len;
  const uint64_t theirs = span(alignment->profiled), ours = span(alignment->code);
  const uint64_t longer = MAX(theirs, ours), reach = MIN(longer, MAX_CELLS / 2 / MAX(rows, 1));
  if (longer > MAX_OFFSET || (reach < longer && reach < longer - MIN(theirs, ours) + MIN_SLACK))
    return false;

  g_autofree uint32_t *code_index = g_new(uint32_t, ours);
  g_autofree bool *has_call = g_new0(bool, ours);
  g_autofree uint32_t *first_site = g_new0(uint32_t, rows + 1);
  g_autofree uint32_t *path = g_new(uint32_t, rows);
  const struct trellis trellis = {alignment, rows,       2 * reach + 1, reach,
                                  ours,      code_index, has_call,      first_site};
  fill_tables(&trellis);
  find_path(&trellis, path);
  centre_shifts(&trellis, path);
  for (uint32_t i = 0; i < alignment->code->len; i++)
    sources[i] = NO_INDEX;
  invert_path(&trellis, path, sources);
  return true;
}

static int compare_ranked(const void *a, const void *b) {
  const struct ranked_call *x = a, *y = b;
  return x->callee != y->callee ? g_strcmp0(x->callee, y->callee)
                                : COMPARE(x->position, y->position);
}

/* The calls to one callee. */
struct group {
  const struct ranked_call *calls;
  uint32_t count;
};

static struct group take_group(const GArray *calls, uint32_t *next, const char *callee) {
  const struct ranked_call *all = (const void *)calls->data;
  while (*next < calls->len && g_strcmp0(all[*next].callee, callee) < 0)
    ++*next;
  const uint32_t first = *next;
  while (*next < calls->len && all[*next].callee == callee)
    ++*next;
  return (struct group){first < *next ? &all[first] : NULL, *next - first};
}

static void pair_groups(struct group ours, struct group theirs, uint32_t *partners) {
  const bool ours_are_fewer = ours.count < theirs.count;
  const struct group few = ours_are_fewer ? ours : theirs, many = ours_are_fewer ? theirs : ours;
  for (uint32_t i = 0, j = 0; i < few.count; i++, j++) {
    const double position = few.calls[i].position;
    while (many.count - j > few.count - i &&
           fabs(many.calls[j + 1].position - position) < fabs(many.calls[j].position - position))
      j++;
    partners[ours.calls[ours_are_fewer ? i : j].index] = theirs.calls[ours_are_fewer ? j : i].index;
  }
}

void pair_by_callee(GArray *ours, GArray *theirs, uint32_t *partners) {
  g_array_sort(ours, compare_ranked);
  g_array_sort(theirs, compare_ranked);
  for (uint32_t i = 0, j = 0; i < ours->len;) {
    const char *callee = g_array_index(ours, struct ranked_call, i).callee;
    const struct group group = take_group(ours, &i, callee);
    pair_groups(group, take_group(theirs, &j, callee), partners);
  }
}
