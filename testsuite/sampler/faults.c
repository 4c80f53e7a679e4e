/* Programs whose future holds a fault, or memory that must not be touched early. */
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "scenario.h"

enum { PAGE = 4096 };

static _Thread_local sigjmp_buf recovery;
static char *volatile page;

static void recover(int number) {
  siglongjmp(recovery, number);
}

static OPAQUE void lead_up(void) {
  work();
}

/* The signal that ACTION raises, or 0. */
static int attempt(void (*action)(void)) {
  int number = sigsetjmp(recovery, 0);
  if (number)
    return number;
  lead_up();
  action();
  return 0;
}

static void catch_signal(int number) {
  sigaction(number, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_NODEFER}, NULL);
}

static void expect_each_time(int number, void (*action)(void)) {
  catch_signal(number);
  REPEAT_FOR(ENOUGH_MILLISECONDS, CHECK(attempt(action) == number));
}

static char *map(size_t size, int protection, int flags, int descriptor) {
  char *memory = mmap(NULL, size, protection, flags, descriptor, 0);
  CHECK(memory != MAP_FAILED);
  return memory;
}

static void load(void) {
  (void)*(volatile uint64_t *)page;
}

static void guard_page(void) {
  char *pages = map(2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  mprotect(pages + PAGE, PAGE, PROT_NONE);
  page = pages + PAGE - 3;
  expect_each_time(SIGSEGV, load);
}

static void past_end_of_file(void) {
  page = map(PAGE, PROT_READ, MAP_SHARED, fileno(tmpfile()));
  expect_each_time(SIGBUS, load);
}

static void call_page(void) {
  ((void (*)(void))(uintptr_t)page)();
}

static void wild_call(void) {
  page = map(PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  expect_each_time(SIGSEGV, call_page);
}

static void divide_badly(void) {
  static volatile int zero, least = INT_MIN, minus_one = -1, turn;
  unsigned long high = 2, low = 0;
  if (++turn % 3 == 0)
    zero = 7 / zero;
  else if (turn % 3 == 1)
    zero = least / minus_one;
  else
    __asm__ volatile("divq %2" : "+a"(low), "+d"(high) : "r"(2UL));
}

static void division(void) {
  expect_each_time(SIGFPE, divide_badly);
}

static void divide_floats(void) {
  static volatile double zero;
  static volatile long double long_zero;
  static int turn;
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_DIVBYZERO);
  lead_up();
  if (++turn % 2)
    zero = 1 / zero;
  else
    long_zero = 1 / long_zero;
}

static void floating_point_trap(void) {
  expect_each_time(SIGFPE, divide_floats);
}

static void trap(void) {
  __builtin_trap();
}

static void illegal_instruction(void) {
  expect_each_time(SIGILL, trap);
}

static void load_aligned(void) {
  __asm__ volatile("movaps (%0), %%xmm0" : : "r"(page) : "xmm0");
}

static void misaligned_vector(void) {
  page = map(PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1) + 1;
  expect_each_time(SIGSEGV, load_aligned);
}

static atomic_bool is_done;

static void *map_and_unmap(void *unused) {
  while (!is_done) {
    (void)mmap(page, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    /* To a reader this is munmap, but nothing else can take the address. */
    (void)mmap(page, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  }
  return unused;
}

static void racing_unmap(void) {
  page = map(PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  catch_signal(SIGSEGV);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, map_and_unmap, NULL) == 0);
  REPEAT_FOR(2 * ENOUGH_MILLISECONDS, attempt(load));
  is_done = true;
  pthread_join(thread, NULL);
}

/* A store that ran ahead of its time would be counted twice. */
static void shared_memory(void) {
  atomic_long *counters = (void *)map(PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
  long rounds = 0;
  REPEAT_FOR(ENOUGH_MILLISECONDS, {
    lead_up();
    counters[0]++;
    __asm__ volatile("btcq %1, (%0)" : : "r"(counters), "r"(64L * 100) : "memory", "cc");
    rounds++;
    CHECK(counters[0] == rounds && counters[100] == rounds % 2);
  });
}

/* The kernel maps some of its clock data the way drivers map a device's registers. */
static char *find_device_page(void) {
  FILE *maps = fopen("/proc/self/smaps", "r");
  char line[4096], *start = NULL;
  while (fgets(line, sizeof line, maps))
    if (strstr(line, "[vvar"))
      start = (char *)strtoul(line, NULL, 16);
    else if (start && strstr(line, "VmFlags:") && strstr(line, " io "))
      return start;
  return NULL;
}

static OPAQUE void device_memory(void) {
  enum { STATUS_SKIPPED = 77 };
  catch_signal(SIGBUS);
  page = find_device_page();
  if (!page || attempt(load))
    exit(STATUS_SKIPPED);
  REPEAT_FOR(
      ENOUGH_MILLISECONDS, for (int i = 0; i < 300; i++) {
        for (volatile int j = 0; j < 10; j++)
          continue;
        load();
      });
}

MAIN(SCENARIO(guard_page), SCENARIO(past_end_of_file), SCENARIO(wild_call), SCENARIO(division),
     SCENARIO(floating_point_trap), SCENARIO(illegal_instruction), SCENARIO(misaligned_vector),
     SCENARIO(racing_unmap), SCENARIO(shared_memory), SCENARIO(device_memory))
