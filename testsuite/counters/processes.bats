#!/usr/bin/env bats
# Counters lose nothing to threads, processes, signals, libraries and crashes.
load counts

@test "many threads at once, and thousands of short ones in bounded memory" {
  program <<'END'
static void *loop(void *n) { REPEAT((long)n) work(); return 0; }
static void *quit(void *n) { work(); pthread_exit(0); }
int main(void) {
  pthread_t threads[40];
  REPEAT(40) pthread_create(&threads[i], 0, loop, (void *)500000);
  REPEAT(40) pthread_join(threads[i], 0);
  REPEAT(4000) pthread_create(threads, 0, quit, 0), pthread_join(*threads, 0);
}
END
  ./app
  profgen-lite generate --format=text -o counts.txt csspgo-raw
  entered loop/work 20000000 quit/work 4000 quit 4000
  [ "$(cat csspgo-raw/* | wc -c)" -le 524288 ]
}

@test "memory stays bounded when the oldest of many threads is always the one to end" {
  program <<'END'
enum { ALIVE = 40, ALL = 4000 };
static sem_t started, stop[ALIVE];
static void *serve(void *own) { work(); sem_post(&started); sem_wait(own); return 0; }
int main(void) {
  pthread_t threads[ALIVE];
  sem_init(&started, 0, 0);
  REPEAT(ALIVE) sem_init(&stop[i], 0, 0);
  REPEAT(ALL + ALIVE) {
    int place = i % ALIVE;
    if (i >= ALIVE) sem_post(&stop[place]), pthread_join(threads[place], 0);
    if (i < ALL) pthread_create(&threads[place], 0, serve, &stop[place]), sem_wait(&started);
  }
}
END
  ./app
  profgen-lite generate --format=text -o counts.txt csspgo-raw
  entered serve/work 4000
  [ "$(cat csspgo-raw/* | wc -c)" -le 524288 ]
}

@test "parents and children that count at the same time lose nothing" {
  program <<'END'
int main(void) {
  REPEAT(1000) work();
  REPEAT(3) fork();
  REPEAT(5000000) work();
  while (wait(0) > 0) after();
}
END
  record ./app
  entered main 1 work 40001000 after 7
  equals "$(calls_of work)" 40001000
}

@test "fork counts nothing twice; exec and _exit lose nothing" {
  program <<'END'
static void *spin(void *stop) { while (!*(volatile int *)stop) ; return 0; }
__attribute__((noipa)) int split(int n) { before(); int pid = n % 4 ? fork() : _Fork(); after(); return pid; }
int main(int argc, char **argv) {
  if (argc > 1) { REPEAT(7) work(); return 0; }
  pthread_t thread; int stop = 0;
  pthread_create(&thread, 0, spin, &stop);
  REPEAT(100) work();
  for (int n = 0; n < 12; n++) {
    if (!split(n)) { REPEAT(1000) work(); if (n % 2) execl(*argv, *argv, "again", NULL); _exit(0); }
    wait(0);
  }
  stop = 1;
  pthread_join(thread, 0);
}
END
  record ./app
  entered main 7 split 12 split/before 12 split/after 24 main/work 12142 spin 1
  equals "$(calls_of work) $(calls_of wait) $(calls_of execl)" "12142 12 6"
}

@test "signal handlers that run the code they interrupt" {
  program <<'END'
static volatile long signals;
void (*volatile targets[])(void) = {before, after};
static void handler(int number) { work(); targets[0](); signals++; }
int main(void) {
  long rounds = 0;
  targets[0](), targets[1]();
  signal(SIGALRM, handler);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, 0);
  for (; signals < 1000; rounds++) work(), targets[1]();
  signal(SIGALRM, SIG_IGN);
  printf("%ld %ld\n", rounds, signals);
}
END
  record ./app >totals
  read -r rounds signals <totals
  entered work $((rounds + signals)) handler "$signals" after $((rounds + 1))
  equals "$(calls_of work)" $((rounds + signals))
}

@test "shared libraries, also when another is loaded in the place of one that was closed" {
  for name in linked one two; do
    echo "__attribute__((noipa)) static void in_$name(void) {} void $name(void) { in_$name(); }" >"$name.c"
    instrument -shared -fPIC "$name.c" -o "lib$name.so"
  done
  for export in -rdynamic -Wl,--no-export-dynamic; do
    program "$export" ./liblinked.so <<'END'
void linked(void);
int main(void) {
  REPEAT(30) {
    void *library = dlopen(i % 3 ? "./libtwo.so" : "./libone.so", RTLD_NOW);
    ((void (*)(void))dlsym(library, i % 3 ? "two" : "one"))();
    dlclose(library);
    linked();
  }
}
END
    record ./app
    entered main/linked/in_linked 30 main/one/in_one 10 main/two/in_two 20
    equals "$(calls_of one) $(calls_of two)" "10 20"
  done
}

@test "a program that is not instrumented may load and close a library that is, again and again" {
  echo 'void entry(void) {}' >library.c
  instrument -shared -fPIC library.c -o library.so
  { echo "$PRELUDE" && cat; } <<'END' | "$GCC" -I"$ROOT/runtime" -xc - -pthread -o app
static void *use(void *unused) {
  void *library = dlopen("./library.so", RTLD_NOW);
  ((void (*)(void))dlsym(library, "entry"))();
  dlclose(library);
  return 0;
}
int main(void) { pthread_t t; REPEAT(300) pthread_create(&t, 0, use, 0), pthread_join(t, 0); return !fork() ? 0 : wait(0) < 0; }
END
  (ulimit -n 256 && record ./app)
  entered entry 300
}

@test "a library with the first release's runtime keeps its own entry points, and gives a warning" {
  "$GCC" -shared -fPIC -xc - -o libold.so <<'END'
static int calls;
void __csspgo_load(void) {}
void __csspgo_enter(void) { calls++; }
void __csspgo_link(void) { calls++; }
void __csspgo_unload(void) { calls++; }
int entry(void) { __csspgo_load(), __csspgo_load(), __csspgo_enter(), __csspgo_link(), __csspgo_unload(); return calls; }
END
  program ./libold.so <<<'int entry(void); int main(void) { work(); return entry() != 3; }'
  run -0 record ./app
  equals "$(other_output)" \
    "csspgo: warning: a library was instrumented by an earlier version, and is not counted; build it again"
  entered work 1
}

@test "a crash or SIGKILL leaves the counts so far" {
  program <<'END'
int *volatile nowhere;
__attribute__((noipa)) void serve(int n, int crash) {
  before();
  if (n == 999) crash ? *nowhere = 0 : raise(SIGKILL);
  after();
}
int main(int argc, char **argv) { REPEAT(5000) serve(i, argc > 1); }
END
  run -137 record ./app
  entered main 1 serve 1000 before 1000 after 999
  ulimit -c 0
  run -139 record ./app crash
  entered main 1 before 1000 after 999
  [[ $(entries serve) =~ ^(999|1000)$ ]]
}

@test "a process that is killed at any instruction is off by at most one for each live frame" {
  program <<'END'
static volatile long *tally;
static inline void often(void) { tally[0]++; }
static inline void seldom(void) { tally[1]++; }
static inline void never(void) { tally[2]++; }
__attribute__((noipa)) void step(long n) { if (n < 0) never(); else if (n % 3) often(); else seldom(); }
int main(void) {
  tally = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int child = fork();
  for (long n = 0; !child; n++) step(n);
  while (tally[1] < 1000) usleep(100);
  kill(child, SIGKILL);
  wait(0);
  printf("often %ld\nseldom %ld\nnever %ld\n", tally[0], tally[1], tally[2]);
}
END
  for _ in {1..10}; do
    record ./app >tally
    equals "$(wc -l <tally)" 3
    while read -r name truth; do
      [[ $(($(entries "$name") - truth)) =~ ^(-1|0|1)$ ]]
    done <tally
  done
}

@test "csspgo_reset leaves out the start-up of every thread, but not what csspgo_dump kept" {
  program <<'END'
static volatile long phase, done;
static void *busy(void *unused) { while (!phase) before(); REPEAT(50) work(); done = 1; return 0; }
int main(int argc, char **argv) {
  pthread_t thread;
  REPEAT(3) after();
  if (argc > 1) csspgo_dump();
  pthread_create(&thread, 0, busy, 0);
  REPEAT(1000000) before();
  csspgo_reset();
  phase = 1;
  pthread_join(thread, 0);
  REPEAT(20) after();
  csspgo_dump();
  csspgo_dump();
  raise(SIGKILL);
}
END
  run -137 record ./app
  entered work 50 after 20 main/before 0 main 0
  run -137 record ./app keep
  entered work 50 after 23 main/before 0 main 1
}

@test "csspgo_reset and csspgo_dump do nothing in the optimised build" {
  program <<'END'
int main(void) { before(); csspgo_reset(); work(); csspgo_dump(); }
END
  record ./app
  optimize counts.txt "$ARG-max-stale=0" -I"$ROOT/runtime" app.c -L"$BUILD" -lcsspgo-rt -o optimized
  run -0 ./optimized
  equals "$output" ""
  [ ! -e csspgo-raw ]
}

@test "a folder that cannot be written, or a file that cannot grow, gives one warning" {
  {
    call_tree 12
    echo 'int main(void) { f12(); if (fork()) wait(0), puts("done"); else f12(); }'
  } | program
  touch file
  CSSPGO_RAW_DIR=file/below run -0 --separate-stderr ./app
  equals "$output" "done"
  equals "${stderr:?}" "csspgo: warning: cannot write counters in $PWD/file/below/: Not a directory; counts of this process will be missing"

  run -0 record bash -c 'ulimit -f 200 && exec ./app'
  equals "$(grep -c 'csspgo: warning.*File too large' <<<"$output")" 1
  contains "$output" "1 of 1 raw files could not grow"
  entered f12 1
}

@test "a disk that fills up, or is full from the start, gives one warning" {
  unshare --mount --map-root-user true || skip "no mount namespace can be had"
  { call_tree 12 && echo 'int main(void) { f12(); puts("done"); }'; } | program
  mkdir small
  CSSPGO_RAW_DIR=small unshare --mount --map-root-user sh -ec 'mount -t tmpfs -o size=200k tmpfs small
    ./app >filling 2>&1
    ./app >full 2>&1
    cp -r small raw'
  for log in filling full; do
    equals "$(<$log)" "csspgo: warning: cannot write counters in $PWD/small/: No space left on device; counts of this process will be missing
done"
  done
  run -0 profgen-lite generate --format=text -o counts.txt raw
  contains "$output" "1 of 1 raw files could not grow"
  entered f12 1
}

@test "a daemon may close every descriptor and change folder" {
  {
    call_tree 11
    cat <<'END'
int main(void) {
  FILE *mine = fopen("mine", "w");
  dup2(fileno(mine), 200);
  if (chdir("/")) return 1;
  f11();
  if (!fork()) after(); else wait(0);
}
END
  } | program
  CSSPGO_RAW_DIR=deep/raw ./app
  profgen-lite generate --format=text -o counts.txt deep
  entered work 2048 after 1
  [ ! -s mine ]
}

@test "a set-uid program ignores the environment" {
  [ "$(id -u)" = 0 ] || skip "only root can make a set-uid program for another user"
  program <<'END'
int main(void) { work(); return geteuid() == getuid(); }
END
  chown nobody app
  chmod u+s app
  mkdir -m 777 chosen
  CSSPGO_MEMORY_MB=lots CSSPGO_RAW_DIR=chosen run ./app
  [ "$status" = 0 ] || skip "this file system ignores set-uid"
  [[ $output != *CSSPGO_MEMORY_MB* && $output != *chosen* ]]
  equals "$(ls -A chosen)" ""
}
