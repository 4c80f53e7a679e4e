#include "profile/match/shapeless.h"

/* With fewer of its calls found than one in this many, a function is another one by now. */
enum { GIVE_UP_RATIO = 3 };

/* An index of CODE at the profile's offsets.  Sets *ANY_MOVED if a block's count now comes from
   elsewhere. */
static GArray *move_anchors(struct ir_function *ir, const GArray *code, enum numbering numbering,
                            enum matcher matcher, bool *any_moved) {
  const GArray *profiled = ir_record(ir)->anchors;
  g_autoptr(GArray) movable = anchors_new();
  g_autoptr(GArray) negative = anchors_new();
  FOR_EACH_ELEMENT (const struct anchor, anchor, code)
    g_array_append_vals(offset_is_negative(anchor->offset, numbering) ? negative : movable, anchor,
                        1);
  g_autoptr(GArray) moved = NULL;
  if (matcher == MATCHER_SHAPE && numbering == BY_CLANG_PROBES) {
    moved = g_array_copy(movable);
    FOR_EACH_ELEMENT (struct anchor, anchor, moved)
      anchor->offset = NO_INDEX;
  } else if (matcher != MATCHER_SHAPE || !(moved = shift_anchors(movable, profiled))) {
    ir->hit_size_limit |= matcher == MATCHER_SHAPE;
    moved = match_anchors(movable, profiled, matcher, &ir->hit_size_limit);
  }
  if (numbering != BY_LINE)
    anchor_at(moved, 0)->offset = 1; /* The entry. */
  for (uint32_t i = 0; i < moved->len; i++) {
    const struct anchor *anchor = anchor_at(moved, i);
    *any_moved |= anchor->block != NO_INDEX && anchor->offset != NO_INDEX &&
                  anchor->offset != anchor_at(movable, i)->offset;
  }
  g_autoptr(GArray) index = index_anchors(moved);
  g_autoptr(GArray) paired =
      matcher == MATCHER_SHAPE ? pair_stray_calls(index, profiled, numbering) : g_array_ref(index);
  return index_anchors(g_array_append_vals(paired, negative->data, negative->len));
}

static int compare_offsets(const void *a, const void *b) {
  return COMPARE(((const struct anchor *)a)->offset, ((const struct anchor *)b)->offset);
}

/* A function's first and last lines hold its prologue and epilogue, which have no block. */
static uint64_t count_unplaced(const struct record *record, GArray *index,
                               enum numbering numbering) {
  const uint32_t last =
      record->anchors->len ? anchor_at(record->anchors, record->anchors->len - 1)->offset : 0;
  uint64_t lost = 0;
  FOR_EACH_ELEMENT (const struct location_count, line, record->flat->counts) {
    const struct anchor place = {.offset = line->location.offset};
    const bool needs_block = numbering != BY_LINE || (place.offset && place.offset < last);
    if (needs_block && !g_array_binary_search(index, &place, compare_offsets, NULL))
      lost = count_add(lost, line->count);
  }
  return lost;
}

void match_by_offsets(const struct matching *matching, struct ir_function *ir,
                      enum matcher matcher) {
  struct record *record = ir_record(ir);
  const enum numbering numbering = matching->lines->numbering;
  g_autoptr(GArray) code = matching_code_anchors(matching, ir, true);
  ir->anchors = matching_code_anchors(matching, ir, false);
  record->anchors = profile_anchors(matching->lines, record->flat, code);

  const bool is_certain =
      numbering == BY_OUR_PROBES && record->function->checksum == ir->function->checksum;
  const bool calls_fit =
      numbering == BY_LINE && !count_mismatches(ir->anchors, record->anchors).count;
  const bool stays =
      is_certain || matcher == MATCHER_NONE || (calls_fit && matcher != MATCHER_SHAPE);
  bool any_moved = false;
  ir->moved = stays ? index_anchors(code) : move_anchors(ir, code, numbering, matcher, &any_moved);
  ir->unchanged = is_certain || (calls_fit && !any_moved);

  /* Clang's blocks are not expected to have one of GCC's. */
  const struct mismatches left = count_mismatches(ir->moved, record->anchors);
  const bool is_clangs = numbering == BY_CLANG_PROBES;
  const bool is_unrecognisable =
      !is_clangs && left.of >= GIVE_UP_RATIO && (left.of - left.count) * GIVE_UP_RATIO < left.of;
  ir->given_up = !ir->unchanged && (matcher == MATCHER_NONE || is_unrecognisable);
  const uint64_t lost = ir->unchanged ? 0
                        : is_clangs   ? left.samples
                                      : count_unplaced(record, ir->moved, numbering);
  record->kept = ir->given_up ? 0 : count_subtract(record->flat->total, lost);
  if (ir->given_up && matcher == MATCHER_NONE)
    return;
  ir->map = location_map_between(ir->function, record->function);
  ir->map->anchors = ir->given_up ? anchors_new() : g_array_ref(ir->moved);
  ir->map->numbering = numbering;
  ir->map->is_exact = ir->unchanged;
}
