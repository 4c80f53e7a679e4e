/* csspgo_reset and csspgo_dump.  They note what to subtract and leave the counters alone: another
   thread's increment would write the old value back over a zero.  SPDX-License-Identifier: MIT */
#include "runtime/csspgo.h"

#include "runtime/counters/arena.h"
#include "runtime/counters/process.h"
#include "runtime/counters/table.h"

static struct raw_record *mark_of(struct raw_record *record) {
  struct raw_record *mark = table_find(record, RAW_MARK);
  if (mark)
    return mark;
  mark = arena_add(&(struct raw_record){.kind = RAW_MARK,
                                        .word_count = 2 * record_function(record).counter_count,
                                        .parent = record_offset(record)},
                   NULL);
  if (mark)
    table_set(record, RAW_MARK, mark);
  return mark;
}

static void mark_all(bool discard) {
  const struct saved_state saved = process_lock();
  for (struct raw_record *record = NULL; (record = arena_next(record));) {
    struct raw_record *mark =
        record->kind == RAW_NODE || record->kind == RAW_LINK ? mark_of(record) : NULL;
    for (uint32_t i = 0; mark && i < mark->word_count / 2; i++) {
      uint64_t *discarded = &record_words(mark)[2 * i], *last = discarded + 1;
      const uint64_t now = raw_count(record_function(record), record_words(record), i);
      if (now < *last) /* A handler's loop has overwritten the progress of another. */
        continue;
      if (discard)
        *discarded += now - *last;
      *last = now;
    }
  }
  if (!discard)
    arena_flush();
  process_unlock(saved);
}

void csspgo_reset(void) {
  mark_all(true);
}

void csspgo_dump(void) {
  mark_all(false);
}
