#include "profile/format/llvm/extbinary_sections.h"

#include <zlib.h>

/* Sections may not overlap, or a small file could be read over and over. */
void read_section_table(struct cursor *in, GArray *sections) {
  uint64_t count = cursor_u64(in), unclaimed = cursor_remaining(in);
  for (; count && cursor_ok(in); count--) {
    const uint64_t type = cursor_u64(in), flags = cursor_u64(in);
    const uint64_t offset = cursor_u64(in), size = cursor_u64(in);
    struct cursor file = cursor_over(in->start, in->end - in->start);
    cursor_bytes(&file, offset);
    const struct section section = {type, flags >> 32, flags & SECTION_COMPRESSED,
                                    cursor_take(&file, size)};
    if (!cursor_ok(&file) || size > unclaimed)
      cursor_fail(in, cursor_ok(&file) ? "sections overlap"
                                       : "a section ends past the file's end: it is truncated");
    unclaimed -= size;
    g_array_append_val(sections, section);
  }
}

void *section_expand(struct section *section, uint64_t *expansion_left) {
  struct cursor *in = &section->content;
  if (!section->is_compressed || !cursor_remaining(in))
    return NULL;
  const uint64_t size = cursor_uleb(in), packed_size = cursor_uleb(in);
  const void *packed = cursor_bytes(in, packed_size);
  if (size > *expansion_left)
    cursor_fail(in, "the sections expand past the limit of 200 times the file's size");
  if (!cursor_ok(in))
    return NULL;
  *expansion_left -= size;
  void *plain = g_try_malloc(size + 1);
  uLongf plain_size = size;
  if (plain && uncompress(plain, &plain_size, packed, packed_size) == Z_OK && plain_size == size)
    *in = cursor_over(plain, size);
  else
    cursor_fail(in, plain ? "a compressed section is damaged" : "a section is too large to expand");
  return plain;
}
