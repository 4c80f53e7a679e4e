/* random_code SEED ROUNDS: look ahead through random bytes with random registers, as a sample that
   has strayed does.  Nothing may trap, and no memory may change. */
#include <signal.h>

#include "runtime/sampler/engine.h"
#include "scenario.h"

enum { SLOT_BYTES = 32, SLOTS = 4096, DATA_BYTES = 1 << 16 };

static uint8_t code[SLOTS][SLOT_BYTES], data[DATA_BYTES];
static long rounds, ran;

/* Mostly start with the prefixes and escapes that lead to the larger opcode maps. */
static void invent(uint8_t *bytes) {
  static const char *const openings[] = {
      "",         "\x48",         "\x0f",         "\x66\x0f",     "\xf3\x0f",
      "\xf2\x0f", "\x66\x0f\x38", "\x66\x0f\x3a", "\xc5",         "\xc4\xe2",
      "\xc4\xe3", "\x62\xf1",     "\x62\xf2\x7d", "\x62\xf3\x7d", "\xf0",
      "\x64",     "\x48\x0f"};
  for (size_t i = 0; i < SLOT_BYTES; i++)
    bytes[i] = random();
  const char *opening = openings[random() % (sizeof openings / sizeof *openings)];
  for (size_t i = 0; opening[i]; i++)
    bytes[i] = opening[i];
}

static uint64_t random_value(void) {
  static const uint64_t edges[] = {0, 1, UINT64_MAX, INT64_MIN, 0x80000000, 0xffffffff, 0x80};
  return random() % 3 ? (uintptr_t)data + random() % DATA_BYTES
                      : edges[random() % (sizeof edges / sizeof *edges)];
}

static void run_batch(struct engine *engine, const ucontext_t *context) {
  for (size_t i = 0; i < SLOTS; i++)
    invent(code[i]);
  snapshot_clear(&engine->modules.images);
  translations_clear(&engine->translations, &engine->machine);
  const struct lookahead lookahead = {&engine->machine, &engine->translations, &engine->modules,
                                      &engine->data};
  for (size_t i = 0; i < SLOTS; i++) {
    CHECK(machine_load(&engine->machine, context));
    for (size_t reg = 0; reg < ZERO; reg++)
      engine->machine.registers[reg] = random_value();
    engine->machine.pc = (uintptr_t)code[i];
    snapshot_clear(&engine->data);
    look_ahead(&lookahead, 100, &engine->sample);
    ran += engine->machine.pc != (uintptr_t)code[i];
  }
}

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  struct engine *engine = engine_new();
  CHECK(engine && engine->can_look_ahead);
  engine->data.thread = engine->modules.images.thread = gettid();
  engine->modules.list[engine->modules.count++] = (struct module){
      .start = (uintptr_t)code, .end = (uintptr_t)(code + SLOTS), .header = 1, .inspected = true};
  for (long done = 0; done < rounds; done += SLOTS)
    run_batch(engine, context);
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  srandom(strtoul(argv[1], NULL, 10));
  rounds = strtol(argv[2], NULL, 10);
  for (size_t i = 0; i < DATA_BYTES; i++)
    data[i] = i % 251;
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
  sigfillset(&action.sa_mask);
  sigaction(SIGUSR1, &action, NULL);
  raise(SIGUSR1);
  for (size_t i = 0; i < DATA_BYTES; i++)
    CHECK(data[i] == i % 251);
  CHECK(ran > rounds / 10);
  return 0;
}
