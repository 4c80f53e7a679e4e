/* Changes its own mappings as its argument says, and then runs code on both sides of the change. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define ON_OWN_PAGE __attribute__((noipa, aligned(PAGE)))

enum { PAGE = 4096, ROUNDS = 20000000 };

static volatile int sink;

ON_OWN_PAGE void before(void) {
  for (int i = 0; i < ROUNDS; i++)
    sink++;
}

ON_OWN_PAGE void within(void) {
  for (int i = 0; i < ROUNDS; i++)
    sink += 2;
}

ON_OWN_PAGE void after(void) {
  for (int i = 0; i < ROUNDS; i++)
    sink += 3;
}

int main(int argc, char **argv) {
  const int any_access = PROT_READ | PROT_WRITE | PROT_EXEC;
  static char copy[PAGE];
  void *const page = (void *)(uintptr_t)within;
  if (argc > 1 && strcmp(argv[1], "copy") == 0) {
    memcpy(copy, page, PAGE);
    if (mmap(page, PAGE, any_access, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != page)
      return 1;
    memcpy(page, copy, PAGE);
  } else if (mprotect(page, PAGE, any_access) != 0) {
    return 1;
  }
  before();
  within();
  after();
  return 0;
}
