#include "profile/collect/samples/mappings.h"

#include "profile/collect/samples/processes.h"

#include <string.h>
#include <unistd.h>

struct mappings {
  GHashTable *processes;
  GArray *all;                 /* The profiled regions of any process. */
  GHashTable *by_path;         /* To the latest profiled region. */
  GHashTable *segment_offsets; /* From a debug file to a GArray of where its segments were found. */
  const struct binary *first;
  uint64_t lowest_address, offsets_end; /* Of profiled code, and of any file's. */
  bool has_any, is_contested, were_mixed;
};

struct mappings *mappings_new(const struct binary *first) {
  struct mappings *mappings = g_new(struct mappings, 1);
  *mappings = (struct mappings){
      .processes = processes_new(),
      .all = g_array_new(false, false, sizeof(struct region)),
      .by_path = g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .segment_offsets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
      .first = first,
      .lowest_address = UINT64_MAX};
  if (!first)
    return mappings;
  const struct region linked = {0, UINT64_C(1) << ADDRESS_BITS, first->base, 0, first, "", 0};
  g_array_append_val(mappings->all, linked);
  FOR_EACH_ELEMENT (const struct segment, segment, first->segments)
    if (segment->bytes && segment->address != segment->offset) {
      mappings->lowest_address = MIN(mappings->lowest_address, segment->address);
      mappings->offsets_end = MAX(mappings->offsets_end, segment->offset + segment->size);
    }
  return mappings;
}

void mappings_free(struct mappings *mappings) {
  g_hash_table_unref(mappings->processes);
  g_array_unref(mappings->all);
  g_hash_table_unref(mappings->by_path);
  g_hash_table_unref(mappings->segment_offsets);
  g_free(mappings);
}

/* A debug file lacks the offsets of its segments.  The loader maps each whole and in order, so the
   first mappings show them. */
static bool debug_file_address(struct mappings *mappings, const struct binary *binary,
                               uint64_t offset, uint64_t *address) {
  GArray *offsets = g_hash_table_lookup(mappings->segment_offsets, binary);
  if (!offsets)
    g_hash_table_insert(mappings->segment_offsets, (void *)binary,
                        offsets = g_array_new(false, false, sizeof(uint64_t)));
  for (uint32_t i = 0; i < binary->segments->len; i++) {
    if (i == offsets->len)
      g_array_append_val(offsets, offset);
    const struct segment *segment = &g_array_index(binary->segments, struct segment, i);
    const uint64_t slack = segment->address % sysconf(_SC_PAGESIZE);
    const uint64_t first = g_array_index(offsets, uint64_t, i);
    if (offset < count_add(first, slack + segment->size)) {
      *address = segment->address - slack + (offset - first);
      return true;
    }
  }
  return false;
}

static struct region region_of(struct mappings *mappings, const struct trace_mapping *mapping,
                               const struct binary *binary) {
  struct region region = {.start = mapping->start,
                          .size = mapping->size,
                          .offset = mapping->offset,
                          .path = mapping->path,
                          .process = mapping->process};
  if (binary && mapping->size >> ADDRESS_BITS == 0 &&
      (binary_has_code(binary)
           ? binary_mapping_address(binary, region.offset, &region.address)
           : debug_file_address(mappings, binary, region.offset, &region.address))) {
    region.binary = binary;
    region.address += binary->base;
  }
  return region;
}

static bool is_anonymous(const char *path) {
  return strcmp(path, "//anon") == 0 || g_str_has_prefix(path, "/anon_hugepage");
}

/* A program is never unloaded, so such memory is a copy of its code, as for huge pages. */
static bool copies_program(const GArray *regions, const struct trace_mapping *mapping) {
  const struct region *old = region_at(regions, mapping->start);
  return old && old->binary && old->binary->is_program && is_anonymous(mapping->path);
}

/* Another process's foreign file does not unmap what this one runs at the same address. */
static void add_to_all(struct mappings *mappings, const struct region *region) {
  const struct region *old = region_from(mappings->all, region->start);
  const bool overlaps = old && old->binary && old->start < count_add(region->start, region->size);
  const bool is_own = overlaps && old->process == region->process;
  if (overlaps && !is_own && region->process != NO_PROCESS)
    mappings->is_contested |=
        !region->binary || old->address - old->start != region->address - region->start;
  if (region->binary || is_own)
    regions_insert(mappings->all, region);
}

void mappings_add(struct mappings *mappings, const struct trace_mapping *mapping,
                  const struct binary *binary) {
  if (!mappings->has_any) {
    g_array_set_size(mappings->all, 0);
    mappings->lowest_address = UINT64_MAX;
    mappings->offsets_end = 0;
  }
  mappings->has_any = true;
  const struct region region = region_of(mappings, mapping, binary);
  if (region.binary) {
    g_hash_table_insert(mappings->by_path, (void *)region.path, g_memdup2(&region, sizeof region));
    mappings->lowest_address = MIN(mappings->lowest_address, region.start);
  }
  /* The kernel's mappings are of no process. */
  if (mapping->process != NO_PROCESS && mapping->thread != NO_PROCESS) {
    GArray *regions =
        processes_get(mappings->processes, mapping->process, mapping->thread)->regions;
    if (copies_program(regions, mapping))
      return;
    regions_insert(regions, &region);
    if (!is_anonymous(region.path))
      mappings->offsets_end = MAX(mappings->offsets_end, count_add(region.offset, region.size));
  }
  add_to_all(mappings, &region);
}

void mappings_change_task(struct mappings *mappings, const struct trace_task *task) {
  processes_change_task(mappings->processes, task);
}

bool mappings_were_mixed(const struct mappings *mappings) {
  return mappings->were_mixed;
}

bool mappings_overlap_offsets(const struct mappings *mappings) {
  return mappings->lowest_address < mappings->offsets_end;
}

/* The look-ups for one sample. */
struct view {
  const struct mappings *mappings;
  const GArray *regions;
  bool may_lack_regions;                 /* Those that it inherited. */
  const struct region *latest, *foreign; /* The last that were found, profiled and not. */
};

static struct view view_of(struct mappings *mappings, const struct trace_sample *sample) {
  static const struct region nowhere;
  const struct process *process =
      mappings->has_any ? processes_find(mappings->processes, sample->process) : NULL;
  mappings->were_mixed |= !process && mappings->is_contested;
  return (struct view){mappings, process ? process->regions : mappings->all,
                       process && !process->is_complete, &nowhere, &nowhere};
}

static const struct region *find_address(const struct view *view, uint64_t address) {
  const struct region *region = region_at(view->regions, address);
  return region || !view->may_lack_regions ? region : region_at(view->mappings->all, address);
}

static bool has_offset(const struct region *region, uint64_t offset) {
  return offset - region->offset < region->size;
}

/* In any file if PATH is NULL. */
static const struct region *find_offset(const struct view *view, const char *path,
                                        uint64_t offset) {
  FOR_EACH_ELEMENT (const struct region, region, view->regions)
    if ((path ? region->path == path : !is_anonymous(region->path)) && has_offset(region, offset))
      return region;
  const struct region *region = g_hash_table_lookup(view->mappings->by_path, path);
  return region && has_offset(region, offset) ? region : NULL;
}

static inline uint64_t translate_address(struct view *view, uint64_t address) {
  if (address - view->latest->start >= view->latest->size) {
    if (address - view->foreign->start < view->foreign->size)
      return FOREIGN_ADDRESS;
    const struct region *region = find_address(view, address);
    if (region && !region->binary)
      view->foreign = region;
    if (!region || !region->binary)
      return FOREIGN_ADDRESS;
    view->latest = region;
  }
  return view->latest->address + (address - view->latest->start);
}

static uint64_t translate_offset(const struct region *region, uint64_t offset) {
  return region && region->binary && has_offset(region, offset)
             ? region->address + (offset - region->offset)
             : FOREIGN_ADDRESS;
}

/* Without mappings, a frame that names its file can still be placed. */
static uint64_t translate_unmapped(const struct binary *binary, const struct trace_frame *frame,
                                   enum frame_form form) {
  if (!binary || !binary_is_named(binary, frame->file))
    return FOREIGN_ADDRESS;
  FOR_EACH_ELEMENT (const struct segment, segment, binary->segments)
    if (form != FORM_ADDRESSES && segment->bytes &&
        frame->address - segment->offset < segment->size)
      return binary->base + segment->address + (frame->address - segment->offset);
  return form != FORM_OFFSETS && binary_segment_at(binary, frame->address)
             ? binary->base + frame->address
             : FOREIGN_ADDRESS;
}

static uint64_t translate_named(struct view *view, const struct trace_frame *frame,
                                enum frame_form form) {
  if (!view->mappings->has_any)
    return translate_unmapped(view->mappings->first, frame, form);
  /* perf's name for anonymous memory, where it prints addresses. */
  if (!g_hash_table_contains(view->mappings->by_path, frame->file))
    return g_str_has_prefix(frame->file, "/tmp/perf-") && g_str_has_suffix(frame->file, ".map")
               ? translate_address(view, frame->address)
               : FOREIGN_ADDRESS;
  const uint64_t address =
      form == FORM_OFFSETS ? FOREIGN_ADDRESS : translate_address(view, frame->address);
  if (address != FOREIGN_ADDRESS && view->latest->path == frame->file)
    return address;
  return form == FORM_ADDRESSES
             ? FOREIGN_ADDRESS
             : translate_offset(find_offset(view, frame->file, frame->address), frame->address);
}

void mappings_translate(struct mappings *mappings, struct trace_sample *sample,
                        enum frame_form form) {
  struct view view = view_of(mappings, sample);
  for (uint32_t i = sample->branches->len; i-- > 0;) {
    struct branch *branch = &g_array_index(sample->branches, struct branch, i);
    branch->from = translate_address(&view, branch->from);
    branch->to = translate_address(&view, branch->to);
  }

  /* An offset in no named file can be tried in that of the branches, which will expose a wrong
     guess. */
  const struct region *guess = view.latest;
  FOR_EACH_ELEMENT (struct trace_frame, frame, sample->frames) {
    if (frame->file && *frame->file) {
      frame->address = translate_named(&view, frame, form);
      continue;
    }
    const uint64_t address =
        form == FORM_OFFSETS ? FOREIGN_ADDRESS : translate_address(&view, frame->address);
    frame->address = address != FOREIGN_ADDRESS || frame->file || form == FORM_ADDRESSES
                         ? address
                         : translate_offset(guess, frame->address);
  }
}

static enum frame_form only_form(bool is_address, bool is_offset) {
  return is_address == is_offset ? FORM_UNKNOWN : is_address ? FORM_ADDRESSES : FORM_OFFSETS;
}

static enum frame_form form_of(const struct view *view, const struct trace_frame *frame,
                               bool is_leaf) {
  const struct binary *first = view->mappings->first;
  if (frame->file && !*frame->file)
    return FORM_UNKNOWN;
  if (!view->mappings->has_any)
    return frame->file ? only_form(translate_unmapped(first, frame, FORM_ADDRESSES),
                                   translate_unmapped(first, frame, FORM_OFFSETS))
                       : FORM_ADDRESSES;
  const struct region *region = find_address(view, frame->address);
  const bool is_address =
      region && (frame->file ? region->path == frame->file : !is_anonymous(region->path));
  /* A stack may end in numbers that are neither. */
  if (!is_address && !frame->file && !is_leaf)
    return FORM_UNKNOWN;
  return only_form(is_address, find_offset(view, frame->file, frame->address));
}

enum frame_form mappings_frame_form(struct mappings *mappings, const struct trace_sample *sample) {
  const struct view view = view_of(mappings, sample);
  const struct trace_frame *frames = (const void *)sample->frames->data;
  if (sample->frames->len && sample->branches->len &&
      frames[0].address == g_array_index(sample->branches, struct branch, 0).to)
    return FORM_ADDRESSES;
  enum frame_form form = FORM_UNKNOWN;
  for (uint32_t i = 0; i < sample->frames->len && form == FORM_UNKNOWN; i++)
    form = form_of(&view, &frames[i], i == 0);
  return form;
}
