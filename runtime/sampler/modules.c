/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/modules.h"

#include <elf.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

enum { MAX_NOTE_BYTES = 4096 };

/* Only a list that is being changed could seem longer. */
enum { MAX_LOADED_FILES = 4 * MAX_MODULES };

struct loading {
  struct modules *modules;
  uint64_t inode, header; /* Of the file that the latest lines were about. */
};

static char program_path[PATH_MAX];

void modules_locate_program(void) {
  KERNEL(readlink, "/proc/self/exe", program_path, sizeof program_path - 1);
}

/* NULL if there is no room. */
static const char *keep_path(struct modules *modules, const char *path) {
  size_t size = strlen(path) + 1;
  if (size > sizeof modules->paths - modules->path_bytes)
    return NULL;
  modules->path_bytes += size;
  return memcpy(modules->paths + modules->path_bytes - size, path, size);
}

/* The kernel lists some anonymous memory as files. */
static bool is_file(const struct mapping *mapping) {
  return mapping->inode && strcmp(mapping->path, "/anon_hugepage (deleted)") != 0 &&
         mapping->permissions[3] == 'p';
}

static void add_mapping(const struct mapping *mapping, void *data) {
  struct loading *loading = data;
  struct modules *modules = loading->modules;
  bool is_vdso = !strcmp(mapping->path, "[vdso]");
  if (is_vdso || (is_file(mapping) && mapping->inode != loading->inode))
    *loading = (struct loading){modules, mapping->inode, mapping->offset ? 0 : mapping->start};
  if (mapping->permissions[2] != 'x' || modules->count == MAX_MODULES ||
      (modules->count && mapping->start < modules->list[modules->count - 1].end))
    return;
  const char *path = keep_path(modules, mapping->path);
  if (path)
    modules->list[modules->count++] =
        (struct module){.start = mapping->start,
                        .end = mapping->end,
                        .offset = mapping->offset,
                        .header = is_file(mapping) || is_vdso ? loading->header : 0,
                        .path = path};
}

void modules_load(struct modules *modules, int descriptor) {
  modules->missed = false;
  modules->count = modules->path_bytes = 0;
  snapshot_clear(&modules->images);
  mappings_visit(descriptor, modules->text, add_mapping, &(struct loading){.modules = modules});
}

static void find_build_id(struct snapshot *images, struct module *module, uint64_t notes,
                          const Elf64_Phdr *segment) {
  uint64_t padding = segment->p_align == 8 ? 7 : 3;
  struct {
    Elf64_Nhdr header;
    char name[sizeof ELF_NOTE_GNU];
  } note;
  for (uint64_t at = 0; at + sizeof note <= segment->p_memsz && at < MAX_NOTE_BYTES &&
                        snapshot_read(images, notes + at, &note, sizeof note);) {
    uint64_t content = (at + sizeof note.header + note.header.n_namesz + padding) & ~padding;
    if (note.header.n_type == NT_GNU_BUILD_ID && note.header.n_descsz <= MAX_BUILD_ID_BYTES &&
        !memcmp(note.name, ELF_NOTE_GNU, sizeof note.name) &&
        snapshot_read(images, notes + content, module->build_id, note.header.n_descsz))
      module->build_id_size = note.header.n_descsz;
    at = (content + note.header.n_descsz + padding) & ~padding;
  }
}

/* Read the ELF header at module->header.  CODE becomes the last executable segment that overlaps
   the module, at its address in memory, and is left alone if none does. */
static bool inspect(struct snapshot *images, struct module *module, Elf64_Phdr *code) {
  Elf64_Ehdr header;
  if (!module->header || !snapshot_read(images, module->header, &header, sizeof header) ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
    return false;
  uint64_t bias = 0;
  bool has_bias = false;
  for (size_t i = 0; i < header.e_phnum; i++) {
    Elf64_Phdr segment;
    if (!snapshot_read(images, module->header + header.e_phoff + i * sizeof segment, &segment,
                       sizeof segment))
      return false;
    if (segment.p_type == PT_LOAD && !has_bias) {
      bias = module->header - (segment.p_vaddr - segment.p_offset);
      has_bias = true;
    }
    segment.p_vaddr += bias;
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_vaddr < module->end &&
        module->start < segment.p_vaddr + segment.p_memsz)
      *code = segment;
    else if (segment.p_type == PT_GNU_EH_FRAME)
      module->unwind_table = segment.p_vaddr;
    else if (segment.p_type == PT_NOTE)
      find_build_id(images, module, segment.p_vaddr, &segment);
  }
  return true;
}

static const char *fetch_path(struct modules *modules, uint64_t address) {
  for (size_t i = 0; i < PATH_MAX; i++) {
    if (!snapshot_read(&modules->images, address + i, &modules->text[i], 1))
      return NULL;
    if (!modules->text[i])
      return keep_path(modules, i ? modules->text : program_path);
  }
  return NULL;
}

/* A program may put a copy of its code in the code's place, to have it in huge pages.  The kernel
   then names no file, but the dynamic linker's list still does. */
static bool find_original(struct modules *modules, struct module *module) {
  struct link_map file = {.l_next = _r_debug.r_map};
  for (size_t i = 0; i < MAX_LOADED_FILES && file.l_next &&
                     snapshot_read(&modules->images, (uintptr_t)file.l_next, &file, sizeof file);
       i++) {
    struct module found = {.start = module->start,
                           .end = module->end,
                           .header = i ? file.l_addr : getauxval(AT_PHDR) & -PAGE_BYTES};
    Elf64_Phdr code = {0};
    if (!inspect(&modules->images, &found, &code) || !code.p_memsz)
      continue;
    uint64_t first_page = code.p_vaddr & -PAGE_BYTES;
    found.start = found.start > first_page ? found.start : first_page;
    found.offset = code.p_offset + (found.start - code.p_vaddr);
    found.path = fetch_path(modules, (uintptr_t)file.l_name);
    if (found.path)
      *module = found;
    return found.path;
  }
  return false;
}

struct module *modules_find(struct modules *modules, uint64_t address) {
  size_t low = 0, high = modules->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (modules->list[middle].end <= address)
      low = middle + 1;
    else
      high = middle;
  }
  struct module *module = &modules->list[low];
  if (low == modules->count || address < module->start) {
    modules->missed = true;
    return NULL;
  }
  if (!module->inspected && !inspect(&modules->images, module, &(Elf64_Phdr){0}) &&
      !find_original(modules, module))
    module->header = 0;
  module->inspected = true;
  return module->header ? module : NULL;
}
