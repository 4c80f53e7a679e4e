/* Programs with threads, children, strong views on descriptors, or a sandbox. */
#include <fcntl.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>

#include "scenario.h"

static OPAQUE void busy(void) {
  keep_busy();
}

static OPAQUE void *posix_worker(void *argument) {
  keep_busy();
  return argument;
}

static OPAQUE int c11_worker(void *argument) {
  keep_busy();
  return *(int *)argument;
}

static void threads(void) {
  pthread_t posix[3];
  thrd_t c11;
  int answer = 42, result;
  for (int i = 0; i < 3; i++)
    CHECK(pthread_create(&posix[i], NULL, posix_worker, &posix[i]) == 0);
  CHECK(thrd_create(&c11, c11_worker, &answer) == thrd_success);
  CHECK(thrd_join(c11, &result) == thrd_success && result == answer);
  for (int i = 0; i < 3; i++) {
    void *returned;
    CHECK(pthread_join(posix[i], &returned) == 0 && returned == &posix[i]);
  }
}

static void main_leaves_first(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, posix_worker, NULL) == 0);
  pthread_exit(NULL);
}

static int count_lines(const char *path) {
  FILE *file = fopen(path, "r");
  int lines = 0;
  for (int c; file && (c = getc(file)) != EOF;)
    lines += c == '\n';
  if (file)
    fclose(file);
  return lines;
}

static void *leave(void *exits) {
  if (exits)
    pthread_exit(NULL);
  return NULL;
}

static void many_short_threads(void) {
  for (int i = 0; i < 500; i++) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, leave, i % 2 ? &thread : NULL) == 0);
    pthread_join(thread, NULL);
  }
  CHECK(count_lines("/proc/self/maps") < 150 && count_lines("/proc/self/timers") < 20);
  busy();
}

static void expect_success(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static OPAQUE void in_child(void) {
  keep_busy();
}

static void fork_and_exec(void) {
  busy();
  pid_t child = fork();
  if (child == 0) {
    in_child();
    execl("/proc/self/exe", "processes", "main_leaves_first", NULL);
    CHECK(false);
  }
  expect_success(child);
}

static atomic_bool is_done;

static OPAQUE void *work_until_done(void *unused) {
  while (!is_done)
    work();
  return unused;
}

static void fork_amid_samples(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, work_until_done, NULL) == 0);
  for (int i = 0; i < 20; i++) {
    pid_t child = fork();
    if (child == 0) {
      REPEAT_FOR(10, work());
      _exit(0);
    }
    expect_success(child);
  }
  is_done = true;
  pthread_join(thread, NULL);
}

static void closed_descriptors(void) {
  CHECK(chdir("/") == 0);
  closefrom(3);
  busy();
  CHECK(open("/dev/null", O_RDONLY) == 3);
}

static void reused_descriptors(void) {
  REPEAT_FOR(20, work());
  closefrom(3);
  CHECK(open("own", O_WRONLY | O_CREAT, 0666) == 3);
  for (int descriptor = 1000; descriptor < 1020; descriptor++)
    CHECK(dup2(3, descriptor) == descriptor);
  busy();
  for (int descriptor = 1000; descriptor < 1020; descriptor++) {
    struct stat status;
    CHECK(fstat(descriptor, &status) == 0 && status.st_size == 0);
  }
}

static void file_size_limit(void) {
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, 300000}) == 0);
  busy();
}

static void killed(void) {
  busy();
  raise(SIGKILL);
}

static void strict_sandbox(void) {
  busy();
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
  for (int i = 0; i < 20000; i++)
    work();
  syscall(SYS_exit, 0);
}

MAIN(SCENARIO(busy), SCENARIO(threads), SCENARIO(main_leaves_first), SCENARIO(many_short_threads),
     SCENARIO(fork_and_exec), SCENARIO(fork_amid_samples), SCENARIO(closed_descriptors),
     SCENARIO(reused_descriptors), SCENARIO(file_size_limit), SCENARIO(killed),
     SCENARIO(strict_sandbox))
