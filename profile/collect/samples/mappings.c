#include "profile/collect/samples/mappings.h"

struct region {
  uint64_t start, size;
  uint64_t address, offset; /* Of START: in struct code, and in the file. */
  uint32_t process;
};

struct mappings {
  GHashTable *by_process; /* To a sorted GArray of regions.  NO_PROCESS has those of all. */
  GHashTable *by_path;    /* To the latest region. */
  bool has_any;
  const struct binary *first;
};

static GArray *regions_of(struct mappings *mappings, uint32_t process) {
  GArray *regions = g_hash_table_lookup(mappings->by_process, GUINT_TO_POINTER(process));
  if (!regions)
    g_hash_table_insert(mappings->by_process, GUINT_TO_POINTER(process),
                        regions = g_array_new(false, false, sizeof(struct region)));
  return regions;
}

struct mappings *mappings_new(const struct binary *first) {
  struct mappings *mappings = g_new0(struct mappings, 1);
  mappings->by_process = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  mappings->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  mappings->first = first;
  GArray *all = regions_of(mappings, NO_PROCESS);
  if (first) {
    const struct region linked = {0, UINT64_C(1) << ADDRESS_BITS, first->base, 0, NO_PROCESS};
    g_array_append_val(all, linked);
  }
  return mappings;
}

void mappings_free(struct mappings *mappings) {
  g_hash_table_unref(mappings->by_process);
  g_hash_table_unref(mappings->by_path);
  g_free(mappings);
}

/* Another process's foreign file does not unmap what this one runs at the same address. */
static void replace_regions(GArray *regions, const struct region *region, bool is_profiled) {
  uint32_t at = count_before(regions, count_add(region->start, region->size));
  for (; at > 0; at--) {
    const struct region *old = &g_array_index(regions, struct region, at - 1);
    if (count_add(old->start, old->size) <= region->start)
      break;
    if (is_profiled || old->process == region->process)
      g_array_remove_index(regions, at - 1);
  }
  if (is_profiled)
    g_array_insert_vals(regions, at, region, 1);
}

void mappings_add(struct mappings *mappings, const struct trace_mapping *mapping,
                  const struct binary *binary) {
  if (!mappings->has_any)
    g_array_set_size(regions_of(mappings, NO_PROCESS), 0);
  mappings->has_any = true;
  struct region region = {mapping->start, mapping->size, 0, mapping->offset, mapping->process};
  const bool is_profiled = binary && mapping->size >> ADDRESS_BITS == 0 &&
                           binary_mapping_address(binary, mapping->offset, &region.address);
  if (is_profiled) {
    region.address += binary->base;
    g_hash_table_insert(mappings->by_path, g_strdup(mapping->path),
                        g_memdup2(&region, sizeof region));
  }
  replace_regions(regions_of(mappings, mapping->process), &region, is_profiled);
  replace_regions(regions_of(mappings, NO_PROCESS), &region, is_profiled);
}

void mappings_fork(struct mappings *mappings, uint32_t parent, uint32_t child) {
  GArray *regions = g_hash_table_lookup(mappings->by_process, GUINT_TO_POINTER(parent));
  if (regions && child != parent && child != NO_PROCESS)
    g_hash_table_insert(mappings->by_process, GUINT_TO_POINTER(child), g_array_copy(regions));
}

/* *LATEST is tried first, and becomes the region that holds ADDRESS if one does. */
static inline uint64_t translate(const GArray *regions, const struct region **latest,
                                 uint64_t address) {
  if (address - (*latest)->start >= (*latest)->size) {
    const uint32_t count = count_before(regions, count_add(address, 1));
    const struct region *region = count ? &g_array_index(regions, struct region, count - 1) : NULL;
    if (!region || address - region->start >= region->size)
      return FOREIGN_ADDRESS;
    *latest = region;
  }
  return (*latest)->address + (address - (*latest)->start);
}

static uint64_t translate_offset(const struct region *region, uint64_t offset) {
  return offset - region->offset < region->size ? region->address + (offset - region->offset)
                                                : FOREIGN_ADDRESS;
}

/* Without mappings, a frame that names its file can still be placed by its offset. */
static uint64_t translate_unmapped(const struct binary *binary, const struct trace_frame *frame) {
  if (!binary || !binary_is_named(binary, frame->file))
    return FOREIGN_ADDRESS;
  FOR_EACH_ELEMENT (const struct segment, segment, binary->segments)
    if (segment->bytes && frame->address - segment->offset < segment->size)
      return binary->base + segment->address + (frame->address - segment->offset);
  return binary_segment_at(binary, frame->address) ? binary->base + frame->address
                                                   : FOREIGN_ADDRESS;
}

void mappings_translate(const struct mappings *mappings, struct trace_sample *sample) {
  const GArray *regions =
      g_hash_table_lookup(mappings->by_process, GUINT_TO_POINTER(sample->process));
  if (!regions)
    regions = g_hash_table_lookup(mappings->by_process, GUINT_TO_POINTER(NO_PROCESS));
  static const struct region nowhere;
  const struct region *latest = &nowhere;
  for (uint32_t i = sample->branches->len; i-- > 0;) {
    struct branch *branch = &g_array_index(sample->branches, struct branch, i);
    branch->from = translate(regions, &latest, branch->from);
    branch->to = translate(regions, &latest, branch->to);
  }

  /* An offset in no named file can be tried in that of the branches, which will expose a wrong
     guess. */
  const struct region *guess = latest;
  FOR_EACH_ELEMENT (struct trace_frame, frame, sample->frames) {
    const bool is_named = frame->file && *frame->file;
    if (is_named && !mappings->has_any) {
      frame->address = translate_unmapped(mappings->first, frame);
      continue;
    }
    const struct region *file = is_named      ? g_hash_table_lookup(mappings->by_path, frame->file)
                                : frame->file ? &nowhere
                                              : guess;
    const uint64_t address = file ? translate(regions, &latest, frame->address) : FOREIGN_ADDRESS;
    frame->address = address || !file ? address : translate_offset(file, frame->address);
  }
}
