/* stepper PROGRAM [ARGUMENT...]: single-step an x86-64 program from its first breakpoint on, and
   write all of its run to descriptor 3 as branch records with stacks, in perf's text.  Successive
   records share one branch, so each range appears once and the counts are exact. */
#include <Zydis/Zydis.h>
#include <err.h>
#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RECORD_LENGTH = 32, TRACE_DESCRIPTOR = 3 };

struct recorder {
  FILE *out;
  GArray *stack; /* Return addresses, outermost first. */
  struct {
    uint64_t from, to;
  } branches[RECORD_LENGTH];
  int length;
};

static void print_mappings(FILE *out, pid_t child) {
  g_autofree char *path = g_strdup_printf("/proc/%d/maps", child);
  g_autofree char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, NULL))
    errx(EXIT_FAILURE, "cannot read %s", path);
  g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
  for (char **line = lines; *line; line++) {
    char *at = *line;
    if (!strstr(at, " r-xp ") || !strchr(at, '/'))
      continue;
    const uint64_t start = strtoull(at, &at, 16), end = strtoull(at + 1, &at, 16);
    const uint64_t offset = strtoull(at + strlen(" r-xp "), NULL, 16);
    fprintf(out,
            "PERF_RECORD_MMAP2 %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64
            " 00:00 0 0]: r-xp %s\n",
            child, child, start, end - start, offset, strchr(at, '/'));
  }
}

static void print_record(struct recorder *recorder) {
  fprintf(recorder->out, "\t%16" PRIx64 "\n", recorder->branches[recorder->length - 1].to);
  for (unsigned i = recorder->stack->len; i-- > 0;)
    fprintf(recorder->out, "\t%16" PRIx64 "\n", g_array_index(recorder->stack, uint64_t, i));
  for (int i = recorder->length; i-- > 0;)
    fprintf(recorder->out, " %#" PRIx64 "/%#" PRIx64 "/P/-/-/0 ", recorder->branches[i].from,
            recorder->branches[i].to);
  fputs("\n\n", recorder->out);
  recorder->branches[0] = recorder->branches[recorder->length - 1];
  recorder->length = 1;
}

static ZydisDecodedInstruction decode(pid_t child, uint64_t address) {
  const long words[] = {ptrace(PTRACE_PEEKTEXT, child, address, 0),
                        ptrace(PTRACE_PEEKTEXT, child, address + sizeof(long), 0)};
  ZydisDecoder decoder;
  ZydisDecodedInstruction instruction;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeInstruction(&decoder, NULL, words, sizeof words, &instruction)))
    errx(EXIT_FAILURE, "cannot decode the instruction at %#" PRIx64, address);
  return instruction;
}

static void record(struct recorder *recorder, const ZydisDecodedInstruction *instruction,
                   uint64_t from, uint64_t to) {
  const ZydisInstructionCategory category = instruction->meta.category;
  const uint64_t next = from + instruction->length;
  if (category == ZYDIS_CATEGORY_CALL)
    g_array_append_val(recorder->stack, next);
  else if (category == ZYDIS_CATEGORY_RET && recorder->stack->len)
    g_array_set_size(recorder->stack, recorder->stack->len - 1);
  else if (to == next || to == from)
    return;
  recorder->branches[recorder->length].from = from;
  recorder->branches[recorder->length].to = to;
  if (++recorder->length == RECORD_LENGTH)
    print_record(recorder);
}

/* The address at which CHILD stopped, or 0 if it has exited. */
static uint64_t wait_for_stop(pid_t child) {
  int status;
  struct user_regs_struct registers;
  if (waitpid(child, &status, 0) != child || (WIFEXITED(status) && WEXITSTATUS(status)) ||
      WIFSIGNALED(status) || (WIFSTOPPED(status) && WSTOPSIG(status) != SIGTRAP))
    errx(EXIT_FAILURE, "the program failed");
  return ptrace(PTRACE_GETREGS, child, 0, &registers) == 0 ? registers.rip : 0;
}

int main(int argc, char **argv) {
  struct recorder recorder = {.out = fdopen(TRACE_DESCRIPTOR, "w"),
                              .stack = g_array_new(false, false, sizeof(uint64_t))};
  if (argc < 2 || !recorder.out)
    errx(EXIT_FAILURE, "usage: stepper PROGRAM [ARGUMENT...] 3>TRACE");
  const pid_t child = fork();
  if (child == 0) {
    setenv("LD_BIND_NOW", "1", true);
    if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
      execv(argv[1], argv + 1);
    err(EXIT_FAILURE, "%s", argv[1]);
  }
  wait_for_stop(child);
  ptrace(PTRACE_CONT, child, 0, 0);
  uint64_t address = wait_for_stop(child);
  print_mappings(recorder.out, child);
  while (address) {
    const ZydisDecodedInstruction instruction = decode(child, address);
    ptrace(PTRACE_SINGLESTEP, child, 0, 0);
    const uint64_t next = wait_for_stop(child);
    if (next)
      record(&recorder, &instruction, address, next);
    address = next;
  }
  if (recorder.length > 1)
    print_record(&recorder);
  return fclose(recorder.out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
