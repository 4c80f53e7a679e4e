/* SPDX-License-Identifier: MIT */
#include "runtime/sampler/modules.h"

#include <elf.h>
#include <string.h>

enum { MAX_NOTE_BYTES = 4096 };

struct mapping {
  uint64_t start, end, offset, inode;
  const char *permissions, *path;
};

/* The first mapping of the file that the latest lines were about. */
struct file_start {
  uint64_t inode, header;
};

static uint64_t parse_number(const char **text, unsigned base) {
  uint64_t value = 0;
  for (;; ++*text) {
    char c = **text;
    unsigned digit = c >= '0' && c <= '9' ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
    if (digit >= base)
      return value;
    value = value * base + digit;
  }
}

static bool skip_past(const char **text, char separator) {
  while (**text && **text != separator)
    ++*text;
  if (!**text)
    return false;
  while (**text == separator)
    ++*text;
  return true;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static bool parse_mapping(const char *line, struct mapping *mapping) {
  mapping->start = parse_number(&line, 16);
  if (*line++ != '-')
    return false;
  mapping->end = parse_number(&line, 16);
  if (!skip_past(&line, ' '))
    return false;
  mapping->permissions = line;
  if (!skip_past(&line, ' ') || line - mapping->permissions != sizeof "r-xp")
    return false;
  mapping->offset = parse_number(&line, 16);
  if (!skip_past(&line, ':') || !skip_past(&line, ' '))
    return false;
  mapping->inode = parse_number(&line, 10);
  skip_past(&line, ' ');
  mapping->path = line;
  return true;
}

static void add_mapping(struct modules *modules, const char *line, struct file_start *file) {
  struct mapping mapping;
  if (!parse_mapping(line, &mapping))
    return;
  bool is_vdso = !strcmp(mapping.path, "[vdso]");
  if (is_vdso || (mapping.inode && mapping.inode != file->inode))
    *file = (struct file_start){mapping.inode, mapping.offset ? 0 : mapping.start};
  size_t path_size = strlen(mapping.path) + 1;
  if (mapping.permissions[2] != 'x' || modules->count == MAX_MODULES ||
      path_size > sizeof modules->paths - modules->path_bytes ||
      (modules->count && mapping.start < modules->list[modules->count - 1].end))
    return;
  bool is_fixed = (mapping.inode || is_vdso) && !memcmp(mapping.permissions, "r-xp", 4);
  modules->list[modules->count++] = (struct module){
      .start = mapping.start,
      .end = mapping.end,
      .offset = mapping.offset,
      .header = is_fixed ? file->header : 0,
      .path = memcpy(modules->paths + modules->path_bytes, mapping.path, path_size)};
  modules->path_bytes += path_size;
}

void modules_load(struct modules *modules, int descriptor) {
  modules->missed = false;
  modules->count = modules->path_bytes = 0;
  snapshot_clear(&modules->images);
  struct file_start file = {0};
  size_t kept = 0;
  for (long offset = 0, size;; offset += size) {
    size = KERNEL(pread64, descriptor, modules->text + kept, sizeof modules->text - kept, offset);
    if (size <= 0)
      return;
    char *line = modules->text, *end = line + kept + size;
    for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
      *newline = '\0';
      add_mapping(modules, line, &file);
    }
    kept = end - line;
    memmove(modules->text, line, kept);
  }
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

static bool inspect(struct snapshot *images, struct module *module) {
  Elf64_Ehdr header;
  if (!snapshot_read(images, module->header, &header, sizeof header) ||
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
    } else if (segment.p_type == PT_GNU_EH_FRAME) {
      module->unwind_table = bias + segment.p_vaddr;
    } else if (segment.p_type == PT_NOTE) {
      find_build_id(images, module, bias + segment.p_vaddr, &segment);
    }
  }
  return true;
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
  if (module->header && !module->inspected && !inspect(&modules->images, module))
    module->header = 0;
  module->inspected = true;
  return module->header ? module : NULL;
}
