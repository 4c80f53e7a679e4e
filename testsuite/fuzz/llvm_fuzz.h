/* What the fuzz targets of LLVM's two formats and AutoFDO's ask of any profile that was accepted.
 */
#ifndef CSSPGO_TESTSUITE_LLVM_FUZZ_H
#define CSSPGO_TESTSUITE_LLVM_FUZZ_H

#include "profile/format/afdo/afdo.h"
#include "profile/format/lines/by_line.h"
#include "profile/format/llvm/extbinary.h"
#include "profile/format/llvm/text.h"
#include "profile/model/layout.h"
#include "profile/model/probe_order.h"
#include "profile/rebase.h"
#include "profile/report/overlap.h"

typedef struct profile *decoder(const void *data, size_t size, const char *origin,
                                GStringChunk *names, GError **error);

/* Frees BYTES. */
static void check_readable(decoder *decode, GBytes *bytes, GStringChunk *names) {
  g_autoptr(GError) error = NULL;
  profile_free(
      decode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), "output", names, &error));
  g_assert_no_error(error);
  g_bytes_unref(bytes);
}

/* A loop with a direct and an indirect call, a line a block. */
static void add_loop(struct profile *today, struct unit *unit, const char *name) {
  struct shape *shape = shape_new(4, 4, 2);
  shape->blocks[0].edge_count = shape->blocks[2].edge_count = 1;
  shape->blocks[1].edge_count = shape->blocks[2].call_count = 2;
  shape->blocks[3].returns = true;
  const uint32_t targets[] = {1, 2, 3, 1};
  shape->lines = g_new(struct block_line, shape->line_count = 4);
  for (uint32_t i = 0; i < 4; i++) {
    shape->edges[i].target = targets[i];
    shape->lines[i] = (struct block_line){i, i + 1, 0};
  }
  shape->calls[0] = (struct shape_call){profile_intern(today, "work"), 3, 0};
  shape->calls[1].line = 3;
  shape_finish(shape);
  profile_function(today, profile_intern(today, name), unit, 7)->shape = shape;
}

static void match_onto_loops(const struct profile *profile, enum matcher matcher) {
  g_autoptr(profile_t) today = profile_new_collected(profile->names, SOURCE_COUNTERS);
  struct unit *unit = profile_unit(today, profile_intern(today, "main.c"), NULL, 0);
  add_loop(today, unit, "main");
  add_loop(today, unit, "work");
  struct rebase_result result =
      rebase_unit(profile, unit, &(struct match_options){.matcher = matcher});
  rebase_result_clear(&result);
}

static void write_by_line(const struct profile *profile, enum afdo_version version) {
  g_auto(line_output_t) lines = {0};
  GBytes *bytes = profile_by_line(profile, READER_GCC, &lines, NULL)
                      ? afdo_encode(lines.profile, version, lines.files, NULL)
                      : NULL;
  if (bytes)
    check_readable(afdo_decode, bytes, profile->names);
}

static void try_decoder(decoder *decode, const uint8_t *data, size_t size) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
  g_autoptr(GError) error = NULL;
  g_autoptr(profile_t) profile = decode(data, size, "input", names, &error);
  g_assert_true(!profile != !error);
  if (!profile)
    return;
  check_readable(text_decode, text_encode(profile), names);
  check_readable(extbinary_decode, extbinary_encode(profile, (struct extbinary_options){0}), names);
  write_by_line(profile, AFDO_VERSION_1 + size % AFDO_VERSION_3);
  match_onto_loops(profile, size % (MATCHER_SHAPE + 1));
  probe_order_vote(profile);
  profile_unite_frames(profile);
  g_autoptr(profile_t) reshaped = profile_reshape(profile, size % (LAYOUT_CS + 1), false);
  struct overlap overlap = profile_overlap(profile, reshaped);
  overlap_clear(&overlap);
}

#endif
