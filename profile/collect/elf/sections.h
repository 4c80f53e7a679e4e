/* Finding an ELF file's sections, however objcopy, the assembler or the linker compressed them. */
#ifndef CSSPGO_COLLECT_ELF_SECTIONS_H
#define CSSPGO_COLLECT_ELF_SECTIONS_H

#include "profile/model/base.h"

#include <libelf.h>

/* Empty if it cannot be read. */
const char *section_name(Elf *elf, Elf_Scn *section);

/* The section NAME, or NULL if it is missing or has no content in this file. */
Elf_Scn *section_find(Elf *elf, const char *name);

/* If SECTION is compressed, make libelf and libdw see it plain.  BUFFERS, which frees its members,
   must live as long as ELF.  ORIGIN names the file in messages. */
bool section_decompress(Elf *elf, Elf_Scn *section, const char *origin, GPtrArray *buffers,
                        GError **error);

#endif
