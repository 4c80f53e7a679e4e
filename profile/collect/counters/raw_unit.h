/* What an instrumented object says about itself: its functions' shapes, and what each counter of
   the compiled code means.  The runtime copies it into the raw file, so counters are only ever read
   against the build that made them. */
#ifndef CSSPGO_COLLECT_COUNTERS_RAW_UNIT_H
#define CSSPGO_COLLECT_COUNTERS_RAW_UNIT_H

#include "profile/format/bytes/cursor.h"
#include "profile/model/profile.h"
#include "runtime/counters/raw_format.h"

/* Counters sit on the arcs of a flow graph that are not on its spanning tree.  Vertex 0 is all that
   lies outside the function.  The counter map's *values* are its counters, then its tree arcs. */
struct counter_arc {
  uint32_t from, to;
};

/* Tree arc I joins vertex I + 1 to a lower one. */
struct tree_arc {
  uint32_t parent;
  bool leaves_parent;
};

/* A call probe of a frame. */
struct call_probe {
  uint32_t frame, probe;
};

/* A probe or critical edge of a frame, which runs as often as one of the values says. */
struct mapped_probe {
  uint32_t frame, value;
  uint32_t id;
  bool is_edge;
  const char *callee; /* Of a call that is direct in the compiled code; else NULL. */
};

/* The counters of one compiled function. */
struct counter_map {
  GArray *counters;        /* struct counter_arc */
  GArray *tree;            /* struct tree_arc */
  GArray *frames;          /* struct inline_frame; never empty. */
  GArray *slots;           /* struct call_probe */
  GArray *probes;          /* struct mapped_probe */
  uint32_t promoted_count; /* The first counters, which have progress words. */
};

struct counter_map *counter_map_new(void);
void counter_map_free(struct counter_map *map);

static inline uint32_t counter_map_value_count(const struct counter_map *map) {
  return map->counters->len + map->tree->len;
}

static inline const struct inline_frame *counter_map_frame(const struct counter_map *map,
                                                           uint32_t frame) {
  return &g_array_index(map->frames, struct inline_frame, frame);
}

static inline struct call_probe counter_map_slot(const struct counter_map *map, uint32_t site) {
  return g_array_index(map->slots, struct call_probe, site);
}

/* Of the nodes that follow MAP. */
struct raw_function counter_map_sizes(const struct counter_map *map);

/* The name in FUNCTION's shape of the callee at PROBE; NULL for a block or an indirect call. */
const char *direct_callee(const struct function *function, uint32_t probe);

/* A struct raw_unit and what follows it.  DESCRIPTION is one unit, with its instrumented functions,
   which are the frames of the MAPS. */
GBytes *raw_unit_encode(const struct profile *description, const struct counter_map *const *maps,
                        uint32_t map_count);

/* What the hash of such bytes must be.  SIZE covers at least the struct. */
uint64_t raw_unit_hash(const void *data, size_t size);

/* Such bytes, checked and split.  Most of a program does not run, so the parts are read apart. */
struct raw_unit_parts {
  struct raw_unit head;
  const struct raw_function *functions;
  const void *description;
  size_t description_size;
  struct cursor maps;
};

/* DATA is aligned for a struct raw_unit.  ORIGIN names the bytes in messages. */
bool raw_unit_split(const void *data, size_t size, const char *origin, struct raw_unit_parts *parts,
                    GError **error);

/* Fill in each of the unit's MAPS that is WANTED and still NULL.  FUNCTIONS stand for those of its
   description, in canonical order. */
bool raw_unit_read_maps(const struct raw_unit_parts *parts, const GPtrArray *functions,
                        const bool *wanted, struct counter_map **maps, const char *origin,
                        GStringChunk *names, GError **error);

#endif
