/* Programs in which one address holds different code at different times. */
#include <dlfcn.h>
#include <sys/mman.h>

#include "scenario.h"

enum { PAGE = 4096, SPINS = 20000 };

typedef void spinner(int times);

/* Both count %edi down, with their loop's branch at offset 2 and at offset 5. */
static const uint8_t early_branch[] = {0xff, 0xcf, 0x75, 0xfc, 0xc3};
static const uint8_t late_branch[] = {0x90, 0x90, 0x90, 0xff, 0xcf, 0x75, 0xf9, 0xc3};

static OPAQUE void drive(spinner *spin) {
  REPEAT_FOR(ENOUGH_MILLISECONDS, {
    work();
    spin(SPINS);
  });
}

static void rewrite(void *code, const uint8_t *bytes, size_t size) {
  CHECK(mprotect(code, PAGE, PROT_READ | PROT_WRITE) == 0);
  memcpy(code, bytes, size);
  CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
}

static void rewrite_and_drive(void *code) {
  printf("%p\n", code);
  rewrite(code, early_branch, sizeof early_branch);
  drive((spinner *)code);
  rewrite(code, late_branch, sizeof late_branch);
  drive((spinner *)code);
}

static void generated(void) {
  rewrite_and_drive(mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

extern char patchable_page[];
__asm__(".pushsection .text; .balign 4096; patchable_page: .fill 4096, 1, 0xc3; .popsection");

static void patched(void) {
  rewrite_and_drive(patchable_page);
}

/* The libraries are made from spinner.S. */
static void reloaded(void) {
  /* The sampler's own memory must not take the first library's place. */
  keep_busy();
  const char *const names[] = {"./early.so", "./late.so"};
  for (int i = 0; i < 2; i++) {
    void *library = dlopen(names[i], RTLD_NOW);
    CHECK(library);
    void *code = dlsym(library, "spin");
    printf("%p\n", code);
    drive((spinner *)code);
    CHECK(dlclose(library) == 0);
  }
}

MAIN(SCENARIO(generated), SCENARIO(patched), SCENARIO(reloaded))
