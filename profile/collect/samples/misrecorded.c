#include "profile/collect/samples/misrecorded.h"

enum {
  ENOUGH_SAMPLES = 1 << 10,
  /* Fewer than these may be odd by chance. */
  LEAST_RECORDS = 32,
  LEAST_SYMPTOMS = 8,
  /* A signal or an interrupt breaks a range of a full record too, but seldom. */
  RANGES_PER_BROKEN = 5,
};

const char lbr_stacks_problem[] =
    "in the stacks of `--call-graph lbr`, perf prints a function's entry for the sampled address; "
    "name the perf.data, or print it with `perf script --header -G -F pid,ip,brstack`";

/* Whether the code could have run from FIRST up to a branch at LAST with no other being taken. */
static bool is_straight(const struct extent *extent, uint64_t first, uint64_t last) {
  if (first < extent->start || first > last)
    return false;
  const GArray *insns = extent->compiled->insns;
  for (uint32_t i = count_before(insns, first); i < insns->len; i++) {
    const struct branch_insn *insn = &g_array_index(insns, struct branch_insn, i);
    if (insn->end > last)
      break;
    /* A tail call may be conditional, and the linker may relax away a call for thread-local data,
       which has no location. */
    if (insn->kind == INSN_RETURN || (insn->kind == INSN_CALL && insn->is_located))
      return false;
  }
  return true;
}

static void add_branches(struct symptoms *symptoms, const struct code *code, const GArray *array) {
  const struct branch *branches = (const void *)array->data;
  const uint64_t known = symptoms->branches;
  for (uint32_t i = 0; i < array->len; i++) {
    const struct extent *extent = code_extent_at(code, branches[i].from);
    if (!extent)
      continue;
    const struct branch_insn *insn = code_insn_at(code, branches[i].from);
    symptoms->branches++;
    symptoms->calls += insn && insn->kind == INSN_CALL;
    if (i + 1 < array->len && code_extent_at(code, branches[i + 1].to)) {
      symptoms->ranges++;
      symptoms->broken_ranges += !is_straight(extent, branches[i + 1].to, branches[i].from);
    }
  }
  symptoms->records += symptoms->branches > known;
}

/* A coroutine's stack may end in a function's entry, which was put there as a return address. */
static bool ends_in_leaf(const struct code *code, const struct trace_sample *sample) {
  const struct trace_frame *first = (const void *)sample->frames->data;
  const struct trace_frame *last = first + sample->frames->len - 1;
  const struct binary_function *function = code_function_at(code, last->address);
  if (!function || code_call_before(code, last->address) ||
      !code_call_before(code, last[-1].address) ||
      (code_function_at(code, first->address) && !code_call_before(code, first->address)))
    return false;
  return sample->branches->len
             ? function ==
                   code_function_at(code, g_array_index(sample->branches, struct branch, 0).to)
             : function->entry != last->address;
}

static void add_stack(struct symptoms *symptoms, const struct code *code,
                      const struct trace_sample *sample) {
  const struct trace_frame *frames = (const void *)sample->frames->data;
  const struct binary_function *inner = code_function_at(code, frames[0].address);
  if (!inner && !code_function_at(code, frames[sample->frames->len - 1].address))
    return;
  symptoms->stacks++;
  const struct branch_insn *call = code_insn_at(code, frames[1].address);
  symptoms->stacks_of_calls += inner && inner->entry == frames[0].address && call &&
                               call->address == frames[1].address &&
                               !code_call_before(code, frames[1].address);
  symptoms->reversed_stacks += ends_in_leaf(code, sample);
}

void symptoms_add(struct symptoms *symptoms, const struct code *code,
                  const struct trace_sample *sample) {
  if (symptoms->records < ENOUGH_SAMPLES)
    add_branches(symptoms, code, sample->branches);
  if (symptoms->stacks < ENOUGH_SAMPLES && sample->frames->len > 1)
    add_stack(symptoms, code, sample);
}

static bool are_most(uint64_t some, uint64_t stacks) {
  return some >= LEAST_SYMPTOMS && some > stacks / 2;
}

const char *symptoms_of_stacks(const struct symptoms *symptoms) {
  if (are_most(symptoms->stacks_of_calls, symptoms->stacks))
    return lbr_stacks_problem;
  if (are_most(symptoms->reversed_stacks, symptoms->stacks))
    return "its stacks start at the outermost caller, as perf prints them under "
           "call-graph.order=caller; name the perf.data, or print it with PERF_CONFIG=/dev/null";
  return NULL;
}

const char *symptoms_of_branches(const struct symptoms *symptoms) {
  if (symptoms->records >= LEAST_RECORDS &&
      (symptoms->calls == symptoms->branches ||
       (symptoms->broken_ranges >= LEAST_SYMPTOMS &&
        symptoms->broken_ranges > symptoms->ranges / RANGES_PER_BROKEN)))
    return "its records leave out branches that were taken, as those of `--call-graph lbr`, "
           "`-j any_call` and `-j cond` do; record with `-j any,u`, or give perf script --header";
  return NULL;
}
