#include "profile/collect/elf/sections.h"

#include <gelf.h>
#include <string.h>
#include <zstd.h>

#define GNU_MAGIC "ZLIB"

enum { METHOD_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which glibc has from 2.37. */

const char *section_name(Elf *elf, Elf_Scn *section) {
  size_t names;
  GElf_Shdr header;
  const char *name = elf_getshdrstrndx(elf, &names) == 0 && gelf_getshdr(section, &header)
                         ? elf_strptr(elf, names, header.sh_name)
                         : NULL;
  return name ? name : "";
}

/* GNU's old way to compress renames .debug... to .zdebug.... */
static bool is_gnu_name(const char *name) {
  return g_str_has_prefix(name, ".zdebug");
}

Elf_Scn *section_find(Elf *elf, const char *name) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    const char *found = section_name(elf, section);
    const bool is_named =
        (is_gnu_name(found) ? strcmp(found + 2, name + 1) : strcmp(found, name)) == 0;
    GElf_Shdr header;
    if (is_named && gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS)
      return section;
  }
  return NULL;
}

/* These return what went wrong, or NULL. */

/* libelf knows zstd only from 0.189 on, and only if it was built with it. */
static const char *decompress_zstd(Elf_Scn *section, GElf_Shdr *header, size_t size,
                                   size_t prefix_size, GPtrArray *buffers) {
  Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL);
  if (!raw || !data)
    return elf_errmsg(-1);
  void *plain = g_try_malloc(size);
  if (size && !plain)
    return "its size is past the memory there is";
  g_ptr_array_add(buffers, plain);
  const size_t result = ZSTD_decompress(plain, size, (const char *)raw->d_buf + prefix_size,
                                        raw->d_size - prefix_size);
  if (result != size)
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : "it is shorter than its header says";
  raw->d_buf = data->d_buf = plain;
  raw->d_size = data->d_size = size;
  raw->d_type = data->d_type = ELF_T_BYTE;
  header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
  return gelf_update_shdr(section, header) ? NULL : elf_errmsg(-1);
}

static const char *decompress_gnu(Elf_Scn *section) {
  const Elf_Data *data = elf_getdata(section, NULL);
  const bool is_compressed = data && data->d_buf && data->d_size >= strlen(GNU_MAGIC) &&
                             memcmp(data->d_buf, GNU_MAGIC, strlen(GNU_MAGIC)) == 0;
  return is_compressed && elf_compress_gnu(section, 0, 0) < 0 ? elf_errmsg(-1) : NULL;
}

static const char *decompress(Elf *elf, Elf_Scn *section, const char *name, GPtrArray *buffers) {
  GElf_Shdr header;
  GElf_Chdr compression;
  if (!gelf_getshdr(section, &header))
    return elf_errmsg(-1);
  /* objcopy compresses our own sections in GNU's way without renaming them. */
  if (!(header.sh_flags & SHF_COMPRESSED))
    return g_str_has_prefix(name, ".debug_") ? NULL : decompress_gnu(section);
  if (!gelf_getchdr(section, &compression))
    return elf_errmsg(-1);
  if (compression.ch_type == METHOD_ZSTD)
    return decompress_zstd(section, &header, compression.ch_size,
                           gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT), buffers);
  return elf_compress(section, 0, 0) < 0 ? elf_errmsg(-1) : NULL;
}

bool section_decompress(Elf *elf, Elf_Scn *section, const char *origin, GPtrArray *buffers,
                        GError **error) {
  const char *name = section_name(elf, section);
  const char *problem = decompress(elf, section, name, buffers);
  return !problem || fail(error, "%s: cannot decompress %s: %s", origin, name, problem);
}
