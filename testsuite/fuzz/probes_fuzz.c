/* Any bytes as a program with probes, whose every call then leads to every binary function. */
#include "profile/collect/elf/binaries.h"
#include "profile/collect/samples/attribute.h"
#include "testsuite/fuzz/memory_file.h"

enum { MAX_SAMPLES = 500 };

static void add_sample(struct sample_counts *counts, const struct branch_insn *call,
                       const struct extent *callee) {
  const struct trace_frame frames[] = {{callee->start, NULL}, {call->end, NULL}};
  const struct branch branches[] = {{callee->end - 1, callee->start},
                                    {call->address, callee->start}};
  g_autoptr(GArray) stack = g_array_new(false, false, sizeof *frames);
  g_autoptr(GArray) record = g_array_new(false, false, sizeof *branches);
  g_array_append_vals(stack, frames, G_N_ELEMENTS(frames));
  const struct trace_sample sample = {NO_PROCESS, 1, true, stack, record};
  sample_counts_add(counts, &sample, true);
  g_array_append_vals(record, branches, G_N_ELEMENTS(branches));
  sample_counts_add(counts, &sample, false);
}

static void sample_everything(const struct code *code, bool with_branches) {
  struct sample_counts *counts = sample_counts_new(code);
  unsigned samples = 0;
  FOR_EACH_ELEMENT (const struct extent, caller, code->extents)
    FOR_EACH_ELEMENT (const struct branch_insn, call, code_function_at(code, caller->start)->insns)
      for (uint32_t i = 0; i < code->extents->len && samples < MAX_SAMPLES; i++, samples++)
        add_sample(counts, call, &g_array_index(code->extents, struct extent, i));
  attribute_counts(counts, with_branches);
  sample_counts_free(counts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 10);
  struct code *code = code_new();
  struct binaries *binaries = binaries_new(code, names);
  if (binaries_add(binaries, memory_file(data, size), NULL) && binaries_load(binaries, NULL))
    sample_everything(code, size % 2 == 0);
  binaries_free(binaries);
  code_free(code);
  return 0;
}
