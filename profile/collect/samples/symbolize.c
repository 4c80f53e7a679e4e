#include "profile/collect/samples/symbolize.h"

#include "profile/collect/samples/tail_calls.h"

/* A deeper context starts anew. */
enum { MAX_SYMBOLIC_DEPTH = 256 };

/* A binary function running on a stack. */
struct activation {
  const struct stack *stack;
  const struct binary_function *compiled;
  struct context *outermost;
};

struct symbolizer {
  const struct code *code;
  struct tail_call_graph *graph;
  GHashTable *activations;
};

static unsigned hash_activation(const void *data) {
  const struct activation *activation = data;
  return g_direct_hash(activation->stack) * 31 + g_direct_hash(activation->compiled);
}

static gboolean equal_activations(const void *a, const void *b) {
  const struct activation *x = a, *y = b;
  return x->stack == y->stack && x->compiled == y->compiled;
}

struct symbolizer *symbolizer_new(const struct sample_counts *counts) {
  struct symbolizer *symbolizer = g_new(struct symbolizer, 1);
  *symbolizer =
      (struct symbolizer){counts->code, tail_call_graph_new(counts),
                          g_hash_table_new_full(hash_activation, equal_activations, g_free, NULL)};
  return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer) {
  tail_call_graph_free(symbolizer->graph);
  g_hash_table_unref(symbolizer->activations);
  g_free(symbolizer);
}

/* Whether the frames from INNER up to OUTER, which make the same call, repeat those above. */
static bool frames_repeat(const struct context *inner, const struct context *outer) {
  const struct context *const end = outer;
  while (inner->function == outer->function) {
    if (inner->parent == end)
      return true;
    if (!outer->parent || location_compare(inner->callsite, outer->callsite) != 0)
      break;
    inner = inner->parent;
    outer = outer->parent;
  }
  return false;
}

/* The context of CALLEE when CALLER calls it at CALLSITE, with recursion compressed. */
static struct context *callee_context(struct context *caller, struct location callsite,
                                      struct function *callee) {
  unsigned depth = 0;
  for (const struct context *below = caller; below->parent; below = below->parent, depth++)
    if (location_compare(below->callsite, callsite) == 0 && frames_repeat(caller, below->parent))
      return context_child(below->parent, callsite, callee);
  return depth < MAX_SYMBOLIC_DEPTH ? context_child(caller, callsite, callee)
                                    : function_root(callee);
}

static bool have_same_probes(const struct function *a, const struct function *b) {
  if (a == b)
    return true;
  const struct shape *x = a->shape, *y = b->shape;
  if (!x || !y || x->block_count != y->block_count)
    return false;
  for (uint32_t i = 0; i < x->block_count; i++)
    if (x->blocks[i].call_count != y->blocks[i].call_count ||
        x->blocks[i].edge_count != y->blocks[i].edge_count)
      return false;
  return true;
}

/* Where identical functions were merged, the code of one stands for whichever was called. */
static struct context *enter(const struct code *code, struct context *caller,
                             struct location callsite, struct function *callee) {
  struct function *named = code_callee(code, caller->function, callsite);
  return callee_context(caller, callsite,
                        named && have_same_probes(named, callee) ? named : callee);
}

static struct context *scope_context(const struct code *code,
                                     const struct binary_function *compiled, uint32_t index,
                                     struct context *outermost, unsigned depth) {
  const struct inline_frame *scope = &g_array_index(compiled->scopes, struct inline_frame, index);
  struct function *function = (struct function *)scope->function;
  if (index == 0 || !function)
    return index == 0 ? outermost : NULL;
  struct context *parent = scope->link == FRAME_DETACHED || depth > MAX_SYMBOLIC_DEPTH
                               ? NULL
                               : scope_context(code, compiled, scope->parent, outermost, depth + 1);
  if (!parent)
    return function_root(function);
  if (scope->link == FRAME_REJOINED)
    return parent;
  struct context *context = enter(code, parent, scope->callsite, function);
  if (context->parent) {
    context->attributes |= CONTEXT_WAS_INLINED;
    context->has_record = true;
  }
  return context;
}

/* The context of COMPILED when CALL leads to it, from a binary function whose own context is
 * CALLING. */
static struct context *binary_function_context(const struct code *code,
                                               const struct branch_insn *call,
                                               struct context *calling,
                                               const struct binary_function *compiled) {
  struct function *function =
      (struct function *)g_array_index(compiled->scopes, struct inline_frame, 0).function;
  struct context *caller =
      call ? scope_context(code, call->compiled, call->scope, calling, 0) : NULL;
  if (!function)
    return NULL;
  if (caller && compiled->is_part && have_same_probes(caller->function, function))
    return caller;
  return caller && call->is_located && !compiled->is_part
             ? enter(code, caller, call->location, function)
             : function_root(function);
}

static struct context *outermost_context(struct symbolizer *symbolizer, const struct stack *stack,
                                         const struct binary_function *compiled) {
  struct activation key = {stack, compiled, NULL};
  const struct activation *known = g_hash_table_lookup(symbolizer->activations, &key);
  if (known)
    return known->outermost;

  const GPtrArray *path = stack ? tail_call_path(symbolizer->graph, stack->call, compiled) : NULL;
  const struct branch_insn *call = path ? stack->call : NULL;
  struct context *calling = NULL;
  if (path) {
    calling = outermost_context(symbolizer, stack->outer, call->compiled);
    FOR_EACH_POINTER (const struct branch_insn, tail_call, path) {
      calling = binary_function_context(symbolizer->code, call, calling, tail_call->compiled);
      call = tail_call;
    }
  }
  key.outermost = binary_function_context(symbolizer->code, call, calling, compiled);
  g_hash_table_add(symbolizer->activations, g_memdup2(&key, sizeof key));
  return key.outermost;
}

struct context *symbolize(struct symbolizer *symbolizer, const struct stack *stack,
                          const struct binary_function *compiled, uint32_t scope) {
  return scope_context(symbolizer->code, compiled, scope,
                       outermost_context(symbolizer, stack, compiled), 0);
}
