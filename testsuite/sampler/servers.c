/* Programs that confine themselves, lock or move their memory, or lose the sampler on the way. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "scenario.h"

enum { PAGE = 4096, NOBODY = 65534, SMALL_STACK = 1 << 16, MEGABYTE = 1 << 20 };

static OPAQUE void busy(void) {
  keep_busy();
}

static OPAQUE void serve(void) {
  keep_busy();
}

static void expect_success(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void serve_if_child(pid_t child) {
  if (child == 0) {
    serve();
    _exit(0);
  }
  expect_success(child);
}

static void run_again(const char *scenario, char **environment) {
  execle("/proc/self/exe", "servers", scenario, NULL, environment);
  CHECK(false);
}

static void drop_privileges(void) {
  CHECK(geteuid() != 0 || (setgid(NOBODY) == 0 && setuid(NOBODY) == 0));
}

static void database(void) {
  umask(077);
  CHECK(chdir("/") == 0);
  drop_privileges();
  closefrom(3);
  busy();
  pid_t child = fork();
  if (child == 0)
    CHECK(setsid() > 0);
  serve_if_child(child);
}

static void fork_in_chroot(void) {
  CHECK(mkdir("jail", 0755) == 0 && chroot("jail") == 0 && chdir("/") == 0);
  drop_privileges();
  serve_if_child(fork());
}

static void closed_in_chroot(void) {
  busy();
  CHECK(mkdir("jail", 0755) == 0 && chroot("jail") == 0);
  closefrom(3);
  serve();
}

static void no_descriptors(void) {
  busy();
  closefrom(3);
  CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
  serve_if_child(fork());
}

static void bare_fork(void) {
  serve_if_child(_Fork());
}

static void bare_clone(void) {
  serve_if_child(syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL));
}

/* Long enough for `record` to look twice. */
static int serve_long(void *unused) {
  (void)unused;
  REPEAT_FOR(4 * ENOUGH_MILLISECONDS, work());
  return 0;
}

static void long_run(void) {
  serve_long(NULL);
}

static void clone_with_stack(void) {
  static _Alignas(16) char stack[SMALL_STACK];
  busy();
  expect_success(clone(serve_long, stack + sizeof stack, SIGCHLD, NULL));
}

static void cleared_environment(void) {
  busy();
  run_again("long_run", (char *[]){NULL});
}

static void ignore(union sigval value) {
  (void)value;
}

static void thread_of_libc(void) {
  busy();
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = ignore};
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &(timer_t){0}) == 0);
}

static void filter_call(uint32_t call, uint32_t verdict, uint32_t otherwise, unsigned flags) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, verdict), BPF_STMT(BPF_RET | BPF_K, otherwise)};
  if (geteuid() != 0)
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){4, filter}) == 0);
}

static atomic_bool is_done;

static void *work_until_done(void *unused) {
  while (!is_done)
    work();
  return unused;
}

static void filter_all_threads(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, work_until_done, NULL) == 0);
  busy();
  filter_call(SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS,
              SECCOMP_FILTER_FLAG_TSYNC);
  for (int i = 0; i < 20000; i++)
    work();
}

static void fatal_filter_and_exec(void) {
  busy();
  filter_call(SYS_process_vm_readv, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, 0);
  run_again("serve", environ);
}

static void harmless_filter_and_exec(void) {
  filter_call(SYS_reboot, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, 0);
  run_again("serve", environ);
}

static long kilobytes(const char *label) {
  char status[PAGE] = "";
  int descriptor = open("/proc/self/status", O_RDONLY);
  CHECK(read(descriptor, status, sizeof status - 1) > 0 && close(descriptor) == 0);
  return strtol(strstr(status, label) + strlen(label), NULL, 10);
}

static void *idle(void *unused) {
  pause();
  return unused;
}

static void start_small_threads(int count) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, SMALL_STACK);
  while (count--)
    CHECK(pthread_create(&(pthread_t){0}, &attributes, idle, NULL) == 0);
}

static void *map(size_t size) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void lock_with_threads(int count) {
  CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 * MEGABYTE, 8 * MEGABYTE}) == 0);
  drop_privileges();
  busy();
  void *too_much = map(8 * MEGABYTE);
  CHECK(mlockall(MCL_CURRENT) < 0 && errno == ENOMEM && munmap(too_much, 8 * MEGABYTE) == 0);
  start_small_threads(count);
  CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0 && kilobytes("VmLck:") > 1024 + 64 * count);
  start_small_threads(50 - count);
  serve();
  CHECK(map(MEGABYTE) != MAP_FAILED && map(8 * MEGABYTE) == MAP_FAILED);
}

static void locked_early(void) {
  lock_with_threads(0);
}

static void locked_late(void) {
  lock_with_threads(50);
}

static void small_address_space(void) {
  busy();
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){32 * MEGABYTE, 32 * MEGABYTE}) == 0);
  serve();
  CHECK(map(24 * MEGABYTE) != MAP_FAILED);
}

extern __attribute__((visibility("hidden"))) char __ehdr_start[], etext[];

static char *page_of(const void *address) {
  return (char *)((uintptr_t)address & -PAGE);
}

static void move_to_anonymous_memory(char *start, int flags) {
  size_t size = page_of(etext) + PAGE - start;
  char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, start, size);
  CHECK(mprotect(copy, size, PROT_READ | PROT_EXEC) == 0);
  CHECK(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == start);
  serve();
}

static void moved_text(void) {
  move_to_anonymous_memory(page_of(serve), MAP_PRIVATE);
}

static void moved_with_header(void) {
  move_to_anonymous_memory(__ehdr_start, MAP_SHARED);
}

static void writable_text(void) {
  char *start = page_of(serve);
  CHECK(mprotect(start, etext - start, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
  serve();
}

static void generated_code(void) {
  static const uint8_t count_down[] = {0xff, 0xcf, 0x75, 0xfc, 0xc3};
  busy();
  void *code = memcpy(map(PAGE), count_down, sizeof count_down);
  CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
  REPEAT_FOR(ENOUGH_MILLISECONDS, ((void (*)(int))code)(100000));
}

MAIN(SCENARIO(serve), SCENARIO(long_run), SCENARIO(database), SCENARIO(fork_in_chroot),
     SCENARIO(closed_in_chroot), SCENARIO(no_descriptors), SCENARIO(bare_fork),
     SCENARIO(bare_clone), SCENARIO(clone_with_stack), SCENARIO(cleared_environment),
     SCENARIO(thread_of_libc), SCENARIO(filter_all_threads), SCENARIO(fatal_filter_and_exec),
     SCENARIO(harmless_filter_and_exec), SCENARIO(locked_early), SCENARIO(locked_late),
     SCENARIO(small_address_space), SCENARIO(moved_text), SCENARIO(moved_with_header),
     SCENARIO(writable_text), SCENARIO(generated_code))
