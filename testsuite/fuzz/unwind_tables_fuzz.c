/* What the sampler reads in the program's process: the list of mappings, ELF headers and CFI. */
#include <dwarf.h>
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "runtime/sampler/cfi.h"
#include "runtime/sampler/modules.h"

enum { IMAGE_BYTES = 2 * PAGE_BYTES };

static struct modules modules;
static uint8_t image[IMAGE_BYTES];

static void read_as_mappings(const uint8_t *data, size_t size) {
  const int descriptor = memfd_create("maps", 0);
  if (write(descriptor, data, size) >= 0)
    modules_load(&modules, descriptor);
  close(descriptor);
}

/* DATA with a beginning that gets it past the first checks. */
static uint64_t place(const void *start, size_t start_size, const uint8_t *data, size_t size) {
  memset(image, 0, sizeof image);
  memcpy(image, start, start_size);
  memcpy(image + start_size, data, size < PAGE_BYTES ? size : PAGE_BYTES);
  snapshot_clear(&modules.images);
  return (uintptr_t)image;
}

static void read_as_elf(const uint8_t *data, size_t size) {
  const Elf64_Ehdr header = {
      .e_ident = ELFMAG "\2", .e_phoff = sizeof header, .e_phnum = size / sizeof(Elf64_Phdr) % 8};
  modules.list[0] = (struct module){.end = 1, .header = place(&header, sizeof header, data, size)};
  modules.count = 1;
  modules_find(&modules, 0);
}

static void read_as_frame_instructions(const uint8_t *data, size_t size) {
  enum { RELATIVE = DW_EH_PE_pcrel | DW_EH_PE_sdata4 };
  const struct __attribute__((packed)) {
    uint8_t table_encodings[4];
    int32_t table[4], common_length, common_id;
    uint8_t common[12];
    int32_t length, common_distance, start, size;
  } start = {.table_encodings = {1, RELATIVE, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4},
             .table = {0, 1, 0, 40},
             .common_length = 16,
             .common = {1, 'z', 'R', 0, 1, 0x78, 16, 1, RELATIVE, DW_CFA_offset + 16, 1},
             .length = 12 + size,
             .common_distance = 24,
             .size = IMAGE_BYTES};
  const uint64_t table = place(&start, sizeof start, data, size);
  cfi_find_rule(&modules.images, table, table + PAGE_BYTES);
  /* And with the first checks exposed. */
  cfi_find_rule(&modules.images, place(&start, size % sizeof start, data, size),
                table + PAGE_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  modules.images.thread = gettid();
  read_as_mappings(data, size);
  read_as_elf(data, size);
  read_as_frame_instructions(data, size);
  return 0;
}
