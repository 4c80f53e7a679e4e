/* Reading the sections of probe_section.h. */
#ifndef CSSPGO_COLLECT_ELF_PROBE_TABLE_H
#define CSSPGO_COLLECT_ELF_PROBE_TABLE_H

#include "profile/collect/elf/binary.h"
#include "profile/format/bytes/cursor.h"

struct probe_sections {
  struct cursor units, probes;
  GArray *symbols; /* As binary_symbols gives them; may be empty. */
};

/* Add BINARY's units and functions to CODE->build, and its binary functions to CODE. */
bool probe_table_read(struct code *code, const struct binary *binary,
                      struct probe_sections sections, GError **error);

#endif
