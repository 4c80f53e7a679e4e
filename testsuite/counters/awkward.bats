#!/usr/bin/env bats
# Code that does not simply call and return.
load counts

@test "programs that rely on tail calls still run" {
  build app.cc <<'END'
extern "C" {
__attribute__((noipa)) long odd(long n);
static inline long step(long n) { return n - 1; }
struct local { long n; };
__attribute__((noipa)) long even(long n) { local copy = {n}; return copy.n ? odd(step(n)) : 1; }
long (*volatile next)(long) = even;
long odd(long n) { if (n % 3 == 0) return n ? even(n - 1) : 0; return next(n - 1); }
__attribute__((noipa)) long sum(long n) { return n ? n + sum(n - 1) : 0; }
}
int main() { return !(even(4000000) == 1 && sum(4000000) == 8000002000000); }
END
  (ulimit -s 1024 && record ./app)
  entered main/even 2000001 main/even/odd 2000000 main/sum 4000001
}

@test "computed goto, asm goto and nested functions" {
  build app.c <<'END'
static inline void added(void) {}
static inline void doubled(void) {}
static inline void jumped(void) {}
static inline void escaped(void) {}
__attribute__((noipa)) int interpret(const char *code) {
  static void *const labels[] = {&&stop, &&add, &&twice};
  int value = 0;
  goto *labels[*code++ - '0'];
add: added(); value++;
  if (value < 9) goto *labels[*code++ - '0'];
twice: doubled(); value *= 2; goto *labels[*code++ - '0'];
stop: return value;
}
__attribute__((noipa)) void maybe_jump(int n) {
#ifdef __x86_64__
  asm goto("test %0, %0; jnz %l1" : : "r"(n) : "cc" : away);
#else
  if (n) goto away;
#endif
  return;
away: jumped();
}
__attribute__((noipa)) void nested(int n) {
  __label__ out;
  __attribute__((noinline)) void inner(void) { if (n % 5 == 0) goto out; }
  inner();
  return;
out: escaped();
}
int main(void) {
  for (int i = 0; i < 100; i++) interpret("11212110"), maybe_jump(i % 4), nested(i);
}
END
  record ./app
  entered interpret/added 500 interpret/doubled 400 maybe_jump/jumped 75 nested/escaped 20
}

@test "setjmp, __builtin_setjmp and vfork return twice" {
  for level in -O0 -O2; do
    build app.c "$level" <<'END'
#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>
static inline void first(void) {}
static inline void second(void) {}
static inline void survived(void) {}
static inline void child(void) {}
static inline void parent(void) {}
static jmp_buf plain;
static void *builtin[5];
__attribute__((noipa)) void leave(int n) { if (n % 3 == 0) longjmp(plain, 1); survived(); }
__attribute__((noipa)) void leave_builtin(void) { __builtin_longjmp(builtin, 1); }
void with_plain(int n) { if (setjmp(plain)) second(); else first(), leave(n), survived(); }
void with_builtin(void) { if (__builtin_setjmp(builtin)) second(); else first(), leave_builtin(); }
void with_vfork(void) { if (!vfork()) child(), _exit(0); parent(); wait(0); }
int main(void) { for (int i = 0; i < 30; i++) with_plain(i), with_builtin(), with_vfork(); }
END
    record ./app
    entered with_plain/first 30 with_plain/second 10 with_plain/survived 20 leave/survived 20 \
      with_builtin/first 30 with_builtin/second 30 with_vfork/child 30 with_vfork/parent 30 \
      with_vfork 30
  done
}

@test "coroutines" {
  build app.cc -std=c++20 -fcoroutines <<'END'
#include <coroutine>
extern "C" { inline void resumed() {} inline void finished() {} }
struct task {
  struct promise_type {
    task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};
task count(int n) { while (n--) { co_await std::suspend_always{}; resumed(); } finished(); }
int main() {
  for (int i = 0; i < 10; i++) {
    task t = count(i);
    while (!t.handle.done()) t.handle.resume();
    t.handle.destroy();
  }
}
END
  record ./app
  entered resumed 45 finished 10
}

@test "OpenMP's loops, tasks and lanes" {
  build app.c -fopenmp <<'END'
static inline void iteration(void) {}
static inline void task(void) {}
static inline void lane(void) {}
int main(void) {
  int sum = 0;
#pragma omp parallel for num_threads(3) schedule(dynamic, 7)
  for (int i = 0; i < 100000; i++) iteration();
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int i = 0; i < 100; i++) {
#pragma omp task
    task();
  }
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < 500; i++) lane(), sum += i;
  return !sum;
}
END
  record ./app
  entered iteration 100000 task 100 main/lane 500
}

@test "aliases, thunks, non-ASCII names and asm labels are counted, and their counts apply" {
  build app.cc <<'END'
static volatile int sink;
extern "C" {
__attribute__((noipa)) void original() { sink = 1; }
void other_name() __attribute__((alias("original")));
__attribute__((noipa)) void größe() { sink = 2; }
void labelled() asm("label.with$signs");
__attribute__((noipa)) void labelled() { sink = 3; }
void (*volatile pointer)() = other_name;
}
struct first { virtual void pad() {} };
struct second { virtual void f() = 0; };
struct shifted : first, second { void f() override { sink = 4; } };
struct shared : virtual second { int n; void f() override { sink = 5; } };
int main() {
  shifted a; shared b; second *volatile objects[] = {&a, &b, &b};
  for (int i = 0; i < 3000; i++) other_name(), pointer(), größe(), labelled(), objects[i % 3]->f();
}
END
  record ./app
  # shellcheck disable=SC2016 # The dollar is part of the name.
  local label='label.with$signs'
  entered main/original 6000 main/größe 3000 "main/$label" 3000 main/_ZN7shifted1fEv 1000 \
    main/_ZN6shared1fEv 2000
  equals "$(calls_of _ZN7shifted1fEv) $(calls_of _ZN6shared1fEv)" "1000 2000"
  optimize counts.txt -c app.cc
  for name in original größe "$label"; do
    contains "$(objdump -t app.o | grep -F " $name")" .text.hot
  done
}

@test "constructors and destructors are counted, and main is not under them" {
  echo '#include <unistd.h>
__attribute__((constructor)) static void elsewhere() { getpid(); }' >elsewhere.cc
  for flags in -O0 -O2 -flto; do
    build app.cc elsewhere.cc "$flags" <<'END'
#include <unistd.h>
extern "C" {
inline void built() {}
inline void destroyed() {}
__attribute__((constructor(101))) void first() { getpid(); }
__attribute__((destructor(102))) void last_but_one() { getpid(); }
__attribute__((destructor(101))) void last() { getpid(); }
}
struct global { global() { built(); } ~global() { destroyed(); } } object;
int main() { getpid(); }
END
    record ./app
    entered built 1 destroyed 1
    equals "$(contexts | grep -v ^_GLOBAL__sub_I_ | xargs)" \
      "_ZL9elsewherev 1 _ZN6globalD2Ev 1 _ZN6globalD2Ev/destroyed 1 first 1 last 1 last_but_one 1 main 1"
  done
}

@test "IFUNC resolvers and what they call run before there are threads" {
  cat >resolvers.c <<'END'
static int fast(void) { return 0; }
__attribute__((noinline)) static int probe(void) { static volatile int answer = 1; return answer; }
int elsewhere(void);
static int (*resolve(void))(void) { return probe() && ELSEWHERE ? fast : 0; }
int chosen(void) __attribute__((ifunc("resolve")));
#ifdef __x86_64__
__attribute__((target_clones("default", "avx2")))
#endif
int cloned(int n) { return n; }
int main(void) { return chosen() + cloned(0) + !elsewhere(); }
END
  cat >elsewhere.c <<'END'
__attribute__((noipa)) static int deeper(void) { return 1; }
int (*volatile indirect)(void) = deeper;
int elsewhere(void) { return deeper() * indirect(); }
END
  for flags in '-DELSEWHERE=elsewhere()' '-DELSEWHERE=1 -static -O0'; do
    # shellcheck disable=SC2086
    instrument $flags resolvers.c elsewhere.c -o app
    record ./app
    entered main/fast 1 main/cloned 1 main/elsewhere/deeper 2
    run ! grep -q '^#| function \(resolve\|probe\) ' counts.txt
  done
}

@test "no_profile_instrument_function and naked functions get no code, and their callees lose nothing" {
  build app.c -save-temps=obj <<'END'
static volatile int sink;
static void helper(void) { sink++; }
__attribute__((no_profile_instrument_function, noinline)) void quiet(void) { helper(); }
__attribute__((no_profile_instrument_function, noinline)) int alone(int n) { return n ? sink : 0; }
#ifdef __x86_64__
__attribute__((naked)) int bare(void) { asm("xor %eax, %eax; ret"); }
#else
__attribute__((no_profile_instrument_function)) int bare(void) { return 0; }
#endif
int main(void) { quiet(); quiet(); return alone(0) + bare(); }
END
  record ./app
  entered helper 2
  run ! grep -q '^#| function \(quiet\|alone\|bare\) ' counts.txt
  for name in alone bare; do
    run -0 sed -n "/^$name:/,/\.size/p" app*.s
    [[ $output == *ret* && $output != *csspgo* ]]
  done
}

@test "a program may replace malloc and libc's wrappers with instrumented code" {
  build app.c -fno-builtin <<'END'
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
static char heap[1 << 24] __attribute__((aligned(16)));
static size_t used, allocations;
void *malloc(size_t size) { allocations++; return heap + (used += (size + 15) & -16) - ((size + 15) & -16); }
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *old, size_t size) { abort(); }
void free(void *block) {}
int open(const char *path, int flags, ...) { abort(); }
void *mmap(void) { abort(); }
void *memcpy(void *to, const void *from, size_t size) { abort(); }
size_t strlen(const char *text) { abort(); }
static void *work(void *unused) { free(malloc(10)); return unused; }
__attribute__((noipa)) static int saved_errno(void) { return errno; }
static void early(void) { free(malloc(1)); sched_yield(); }
__attribute__((section(".preinit_array"), used)) static void (*before_libc)(void) = early;
int main(void) {
  pthread_t thread;
  for (int i = 0; i < 20; i++) pthread_create(&thread, 0, work, 0), pthread_join(thread, 0);
  printf("allocations: ");
  printf("%zu\n", allocations);
  errno = EDOM;
  return saved_errno() != EDOM;
}
END
  run -0 record ./app
  entered malloc "${lines[0]#* }" work/malloc 20 early/malloc 1
  contexts | grep -x 'main 1'
}

@test "const functions are called as often as the source says, and debug information changes nothing" {
  build app.c -fcompare-debug -fsanitize=undefined <<'END'
__attribute__((const, noinline)) int square(int n) { return n * n; }
int main(int argc, char **argv) {
  int sum = 0;
  for (int i = 0; i < 100; i++) sum += square(argc);
  return sum != 100;
}
END
  record ./app
  entered main/square 100
}

@test "ThreadSanitizer sees no race when a thread takes over the counters of another" {
  echo 'int main(void) {}' | "$GCC" -fsanitize=thread -xc - -o plain && ./plain ||
    skip "ThreadSanitizer does not work here"
  build app.c -fsanitize=thread <<'END'
#include <pthread.h>
#include <unistd.h>
static int finished;
__attribute__((noipa)) void work(void) {}
void (*volatile pointer)(void) = work;
static void *serve(void *unused) { pointer(); __atomic_fetch_add(&finished, 1, __ATOMIC_RELAXED); return 0; }
int main(void) {
  for (int i = 0; i < 20; i++) {
    pthread_t thread;
    pthread_create(&thread, 0, serve, 0);
    pthread_detach(thread);
    do usleep(1000); while (__atomic_load_n(&finished, __ATOMIC_RELAXED) <= i);
  }
}
END
  run -0 record ./app
  equals "$(other_output)" ""
  entered serve/work 20
}
