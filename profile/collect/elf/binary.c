#include "profile/collect/elf/binary.h"

#include "profile/collect/elf/sections.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

static void close_elf(void *elf) {
  elf_end(elf);
}

static Elf *open_elf(const char *path, GError **error) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    fail(error, "%s: %s", path, g_strerror(errno));
    return NULL;
  }
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
  GElf_Ehdr header;
  const bool is_elf = elf && gelf_getehdr(elf, &header) && elf_cntl(elf, ELF_C_FDREAD) == 0;
  close(descriptor);
  if (is_elf && (header.e_type == ET_EXEC || header.e_type == ET_DYN) &&
      header.e_ident[EI_DATA] == ELFDATA2LSB)
    return elf;
  fail(error, "%s: not a linked, little-endian ELF program or library", path);
  elf_end(elf);
  return NULL;
}

static char *read_build_id(Elf *elf) {
  const void *bytes;
  const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
  if (size <= 0)
    return NULL;
  GString *text = g_string_new(NULL);
  for (ssize_t i = 0; i < size; i++)
    g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
  return g_string_free(text, false);
}

static void read_segments(struct binary *binary, Elf *elf) {
  size_t file_size, count = 0;
  const char *image = elf_rawfile(elf, &file_size);
  const bool has_code = image && section_find(elf, ".text");
  elf_getphdrnum(elf, &count);
  for (size_t i = 0; i < count; i++) {
    GElf_Phdr header;
    if (!gelf_getphdr(elf, (int)i, &header))
      continue;
    binary->is_program |= header.p_type == PT_INTERP;
    if (header.p_type != PT_LOAD || !(header.p_flags & PF_X) ||
        count_add(header.p_vaddr, header.p_memsz) >> ADDRESS_BITS)
      continue;
    struct segment segment = {header.p_vaddr, header.p_memsz, header.p_offset, NULL};
    if (has_code && count_add(header.p_offset, header.p_memsz) <= file_size)
      segment.bytes = (const uint8_t *)image + header.p_offset;
    g_array_append_val(binary->segments, segment);
  }
}

static bool has_checksum(Elf *elf, GElf_Word checksum) {
  size_t size;
  const char *image = elf_rawfile(elf, &size);
  return image && crc32_z(0, (const Bytef *)image, size) == checksum;
}

/* A build id, if there is one, also fits a debug file that was compressed after it was linked. */
static bool try_debug_file(struct binary *binary, char *path, GElf_Word checksum) {
  g_autofree char *real_path = realpath(path, NULL);
  Elf *elf = g_strcmp0(real_path, binary->real_path) != 0 ? open_elf(path, NULL) : NULL;
  g_autofree char *build_id = elf ? read_build_id(elf) : NULL;
  const bool fits = elf && g_strcmp0(build_id, binary->build_id) == 0 &&
                    (build_id || has_checksum(elf, checksum));
  if (fits) {
    g_ptr_array_add(binary->files, elf);
    g_clear_pointer(&binary->stale_link, g_free);
  } else if (elf && !binary->stale_link) {
    binary->stale_link =
        g_strdup_printf("%s: its debug file %s is of another build: the %s differs", binary->path,
                        path, build_id || binary->build_id ? "build id" : "CRC of the debug link");
  }
  if (!fits)
    elf_end(elf);
  g_free(path);
  return fits;
}

static bool follow_debug_link(struct binary *binary, Elf *elf, const char *path) {
  GElf_Word sum;
  const char *link = dwelf_elf_gnu_debuglink(elf, &sum);
  g_autofree char *folder = g_path_get_dirname(path);
  return link && (try_debug_file(binary, g_build_filename(folder, link, NULL), sum) ||
                  try_debug_file(binary, g_build_filename(folder, ".debug", link, NULL), sum) ||
                  try_debug_file(
                      binary, g_build_filename(SYSTEM_DEBUG_DIRECTORY, folder, link, NULL), sum));
}

/* The places that GDB looks in. */
static bool add_debug_file(struct binary *binary, Elf *elf) {
  const char *id = binary->build_id;
  if (id && try_debug_file(
                binary,
                g_strdup_printf(SYSTEM_DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2), 0))
    return true;
  g_autofree char *path = g_canonicalize_filename(binary->path, NULL);
  return follow_debug_link(binary, elf, path) ||
         (strcmp(path, binary->real_path) != 0 &&
          follow_debug_link(binary, elf, binary->real_path));
}

struct binary *binary_open(const char *path, GError **error) {
  Elf *elf = open_elf(path, error);
  if (!elf)
    return NULL;
  struct binary *binary = g_new0(struct binary, 1);
  binary->path = g_strdup(path);
  g_autofree char *real_path = realpath(path, NULL);
  binary->real_path = g_strdup(real_path ? real_path : path);
  binary->build_id = read_build_id(elf);
  GElf_Ehdr header;
  binary->is_x86_64 = gelf_getehdr(elf, &header)->e_machine == EM_X86_64;
  binary->is_program = header.e_type == ET_EXEC;
  binary->segments = g_array_new(false, false, sizeof(struct segment));
  binary->files = g_ptr_array_new_with_free_func(close_elf);
  binary->decompressed = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(binary->files, elf);
  read_segments(binary, elf);
  add_debug_file(binary, elf);
  return binary;
}

void binary_free(struct binary *binary) {
  dwarf_cfi_end(binary->call_frames);
  dwarf_end(binary->dwarf);
  g_ptr_array_unref(binary->files);
  g_ptr_array_unref(binary->decompressed);
  g_array_unref(binary->segments);
  g_free(binary->build_id);
  g_free(binary->stale_link);
  g_free(binary->real_path);
  g_free(binary->path);
  g_free(binary);
}

bool binary_has_code(const struct binary *binary) {
  return binary->segments->len && g_array_index(binary->segments, struct segment, 0).bytes;
}

bool binary_disowns(const struct binary *program, const struct binary *debug_file) {
  GElf_Word checksum;
  const char *link = dwelf_elf_gnu_debuglink(program->files->pdata[0], &checksum);
  g_autofree char *name = g_path_get_basename(debug_file->path);
  return link && !program->build_id && !binary_has_code(debug_file) && strcmp(link, name) == 0 &&
         !has_checksum(debug_file->files->pdata[0], checksum);
}

bool binary_is_counterpart(const struct binary *a, const struct binary *b) {
  if (a->build_id || b->build_id)
    return g_strcmp0(a->build_id, b->build_id) == 0;
  if (binary_has_code(a) == binary_has_code(b) || a->segments->len != b->segments->len ||
      binary_disowns(a, b) || binary_disowns(b, a))
    return false;
  const struct segment *x = (const void *)a->segments->data, *y = (const void *)b->segments->data;
  return x->address == y->address && x->size == y->size;
}

void binary_join(struct binary *binary, struct binary *other) {
  if (binary_has_code(other)) {
    g_array_set_size(binary->segments, 0);
    g_array_append_vals(binary->segments, other->segments->data, other->segments->len);
    g_free(binary->path);
    binary->path = g_steal_pointer(&other->path);
    g_free(binary->real_path);
    binary->real_path = g_steal_pointer(&other->real_path);
  }
  while (other->files->len)
    g_ptr_array_add(binary->files, g_ptr_array_steal_index(other->files, 0));
  binary_free(other);
}

bool binary_has_section(const struct binary *binary, const char *name) {
  FOR_EACH_POINTER (Elf, elf, binary->files)
    if (section_find(elf, name))
      return true;
  return false;
}

bool binary_section(const struct binary *binary, const char *name, const Elf_Data **data,
                    GError **error) {
  *data = NULL;
  FOR_EACH_POINTER (Elf, elf, binary->files) {
    Elf_Scn *section = section_find(elf, name);
    if (!section)
      continue;
    if (!section_decompress(elf, section, binary->path, binary->decompressed, error))
      return false;
    *data = elf_getdata(section, NULL);
    break;
  }
  return true;
}

/* libdw passes in silence over a section that it cannot decompress. */
bool binary_load_dwarf(struct binary *binary, GError **error) {
  for (unsigned i = 0; i < binary->files->len && !binary->dwarf; i++) {
    Elf *elf = binary->files->pdata[i];
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
      if (g_str_has_prefix(section_name(elf, section), ".debug_") &&
          !section_decompress(elf, section, binary->path, binary->decompressed, error))
        return false;
    binary->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
  }
  return true;
}

const struct segment *binary_segment_at(const struct binary *binary, uint64_t address) {
  FOR_EACH_ELEMENT (const struct segment, segment, binary->segments)
    if (address - segment->address < segment->size)
      return segment;
  return NULL;
}

bool binary_mapping_address(const struct binary *binary, uint64_t offset, uint64_t *address) {
  FOR_EACH_ELEMENT (const struct segment, segment, binary->segments)
    if (offset < segment->offset + segment->size) {
      *address = segment->address + (offset - segment->offset);
      return true;
    }
  return false;
}

bool binary_is_frameless(struct binary *binary, uint64_t address) {
  enum { STACK_POINTER = 7 };
  if (!binary->is_x86_64)
    return false;
  for (unsigned i = 0; i < binary->files->len && !binary->call_frames; i++)
    if (section_find(binary->files->pdata[i], ".eh_frame"))
      binary->call_frames = dwarf_getcfi_elf(binary->files->pdata[i]);
  Dwarf_Frame *frame;
  if (!binary->call_frames || dwarf_cfi_addrframe(binary->call_frames, address, &frame) != 0)
    return false;
  Dwarf_Op *base;
  size_t length;
  const bool is_frameless = dwarf_frame_cfa(frame, &base, &length) == 0 && length == 1 &&
                            base->atom == DW_OP_bregx && base->number == STACK_POINTER;
  free(frame);
  return is_frameless;
}

GArray *binary_symbols(const struct binary *binary) {
  GArray *extents = g_array_new(false, false, sizeof(struct extent));
  const Elf_Data *table;
  binary_section(binary, ".symtab", &table, NULL);
  GElf_Sym symbol;
  for (int i = 0; table && gelf_getsym((Elf_Data *)table, i, &symbol); i++) {
    const struct extent extent = {symbol.st_value, symbol.st_value + symbol.st_size, NULL};
    if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size)
      g_array_append_val(extents, extent);
  }
  sort_by_address(extents);
  return extents;
}

static char *program_name(const char *path) {
  static const char *const suffixes[] = {" (deleted)", ".debug", ".dbg"};
  char *name = g_path_get_basename(path);
  for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
    if (g_str_has_suffix(name, suffixes[i]))
      name[strlen(name) - strlen(suffixes[i])] = '\0';
  return name;
}

bool binary_is_named(const struct binary *binary, const char *path) {
  g_autofree char *ours = program_name(binary->path);
  g_autofree char *target = program_name(binary->real_path);
  g_autofree char *theirs = program_name(path);
  return strcmp(ours, theirs) == 0 || strcmp(target, theirs) == 0;
}
