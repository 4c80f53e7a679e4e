/* What a symbol table says of the code in its file. */
#ifndef CSSPGO_COLLECT_ELF_SYMBOLS_H
#define CSSPGO_COLLECT_ELF_SYMBOLS_H

#include "profile/model/base.h"

#include <libelf.h>

/* Append to SOURCES the base name of each unit in C or C++, but for those that the toolchain adds
   to every program.  Add the defined functions to the set FUNCTIONS.  Both are interned in NAMES.
 */
void read_symbols(Elf *elf, GStringChunk *names, GPtrArray *sources, GHashTable *functions);

#endif
