/* Describing x86-64 code by source lines, from DWARF and a disassembly. */
#ifndef CSSPGO_COLLECT_ELF_LINE_TABLE_H
#define CSSPGO_COLLECT_ELF_LINE_TABLE_H

#include "profile/collect/elf/binary.h"

/* Add BINARY's binary functions to CODE.  Each is read when first needed, so BINARY must outlive
 * CODE's use.
 */
bool line_table_read(struct code *code, struct binary *binary, GError **error);

#endif
