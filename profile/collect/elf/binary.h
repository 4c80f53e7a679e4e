/* An ELF program or library, together with the debug file that was split off it. */
#ifndef CSSPGO_COLLECT_ELF_BINARY_H
#define CSSPGO_COLLECT_ELF_BINARY_H

#include "profile/collect/elf/code.h"

#include <elfutils/libdw.h>

/* A loaded segment that holds code. */
struct segment {
  uint64_t address, size, offset;
  const uint8_t *bytes; /* NULL in a debug file, whose offsets mean nothing. */
};

struct binary {
  char *path;
  char *build_id; /* In hexadecimal, or NULL. */
  uint64_t base;  /* Added to a link-time address, gives one of struct code. */
  bool is_x86_64;
  bool is_program;  /* Not a library. */
  char *stale_link; /* The message about a debug file that it leads to but that is not its own. */
  GArray *segments;
  Dwarf *dwarf; /* Set by binary_load_dwarf, if there is any. */
  /* Private. */
  char *real_path;
  GPtrArray *files, *decompressed;
  Dwarf_CFI *call_frames;
};

/* Open PATH, and the debug file that its link or its build id leads to.  NULL on failure. */
struct binary *binary_open(const char *path, GError **error);
void binary_free(struct binary *binary);

/* False for a debug file. */
bool binary_has_code(const struct binary *binary);

/* Whether the two are one build or, where there are no build ids, a program and its debug file. */
bool binary_is_counterpart(const struct binary *a, const struct binary *b);
/* Whether the debug link of PROGRAM has the name of DEBUG_FILE, and the checksum of another. */
bool binary_disowns(const struct binary *program, const struct binary *debug_file);
/* Take over the files of OTHER, a counterpart whose sections were not read yet, and free it. */
void binary_join(struct binary *binary, struct binary *other);

/* Whether PATH has the binary's base name, or that of the file it links to, but for a suffix such
 * as ".debug". */
bool binary_is_named(const struct binary *binary, const char *path);

bool binary_has_section(const struct binary *binary, const char *name);

/* These fail only for a section that cannot be decompressed.  DATA gets the content of the section
   NAME in any of the files, or NULL. */
bool binary_section(const struct binary *binary, const char *name, const Elf_Data **data,
                    GError **error);
bool binary_load_dwarf(struct binary *binary, GError **error);

/* These take and give link-time addresses. */
const struct segment *binary_segment_at(const struct binary *binary, uint64_t address);
/* Where a mapping of code that starts at OFFSET in the file belongs.  Not for a debug file. */
bool binary_mapping_address(const struct binary *binary, uint64_t offset, uint64_t *address);
/* Whether the unwind tables say that the code at ADDRESS has not set its frame pointer. */
bool binary_is_frameless(struct binary *binary, uint64_t address);
/* The extents of the function symbols, sorted.  The caller frees the array. */
GArray *binary_symbols(const struct binary *binary);

#endif
