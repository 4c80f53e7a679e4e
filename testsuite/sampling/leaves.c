/* A leaf that has no frame even with -fno-omit-frame-pointer, and callers that have one.  An
   argument of -t runs them in a thread, and any other is a program to run in a child first. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))

#ifndef ROUNDS
#define ROUNDS 10000000
#endif

enum { STEPS = ROUNDS < 1000 ? 3 : 1000 };

static volatile int sink;

APART void leaf(void) {
  for (int i = 0; i < STEPS; i++)
    sink++;
}

APART void once(void) {
  leaf();
  sink++;
}

APART void twice(void) {
  leaf();
  leaf();
  sink++;
}

APART void indirect(void) {
  leaf();
  sink += 2;
}

static void (*volatile const pointer)(void) = indirect;

APART void *work(void *result) {
  for (int i = 0; i < ROUNDS / STEPS; i++) {
    once();
    twice();
    pointer();
  }
  return result;
}

int main(int argc, char **argv) {
  pthread_t thread;
  if (argc > 1 && strcmp(argv[1], "-t") == 0)
    return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
  if (argc > 1 && fork() == 0)
    _exit(execv(argv[1], argv + 1));
  wait(NULL);
  return work(NULL) != NULL;
}
