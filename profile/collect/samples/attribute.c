#include "profile/collect/samples/attribute.h"

#include "profile/collect/samples/finish.h"
#include "profile/collect/samples/symbolize.h"

enum {
  /* By probe, a sampled run counts this much.  Inference gives 1 to code that might have run, in
     each of thousands of contexts, and that must stay far below what was seen. */
  SAMPLE_WEIGHT = 1000,
  /* A sample without branches measures time: a block costs its instructions and this much more. */
  BLOCK_BASE_COST = 2,
};

/* The code from FIRST to LAST, which may be the middle of an instruction, ran COUNT times. */
struct range {
  const struct stack *stack;
  const struct binary_function *compiled;
  uint64_t first, last, count;
  const struct branch_insn *waiting; /* For a frame on the stack, which has no COUNT: its call. */
};

struct attribution {
  const struct code *code;
  struct symbolizer *symbolizer;
  uint64_t branch_weight;
  GArray *ranges;
  /* By line, a location has the count of its busiest instruction, each summed over all stacks
     that are one context. */
  GHashTable *instruction_counts;
};

struct instruction_count {
  struct context *context;
  const struct point *point;
  uint64_t count;
};

static unsigned hash_instruction(const void *data) {
  const struct instruction_count *count = data;
  return g_direct_hash(count->context) * 31 + g_direct_hash(count->point);
}

static gboolean equal_instructions(const void *a, const void *b) {
  const struct instruction_count *x = a, *y = b;
  return x->context == y->context && x->point == y->point;
}

static bool calls_indirectly(const struct context *caller, struct location location) {
  const struct shape_call *call = function_call_at(caller->function, location);
  return !call || !call->callee;
}

static void add_entry(struct attribution *work, const struct step_count *taken, uint64_t count) {
  const struct step *step = taken->step;
  struct context *callee =
      step->entered->is_part ? NULL : symbolize(work->symbolizer, taken->after, step->entered, 0);
  if (!callee)
    return;
  callee->has_record = true;
  callee->head = count_add(callee->head, count);
  const struct branch_insn *call = step->insn;
  struct context *caller = call && call->is_located ? symbolize(work->symbolizer, taken->before,
                                                                call->compiled, call->scope)
                                                    : NULL;
  if (caller && calls_indirectly(caller, call->location))
    context_add_target(caller, call->location, callee->function->name, count);
}

static void add_step(void *member, void *same, void *data) {
  (void)same;
  struct attribution *work = data;
  const struct step_count *taken = member;
  const struct step *step = taken->step;
  const uint64_t count = count_multiply(taken->count, work->branch_weight);
  const struct range range = {
      taken->before, step->range_function, step->range_start, step->from, count, NULL};
  if (range.compiled)
    g_array_append_val(work->ranges, range);
  /* The oldest branch of a record has no range, so by probe its call would be one too many. */
  if (step->entered && (range.compiled || !step->insn || !work->code->build->probe_based))
    add_entry(work, taken, count);
}

static void add_address(void *member, void *same, void *data) {
  (void)same;
  struct attribution *work = data;
  const struct address_count *sampled = member;
  const struct extent *extent = code_extent_at(work->code, sampled->address);
  const GArray *blocks = extent->compiled->blocks;
  const uint32_t next = count_before(blocks, sampled->address + 1);
  if (!next)
    return;
  const struct machine_block *block = &g_array_index(blocks, struct machine_block, next - 1);
  const uint64_t end = next < blocks->len ? MIN(block[1].address, extent->end) : extent->end;
  const uint64_t runs = MAX(1, SAMPLE_WEIGHT / (BLOCK_BASE_COST + (uint64_t)block->instructions));
  const struct range range = {sampled->stack,
                              extent->compiled,
                              block->address,
                              end - 1,
                              count_multiply(sampled->count, runs),
                              NULL};
  g_array_append_val(work->ranges, range);
}

/* A frame that only waited for its callee has its probes too, as not seen.  Were they unknown,
   inference would fill it with guessed loops. */
static void add_waiting_frames(GArray *ranges) {
  g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
  for (uint32_t i = ranges->len; i--;)
    for (const struct stack *stack = g_array_index(ranges, struct range, i).stack;
         stack && g_hash_table_add(added, (void *)stack); stack = stack->outer) {
      const struct range frame = {
          .stack = stack->outer, .compiled = stack->call->compiled, .waiting = stack->call};
      g_array_append_val(ranges, frame);
    }
}

static int compare_activations(const void *a, const void *b) {
  const struct range *x = a, *y = b;
  return x->stack != y->stack ? COMPARE((uintptr_t)x->stack, (uintptr_t)y->stack)
                              : COMPARE((uintptr_t)x->compiled, (uintptr_t)y->compiled);
}

/* How often each of POINTS ran. */
static uint64_t *point_counts(const GArray *points, const struct range *ranges, size_t count) {
  g_autofree __int128_t *changes = g_new0(__int128_t, points->len + 1);
  for (size_t i = 0; i < count; i++) {
    changes[count_before(points, ranges[i].first)] += ranges[i].count;
    changes[count_before(points, ranges[i].last + 1)] -= ranges[i].count;
  }
  uint64_t *counts = g_new(uint64_t, points->len);
  __int128_t running = 0;
  for (uint32_t i = 0; i < points->len; i++) {
    running += changes[i];
    counts[i] = running > UINT64_MAX ? UINT64_MAX : (uint64_t)running;
  }
  return counts;
}

/* The contexts of the scopes that ran, or that hold one that did; NULL for the others. */
static struct context **running_scopes(struct attribution *work, const struct range *ranges,
                                       size_t count, const uint64_t *counts) {
  const struct binary_function *compiled = ranges->compiled;
  g_autofree bool *ran = g_new0(bool, compiled->scopes->len);
  for (size_t i = 0; i < count; i++)
    if (ranges[i].waiting)
      ran[ranges[i].waiting->scope] = true;
  for (uint32_t i = 0; i < compiled->points->len; i++) {
    const uint32_t scope = g_array_index(compiled->points, struct point, i).scope;
    if (counts[i] && scope != NO_INDEX)
      ran[scope] = true;
  }
  for (uint32_t i = compiled->scopes->len; i-- > 1;)
    ran[g_array_index(compiled->scopes, struct inline_frame, i).parent] |= ran[i];

  struct context **contexts = g_new0(struct context *, compiled->scopes->len);
  const bool lists_all = work->code->build->layout == LAYOUT_NESTED;
  for (uint32_t i = 0; i < compiled->scopes->len; i++) {
    const struct inline_frame *scope = &g_array_index(compiled->scopes, struct inline_frame, i);
    if (ran[i] || lists_all || (scope->link == FRAME_REJOINED && contexts[scope->parent]))
      contexts[i] = symbolize(work->symbolizer, ranges->stack, compiled, i);
  }
  return contexts;
}

static void count_instruction(struct attribution *work, struct context *context,
                              const struct point *point, uint64_t count) {
  const struct instruction_count key = {context, point, 0};
  struct instruction_count *sum = g_hash_table_lookup(work->instruction_counts, &key);
  if (!sum)
    g_hash_table_add(work->instruction_counts, sum = g_memdup2(&key, sizeof key));
  sum->count = count_add(sum->count, count);
  /* llvm-profgen weighs a nested total by bytes, and that of a context by instructions. */
  const uint32_t weight = work->code->build->layout == LAYOUT_NESTED ? point->size : 1;
  context->total = count_add(context->total, count_multiply(count, weight));
  context_add_count(context, point->location,
                    count_subtract(sum->count, context_count(context, point->location)));
}

static void add_activation(struct attribution *work, const struct range *ranges, size_t count) {
  const GArray *points = ranges->compiled->points;
  const struct profile *profile = work->code->build;
  g_autofree uint64_t *counts = point_counts(points, ranges, count);
  g_autofree struct context **contexts = running_scopes(work, ranges, count, counts);
  for (uint32_t i = 0; i < points->len; i++) {
    const struct point *point = &g_array_index(points, struct point, i);
    struct context *context = point->scope == NO_INDEX ? NULL : contexts[point->scope];
    if (!context || (!counts[i] && !profile->probe_based && profile->layout == LAYOUT_CS))
      continue;
    context->has_record = true;
    if (profile->probe_based)
      context_add_count(context, point->location, counts[i]);
    else
      count_instruction(work, context, point, counts[i]);
  }
}

void attribute_counts(const struct sample_counts *counts, bool from_branches) {
  g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));
  g_autoptr(GHashTable) instruction_counts =
      g_hash_table_new_full(hash_instruction, equal_instructions, g_free, NULL);
  struct attribution work = {counts->code, symbolizer_new(counts),
                             counts->code->build->probe_based ? SAMPLE_WEIGHT : 1, ranges,
                             instruction_counts};
  if (from_branches)
    g_hash_table_foreach(counts->steps, add_step, &work);
  else
    g_hash_table_foreach(counts->addresses, add_address, &work);
  if (from_branches && counts->code->build->probe_based)
    add_waiting_frames(ranges);

  g_array_sort(ranges, compare_activations);
  const struct range *all = (const void *)ranges->data;
  for (uint32_t first = 0, end = 0; first < ranges->len; first = end) {
    while (end < ranges->len && compare_activations(&all[first], &all[end]) == 0)
      end++;
    add_activation(&work, &all[first], end - first);
  }
  symbolizer_free(work.symbolizer);
  finish_contexts(counts->code, from_branches);
}
