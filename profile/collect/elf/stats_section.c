#include "profile/collect/elf/stats_section.h"

#include "profile/collect/elf/symbols.h"
#include "profile/format/bytes/file.h"

#include <ar.h>
#include <gelf.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

static bool damaged(const char *origin, GError **error) {
  return fail(error, "%s: the file is truncated or damaged: %s", origin, elf_errmsg(-1));
}

/* The statistics of ELF are those from FIRST_UNIT on.  Units may share a name, so they are counted.
 */
static void find_units_without_stats(Elf *elf, unsigned first_unit, struct stats_search *search) {
  g_autoptr(GPtrArray) sources = g_ptr_array_new();
  read_symbols(elf, search->names, sources, search->functions);
  g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
  for (unsigned i = first_unit; i < search->units->len; i++) {
    void *name = (void *)g_array_index(search->units, struct unit_stats, i).unit_name;
    const size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, name));
    g_hash_table_insert(counts, name, GSIZE_TO_POINTER(count + 1));
  }
  FOR_EACH_POINTER (char, name, sources) {
    const size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, name));
    if (count)
      g_hash_table_insert(counts, name, GSIZE_TO_POINTER(count - 1));
    else
      g_hash_table_add(search->without_stats, name);
  }
}

static bool search_elf(Elf *elf, const char *origin, struct stats_search *search, GError **error) {
  GElf_Ehdr header;
  size_t section_names, section_count;
  if (!gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &section_count) != 0)
    return damaged(origin, error);
  if (header.e_shoff && !section_count)
    return fail(error, "%s: the file is truncated: its sections lie past its end", origin);
  if (elf_getshdrstrndx(elf, &section_names) != 0)
    return damaged(origin, error);
  const unsigned before = search->units->len;
  bool has_bytecode = false;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    GElf_Shdr about;
    const char *name =
        gelf_getshdr(section, &about) ? elf_strptr(elf, section_names, about.sh_name) : NULL;
    if (!name)
      return damaged(origin, error);
    has_bytecode |= g_str_has_prefix(name, ".gnu.lto_");
    if (strcmp(name, STATS_SECTION) != 0 || about.sh_type == SHT_NOBITS)
      continue;
    if (about.sh_flags & SHF_COMPRESSED)
      return fail(error, "%s: its %s section is compressed; leave it plain", origin, name);
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data)
      return damaged(origin, error);
    if (!stats_decode(data->d_buf, data->d_size, origin, search->names, search->units, error))
      return false;
  }
  search->has_program |= header.e_type != ET_REL;
  if (has_bytecode && search->units->len == before)
    search->has_lto_object = true;
  else
    find_units_without_stats(elf, before, search);
  return true;
}

static bool search_archive(Elf *archive, size_t size, const char *path, struct stats_search *search,
                           GError **error) {
  size_t end = SARMAG;
  for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL && end < size;) {
    g_autoptr(Elf) member = elf_begin(-1, next, archive);
    const Elf_Arhdr *header = member ? elf_getarhdr(member) : NULL;
    if (!header)
      return damaged(path, error);
    g_autofree char *origin = g_strdup_printf("%s(%s)", path, header->ar_name);
    if (elf_kind(member) == ELF_K_ELF && !search_elf(member, origin, search, error))
      return false;
    end = elf_getbase(member) + header->ar_size + header->ar_size % 2;
    next = elf_next(member);
  }
  return end >= size || fail(error, "%s: offset %zu: the archive is truncated", path, end);
}

bool search_for_stats(const char *path, struct stats_search *search, GError **error) {
  g_autoptr(GBytes) bytes = file_load(path, error);
  if (!bytes)
    return false;
  size_t size;
  char *image = (char *)g_bytes_get_data(bytes, &size);
  if (!size)
    return fail(error, "%s: the file is empty", path);
  if (size >= SARMAG && memcmp(image, "!<thin>\n", SARMAG) == 0)
    return fail(error, "%s: a thin archive holds no objects; name them or the program", path);
  elf_version(EV_CURRENT);
  g_autoptr(Elf) elf = elf_memory(image, size);
  if (!elf)
    return damaged(path, error);
  if (elf_kind(elf) == ELF_K_AR)
    return search_archive(elf, size, path, search, error);
  if (elf_kind(elf) == ELF_K_ELF)
    return search_elf(elf, path, search, error);
  return fail(error, "%s: not an ELF object, archive or program; a profile goes after --profile",
              path);
}
