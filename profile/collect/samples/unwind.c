/* A sample has the stack as it was after the newest branch.  Undoing the branches one by one, a
   call by popping a frame and a return by pushing one, gives the stack at each earlier moment. */
#include "profile/collect/samples/unwind.h"

#include "profile/collect/samples/lost_callers.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* A deeper stack loses its outer frames. */
enum { MAX_STACK_DEPTH = 128 };

/* What pushing KEY.call on KEY.outer gives: KEY itself, or a shorter stack. */
struct push {
  struct stack key;
  const struct stack *result;
};

struct return_address {
  uint64_t address;
  const struct branch_insn *call;
};

/* A real frame.  CALL is NULL for a run of frames outside the code, which cuts the context. */
struct frame {
  const struct branch_insn *call;
  const struct stack *stack;
};

struct unwinder {
  GHashTable *pushes, *return_addresses, *steps; /* Sets of the structs of those names. */
  struct lost_callers *lost_callers;
  struct frame *frames;
  size_t depth, capacity;
};

/* The keys of all these tables are the first two or three words of their structs. */
static inline unsigned hash_bytes(const void *key, size_t size) {
  return (unsigned)XXH3_64bits(key, size);
}

#define DEFINE_SET(name, key_size)                                                                 \
  static unsigned hash_##name(const void *key) {                                                   \
    return hash_bytes(key, key_size);                                                              \
  }                                                                                                \
  static gboolean equal_##name(const void *a, const void *b) {                                     \
    return !memcmp(a, b, key_size);                                                                \
  }                                                                                                \
  static GHashTable *new_##name(void) {                                                            \
    return g_hash_table_new_full(hash_##name, equal_##name, g_free, NULL);                         \
  }

DEFINE_SET(pushes, sizeof(struct stack))
DEFINE_SET(return_addresses, sizeof(uint64_t))
DEFINE_SET(steps, offsetof(struct step, insn))
DEFINE_SET(step_counts, offsetof(struct step_count, count))
DEFINE_SET(address_counts, offsetof(struct address_count, stack) + sizeof(struct stack *))

static void *add_copy(GHashTable *set, const void *member, size_t size) {
  void *copy = g_memdup2(member, size);
  g_hash_table_add(set, copy);
  return copy;
}

struct sample_counts *sample_counts_new(const struct code *code) {
  struct sample_counts *counts = g_new0(struct sample_counts, 1);
  counts->code = code;
  counts->steps = new_step_counts();
  counts->addresses = new_address_counts();
  counts->unwinder = g_new0(struct unwinder, 1);
  counts->unwinder->pushes = new_pushes();
  counts->unwinder->return_addresses = new_return_addresses();
  counts->unwinder->steps = new_steps();
  counts->unwinder->lost_callers = lost_callers_new(code);
  return counts;
}

void sample_counts_free(struct sample_counts *counts) {
  g_hash_table_unref(counts->unwinder->pushes);
  g_hash_table_unref(counts->unwinder->return_addresses);
  g_hash_table_unref(counts->unwinder->steps);
  lost_callers_free(counts->unwinder->lost_callers);
  g_free(counts->unwinder->frames);
  g_free(counts->unwinder);
  g_hash_table_unref(counts->steps);
  g_hash_table_unref(counts->addresses);
  g_free(counts);
}

static bool repeats(const struct stack *inner, const struct stack *outer) {
  for (const struct stack *end = outer; inner != end; inner = inner->outer, outer = outer->outer)
    if (!outer || inner->call != outer->call)
      return false;
  return true;
}

/* STACK without its innermost calls, if they only repeat those before them; NULL if too deep. */
static const struct stack *compress(const struct stack *stack) {
  unsigned depth = 0;
  for (const struct stack *outer = stack->outer; outer; outer = outer->outer, depth++)
    if (repeats(stack, outer))
      return outer;
  return depth < MAX_STACK_DEPTH ? stack : NULL;
}

static const struct stack *current_stack(const struct unwinder *unwinder) {
  return unwinder->depth ? unwinder->frames[unwinder->depth - 1].stack : NULL;
}

static bool top_is_foreign(const struct unwinder *unwinder) {
  return unwinder->depth && !unwinder->frames[unwinder->depth - 1].call;
}

static void push(struct unwinder *unwinder, const struct branch_insn *call) {
  if (!call && top_is_foreign(unwinder))
    return;
  struct frame frame = {call, NULL};
  if (call) {
    const struct push key = {.key = {current_stack(unwinder), call}};
    struct push *known = g_hash_table_lookup(unwinder->pushes, &key);
    if (!known) {
      known = add_copy(unwinder->pushes, &key, sizeof key);
      known->result = compress(&known->key);
    }
    frame.stack = known->result;
  }
  if (unwinder->depth == unwinder->capacity) {
    unwinder->capacity = 2 * unwinder->capacity + MAX_STACK_DEPTH;
    unwinder->frames = g_renew(struct frame, unwinder->frames, unwinder->capacity);
  }
  unwinder->frames[unwinder->depth++] = frame;
}

/* INNER is the frame that returns to ADDRESS.  After the kernel or a signal, any address may. */
static const struct branch_insn *frame_call(struct sample_counts *counts, uint64_t address,
                                            uint64_t inner) {
  if (address == FOREIGN_ADDRESS)
    return NULL;
  const struct return_address *known =
      g_hash_table_lookup(counts->unwinder->return_addresses, &address);
  if (known)
    return known->call;
  const struct return_address found = {address, code_call_before(counts->code, address)};
  if (inner == FOREIGN_ADDRESS)
    return found.call;
  add_copy(counts->unwinder->return_addresses, &found, sizeof found);
  const struct binary_function *compiled = code_function_at(counts->code, address);
  counts->fitting += found.call != NULL;
  counts->unfitting += !found.call && compiled && !binary_function_has_target(compiled, address);
  return found.call;
}

static void load_stack(struct sample_counts *counts, const GArray *frames, bool leaf_is_foreign) {
  const struct trace_frame *frame = (const void *)frames->data;
  for (uint32_t i = frames->len; i-- > 1;)
    push(counts->unwinder, frame_call(counts, frame[i].address, frame[i - 1].address));
  /* Calls among foreign functions are not followed, so they must leave no frame. */
  counts->unwinder->depth -= leaf_is_foreign && top_is_foreign(counts->unwinder);
}

static void classify(struct sample_counts *counts, struct step *step) {
  const struct extent *source = code_extent_at(counts->code, step->from);
  struct binary_function *target = code_function_at(counts->code, step->to);
  step->insn = code_insn_at(counts->code, step->from);
  const bool is_return = step->insn && step->insn->kind == INSN_RETURN;
  if (source && source->start <= step->range_start && step->range_start <= step->from)
    step->range_function = source->compiled;
  if (target && target->entry == step->to && (!source || (step->insn && !is_return)))
    step->entered = target;
  else if (is_return || !source)
    step->returns_to = code_call_before(counts->code, step->to);
  step->touches_code = source || target;
  if (source && target) {
    const bool fits =
        binary_function_has_target(target, step->to) && (step->insn || target == source->compiled);
    counts->fitting += fits;
    counts->unfitting += !fits;
  }
}

static inline bool is_step(const struct step *step, const struct branch *branch,
                           uint64_t range_start) {
  return step && step->from == branch->from && step->to == branch->to &&
         step->range_start == range_start;
}

static struct step *find_step(struct sample_counts *counts, struct step *later,
                              const struct branch *branch, uint64_t range_start) {
  for (size_t i = 0; later && i < G_N_ELEMENTS(later->earlier); i++)
    if (is_step(later->earlier[i], branch, range_start))
      return later->earlier[i];
  const struct step key = {.from = branch->from, .to = branch->to, .range_start = range_start};
  struct step *step = g_hash_table_lookup(counts->unwinder->steps, &key);
  if (!step)
    classify(counts, step = add_copy(counts->unwinder->steps, &key, sizeof key));
  if (later) {
    later->earlier[1] = later->earlier[0];
    later->earlier[0] = step;
  }
  return step;
}

static void undo(struct unwinder *unwinder, const struct step *step) {
  if (step->insn && step->insn->kind == INSN_CALL) {
    /* A stack that lacks this call is wrong, as those from frame pointers can be. */
    const bool agrees = unwinder->depth && unwinder->frames[unwinder->depth - 1].call == step->insn;
    unwinder->depth = agrees ? unwinder->depth - 1 : 0;
  } else if (step->returns_to || (step->insn && step->insn->kind == INSN_RETURN)) {
    push(unwinder, step->returns_to);
  } else if (step->entered && !step->insn) {
    /* From outside: a call back, or else a jump from the PLT, whose call comes before. */
    unwinder->depth -= top_is_foreign(unwinder);
  }
}

static const struct branch_insn *innermost_call(const struct unwinder *unwinder) {
  return unwinder->depth ? unwinder->frames[unwinder->depth - 1].call : NULL;
}

/* The newest call among BRANCHES that has not returned, if they show it within the code. */
static const struct branch_insn *open_call(struct sample_counts *counts, const GArray *array) {
  const struct branch *branches = (const void *)array->data;
  struct step *step = NULL;
  for (uint32_t i = 0, returns = 0; i < array->len; i++) {
    if (branches[i].from == FOREIGN_ADDRESS && branches[i].to == FOREIGN_ADDRESS)
      continue;
    step = find_step(counts, step, &branches[i],
                     i + 1 < array->len ? branches[i + 1].to : FOREIGN_ADDRESS);
    if (step->insn && step->insn->kind == INSN_CALL) {
      if (returns-- == 0)
        return step->insn;
    } else if (step->returns_to) {
      returns++;
    } else if (step->insn ? step->insn->kind == INSN_RETURN : step->entered != NULL) {
      break;
    }
  }
  return NULL;
}

/* Put back the call that led to LEAF, if the stack lacks it: the one that the branches show, or
   the only one that fits. */
static void restore_caller(struct sample_counts *counts, const struct trace_sample *sample,
                           const struct binary_function *leaf, bool lacks_caller) {
  struct unwinder *unwinder = counts->unwinder;
  const struct branch_insn *outer = innermost_call(unwinder);
  if (outer && outer->callee == leaf->symbol)
    return;
  struct lost_caller lost =
      outer ? lost_callers_find(unwinder->lost_callers, outer, leaf) : (struct lost_caller){0};
  if (!lost.is_lost && !lacks_caller)
    return;
  const struct branch_insn *seen = open_call(counts, sample->branches);
  if (seen && seen == outer)
    return;
  if (seen || lost.call) {
    push(unwinder, seen ? seen : lost.call);
    return;
  }
  unwinder->depth = 0;
  counts->without_caller = count_add(counts->without_caller, sample->repeats);
}

static void count_step(struct sample_counts *counts, struct step *step, const struct stack *before,
                       const struct stack *after, uint64_t repeats) {
  struct step_count *count = step->latest;
  if (!count || count->before != before || count->after != after) {
    const struct step_count key = {step, before, after, 0};
    count = g_hash_table_lookup(counts->steps, &key);
    step->latest = count = count ? count : add_copy(counts->steps, &key, sizeof key);
  }
  count->count = count_add(count->count, repeats);
}

static enum sample_kind add_branches(struct sample_counts *counts,
                                     const struct trace_sample *sample, bool lacks_caller) {
  const struct branch *branches = (const void *)sample->branches->data;
  const uint32_t length = sample->branches->len;
  /* Hardware takes the stack a little late, by when it may be another. */
  const struct binary_function *newest = code_function_at(counts->code, branches[0].to);
  const bool unwinds =
      sample->has_stack && sample->frames->len &&
      newest == code_function_at(counts->code,
                                 g_array_index(sample->frames, struct trace_frame, 0).address);
  if (unwinds)
    load_stack(counts, sample->frames, !newest);
  if (unwinds && newest)
    restore_caller(counts, sample, newest, lacks_caller);

  enum sample_kind kind = SAMPLE_ELSEWHERE;
  struct step *step = NULL;
  for (uint32_t i = 0; i < length; i++) {
    if (branches[i].from == FOREIGN_ADDRESS && branches[i].to == FOREIGN_ADDRESS)
      continue;
    step = find_step(counts, step, &branches[i],
                     i + 1 < length ? branches[i + 1].to : FOREIGN_ADDRESS);
    const struct stack *after = current_stack(counts->unwinder);
    if (unwinds)
      undo(counts->unwinder, step);
    count_step(counts, step, current_stack(counts->unwinder), after, sample->repeats);
    if (step->touches_code && kind != SAMPLE_BRANCHES)
      kind = step->range_function ? SAMPLE_BRANCHES : SAMPLE_NO_RANGE;
  }
  return kind;
}

static enum sample_kind add_address(struct sample_counts *counts, const struct trace_sample *sample,
                                    bool lacks_caller) {
  const uint64_t address = g_array_index(sample->frames, struct trace_frame, 0).address;
  const struct binary_function *leaf = code_function_at(counts->code, address);
  if (!leaf)
    return SAMPLE_ELSEWHERE;
  load_stack(counts, sample->frames, false);
  restore_caller(counts, sample, leaf, lacks_caller);
  const struct address_count key = {address, current_stack(counts->unwinder), 0};
  struct address_count *count = g_hash_table_lookup(counts->addresses, &key);
  count = count ? count : add_copy(counts->addresses, &key, sizeof key);
  count->count = count_add(count->count, sample->repeats);
  return SAMPLE_ADDRESS;
}

enum sample_kind sample_counts_add(struct sample_counts *counts, const struct trace_sample *sample,
                                   bool lacks_caller) {
  counts->unwinder->depth = 0;
  counts->has_stacks |= sample->has_stack;
  if (!sample->repeats || (!sample->branches->len && !sample->frames->len))
    return SAMPLE_EMPTY;
  return sample->branches->len ? add_branches(counts, sample, lacks_caller)
                               : add_address(counts, sample, lacks_caller);
}
