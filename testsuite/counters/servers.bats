#!/usr/bin/env bats
# Programs that fork in odd ways, switch stacks, or give up their rights work and are counted.
load counts

SANDBOX='
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#define ALLOW(call) BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##call, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
static struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ALLOW(exit), ALLOW(exit_group),
  ALLOW(clone), ALLOW(set_robust_list), ALLOW(wait4), BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)};
static struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};'

needs_root() {
  [ "$(id -u)" = 0 ] || skip "only root can change its user"
}

@test "children of _Fork, clone and the system call count beside their parent, in its contexts" {
  cat >plain.c <<'END'
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>
int bare_fork(void) { return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); }
END
  "$GCC" -c plain.c
  program plain.o <<'END'
int bare_fork(void);
static int in_clone(void *unused) { REPEAT(3000000) work(); return 0; }
__attribute__((noipa)) int serve(int way) {
  static char stack[1 << 16];
  for (long i = 0, child = 0; i < 3000001 || (child ? _exit(0), 0 : 0); i++) {
    work();
    if (!i) child = !(way == 0 ? _Fork() : way == 1 ? bare_fork() : clone(in_clone, stack + sizeof stack, SIGCHLD, 0));
  }
}
int main(void) { REPEAT(6) serve(i % 3); while (wait(0) > 0) {} }
END
  record ./app
  entered serve 6 main/serve/work 30000006 in_clone/work 6000000
  equals "$(calls_of work)" 36000006
}

@test "hundreds of children share one small file, and each resets only its own counts" {
  { call_tree 10 && cat; } <<'END' | program
int main(void) {
  REPEAT(300) {
    if (!fork()) { before(); csspgo_reset(); f10(); exit(0); }
    if (i >= 3) wait(0);
  }
  while (wait(0) > 0) {}
}
END
  ./app
  [ "$(cat csspgo-raw/* | wc -c)" -lt 4000000 ]
  profgen-lite generate --format=text -o counts.txt csspgo-raw
  entered before 0 main/f10 300 work $((300 << 10))
}

@test "a child in a new namespace does not take its living ancestor for dead" {
  unshare -Upf true || skip "there are no namespaces of process ids here"
  "$GCC" -c -D_GNU_SOURCE -xc - -o jail.o <<'END'
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>
int jail(void) {
  if (fork()) return 0;
  if (unshare(CLONE_NEWUSER | CLONE_NEWPID)) _exit(1);
  for (int i = 0; i < 2; i++) if (fork()) wait(0), _exit(0);
  return 1;
}
END
  program jail.o <<'END'
int jail(void);
int main(void) {
  if (jail()) return work(), 0;
  wait(0);
  csspgo_reset();
}
END
  CSSPGO_RAW_DIR=raw ./app
  profgen-lite generate --format=text -o counts.txt raw
  entered work 1
}

@test "children that load different libraries at one address keep their targets apart" {
  for name in one two; do
    echo "void $name(void) {}" >"$name.c"
    instrument -shared -fPIC "$name.c" -o "lib$name.so"
  done
  program -rdynamic <<'END'
int main(void) {
  REPEAT(9) {
    if (fork()) { wait(0); continue; }
    ((void (*)(void))dlsym(dlopen(i % 3 ? "./libtwo.so" : "./libone.so", RTLD_NOW), i % 3 ? "two" : "one"))();
    exit(0);
  }
}
END
  record ./app
  entered main/one 3 main/two 6
  equals "$(calls_of one) $(calls_of two)" "3 6"
}

@test "fibers that move between threads" {
  [[ $("$GCC" -dumpmachine) == x86_64* ]] || skip "exact only on x86-64"
  program <<'END'
#include <ucontext.h>
enum { FIBERS = 4, TURNS = 40 };
static struct fiber { ucontext_t self, *back; char stack[1 << 15]; } fibers[FIBERS];
static pthread_barrier_t barrier;
__attribute__((noipa)) void yield(struct fiber *fiber) { swapcontext(&fiber->self, fiber->back); }
__attribute__((noipa)) void task(struct fiber *fiber) { REPEAT(TURNS) { REPEAT(200000) work(); yield(fiber); } }
static void start(int n) { task(&fibers[n]); }
static void *schedule(void *first) {
  ucontext_t here;
  if (!first) REPEAT(FIBERS) fibers[i].back = &here, swapcontext(&here, &fibers[i].self);
  REPEAT(TURNS - 1) {
    pthread_barrier_wait(&barrier);
    struct fiber *fiber = &fibers[((long)first + i) % FIBERS];
    fiber->back = &here;
    swapcontext(&here, &fiber->self);
  }
  return 0;
}
int main(void) {
  pthread_t threads[FIBERS];
  pthread_barrier_init(&barrier, 0, FIBERS);
  REPEAT(FIBERS) {
    getcontext(&fibers[i].self);
    fibers[i].self.uc_stack = (stack_t){.ss_sp = fibers[i].stack, .ss_size = sizeof fibers[i].stack};
    makecontext(&fibers[i].self, (void (*)(void))start, 1, (int)i);
  }
  REPEAT(FIBERS) pthread_create(&threads[i], 0, schedule, (void *)i);
  REPEAT(FIBERS) pthread_join(threads[i], 0);
}
END
  record ./app
  entered start/task 4 start/task/work 32000000 task/yield 160
  equals "$(calls_of work)" 32000000
}

@test "three hundred libraries at once, each of which can be unloaded" {
  echo 'void entry(void) {}' >library.c
  instrument -shared -fPIC -Wl,-Bsymbolic-functions library.c -o library.so
  # shellcheck disable=SC2046
  tee $(seq -f %g.so 300) <library.so >/dev/null
  program <<'END'
int main(void) {
  char name[20];
  void *libraries[300];
  REPEAT(300) sprintf(name, "./%ld.so", i + 1), libraries[i] = dlopen(name, RTLD_NOW);
  REPEAT(300) {
    ((void (*)(void))dlsym(libraries[i], "entry"))();
    dlclose(libraries[i]);
    sprintf(name, "./%ld.so", i + 1);
    if (dlopen(name, RTLD_NOW | RTLD_NOLOAD)) return 1;
  }
}
END
  (ulimit -n 256 && record ./app)
  entered entry 300
}

@test "libraries that each have their own runtime all have room to grow" {
  { echo "$PRELUDE" && call_tree 13; } >library.c
  instrument -shared -fPIC library.c -o one.so
  cp one.so two.so
  "$GCC" -xc - -o app <<'END'
#include <dlfcn.h>
int main(int count, char **names) { while (--count) ((void (*)(void))dlsym(dlopen(names[count], RTLD_NOW), "f13"))(); }
END
  run -0 record ./app ./one.so ./two.so
  equals "$(other_output)" ""
  entered work 16384
}

@test "a seccomp filter that kills finds no system call, however much follows it" {
  echo "$SANDBOX
int enter(void) { return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &filter); }" |
    "$GCC" -shared -fPIC -xc - -o plain.so
  { echo "$SANDBOX" && call_tree 14 && cat; } <<'END' | program ./plain.so
int enter(void);
int main(int argc, char **argv) {
  if (*argv[1] == 'l' ? enter()
                      : syscall(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_seccomp, 1, 0, &filter))
    return 9;
  int status = 0;
  if (fork()) wait(&status);
  f14();
  csspgo_dump();
  return status != 0;
}
END
  for way in library syscall; do
    run -0 record ./app "$way"
    equals "$(other_output)" ""
    entered main/f14 2 f0/work 32768
  done
  ./app library
  profgen-lite generate --format=text -o counts.txt csspgo-raw
  entered f0/work 32768
}

@test "record points at a filter that the runtime could not see coming" {
  { echo "$SANDBOX" && call_tree 14 && cat; } <<'END' | program
long (*volatile hidden)(long, ...) = syscall;
int main(void) {
  if (fork()) return wait(0) < 0;
  fprintf(stderr, "%d\n", getpid());
  hidden(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), hidden(SYS_seccomp, 1, 0, &filter);
  f3(), after(), f14();
}
END
  ulimit -c 0
  run -0 record ./app
  contains "$output" "process ${lines[0]} (app) was stopped while the runtime made a system call, perhaps by a seccomp"
  entered after 1
}

@test "a daemon may give up its descriptors, root folder, user and limits, and then fork" {
  needs_root
  { call_tree 14 && cat; } <<'END' | program
#include <sys/resource.h>
int main(void) {
  REPEAT(1024) close(i);
  if (chroot("empty") || chdir("/") || setuid(65534) || setrlimit(RLIMIT_FSIZE, &(struct rlimit){0}) ||
      setrlimit(RLIMIT_NOFILE, &(struct rlimit){0}))
    return 1;
  fork();
  f14();
  wait(0);
}
END
  mkdir empty
  run -0 record ./app
  equals "$(other_output)" ""
  entered main/f14 2 f0/work 32768
  ./app
  profgen-lite generate --format=text -o counts.txt csspgo-raw
  entered f0/work 32768
}

@test "a program may be run with no environment, or as a user who cannot reach the folder" {
  { call_tree 13 && echo 'int main(void) { f13(); }'; } | program
  run -0 record env -i sh -c './app; ./app'
  equals "$(other_output)" ""
  entered f0/work 16384
  [ ! -e csspgo-raw ]
  needs_root
  mkdir -m 700 private
  TMPDIR=private run -0 record setpriv --reuid 65534 /proc/self/fd/7 7<app
  equals "$(other_output)" ""
  entered f0/work 8192
}

@test "limits on address space and locked memory leave room, and record names who ran out" {
  { call_tree 16 && cat; } <<'END' | program
#include <sys/resource.h>
int main(int argc, char **argv) {
  long pages = 0;
  if (fscanf(fopen("/proc/self/statm", "r"), "%ld", &pages) != 1) return 1;
  printf("%d %ld\n", getpid(), pages * getpagesize() >> 20);
  fflush(stdout);
  const long limit = pages * getpagesize() + (atol(argv[1]) << 20);
  if (setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit})) return 1;
  f16();
}
END
  ulimit -v 1000000
  run -0 record ./app 32
  [ "${lines[0]#* }" -lt 6 ]
  entered work 65536
  run -0 record ./app 1
  contains "$output" "process ${lines[0]% *} (app) lost counts: it is out of memory or address space"
}

@test "counters add at most two words to a frame" {
  [[ $("$GCC" -dumpmachine) == x86_64* ]] || skip "only on x86-64"
  cat >frames.c <<'END'
extern long sink, (*hook)(long, long, long, long);
long elsewhere(long);
long plain(long n) { long below = n ? elsewhere(n - 1) : 0; sink += below; return below ^ sink; }
long keeps(long n) { return elsewhere(n - 1) ^ n; }
long many(long a, long b, long c, long d) { return hook(d, c, b, a) ^ 1; }
END
  "$GCC" -O2 -fstack-usage -c frames.c -o plain.o
  for syntax in att intel; do
    with_plugin -O2 "$ARG-instrument" -fstack-usage -masm=$syntax -c frames.c
    equals "$(join plain.su frames.su | awk '{ print $4 - $2 <= 16 }' | xargs)" "1 1 1"
  done
}

@test "a program may use musl" {
  export REALGCC=$GCC
  musl-gcc --version >/dev/null || skip "musl-gcc is absent"
  { echo "$PRELUDE" && echo 'int main(void) { fork(); REPEAT(1000) work(); wait(0); }'; } >app.c
  for linking in -static -pie; do
    GCC=musl-gcc instrument $linking app.c -o app
    record env -i ./app
    entered main/work 2000
  done
}

@test "children that are killed while they add to the file cost the others nothing" {
  { call_tree 12 && cat; } <<'END' | program
__attribute__((noipa)) void doomed(void) { for (;;) f12(); }
__attribute__((noipa)) void spared(void) { f9(); }
int main(void) {
  REPEAT(60) {
    const int victim = fork();
    if (!victim) doomed();
    if (!fork()) spared(), _exit(0);
    usleep(i * 10);
    kill(victim, SIGKILL);
  }
  while (wait(0) > 0) {}
}
END
  record ./app
  entered spared/f9 60 spared/f9/f8/f7/f6/f5/f4/f3/f2/f1/f0/work $((60 << 9))
}
