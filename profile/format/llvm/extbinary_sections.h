/* Finding and expanding the sections of an extbinary file. */
#ifndef CSSPGO_FORMAT_LLVM_EXTBINARY_SECTIONS_H
#define CSSPGO_FORMAT_LLVM_EXTBINARY_SECTIONS_H

#include "profile/format/bytes/cursor.h"
#include "profile/format/llvm/extbinary_constants.h"

struct section {
  uint64_t type;
  uint32_t flags;
  bool is_compressed;
  struct cursor content;
};

/* Append each struct section that the table at IN lists. */
void read_section_table(struct cursor *in, GArray *sections);

/* How many bytes all sections of a file of SIZE may expand to. */
static inline uint64_t most_expansion(uint64_t size) {
  return MAX(ALWAYS_EXPANDED, count_multiply(size, EXPANDED_PER_BYTE));
}

/* Replace SECTION's content with its plain form, which the caller frees, and count down
   EXPANSION_LEFT. */
void *section_expand(struct section *section, uint64_t *expansion_left);

#endif
