#include "profile/collect/elf/symbols.h"

#include <gelf.h>
#include <string.h>

static bool is_own_source(const char *name) {
  static const char *const suffixes[] = {".c",   ".cc", ".cp",  ".cpp", ".cxx",
                                         ".c++", ".C",  ".CPP", NULL};
  static const char *const startup_files[] = {"crtstuff.c", "crtfastmath.c",  "abi-note.c",
                                              "elf-init.c", "static-reloc.c", NULL};
  const char *suffix = strrchr(name, '.');
  return suffix && g_strv_contains(suffixes, suffix) && !g_strv_contains(startup_files, name);
}

void read_symbols(Elf *elf, GStringChunk *names, GPtrArray *sources, GHashTable *functions) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    GElf_Shdr about;
    if (!gelf_getshdr(section, &about) ||
        (about.sh_type != SHT_SYMTAB && about.sh_type != SHT_DYNSYM))
      continue;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
      const char *name = elf_strptr(elf, about.sh_link, symbol.st_name);
      const int type = GELF_ST_TYPE(symbol.st_info);
      if (name && type == STT_FILE) {
        g_autofree char *base = g_path_get_basename(name);
        if (is_own_source(base))
          g_ptr_array_add(sources, g_string_chunk_insert_const(names, base));
      } else if (name && type == STT_FUNC && symbol.st_shndx != SHN_UNDEF) {
        /* GCC's clones are named as in f.constprop.0. */
        g_autofree char *origin = g_strndup(name, strcspn(name, "."));
        g_hash_table_add(functions, g_string_chunk_insert_const(names, origin));
      }
    }
  }
}
