#include "profile/collect/samples/finish.h"

#include "profile/model/layout.h"

struct finishing {
  const struct code *code;
  bool saw_calls;
};

static void raise_count(struct context *context, struct location location, uint64_t at_least) {
  context_add_count(context, location, count_subtract(at_least, context_count(context, location)));
}

/* A callee that ran was called, even if no sample saw it happen. */
static void account_for_child(const struct finishing *work, struct context *context,
                              struct context *child) {
  const struct shape_call *call = function_call_at(context->function, child->callsite);
  const bool is_direct = call && call->callee;
  if (is_direct && !context_find_count(child, probe_location(1)))
    child->head = MAX(child->head, context_count(context, child->callsite));
  /* Where both ends of the call have lost their probes, a count of 1 would mislead inference. */
  const bool has_count = context_find_count(context, child->callsite);
  if (has_count || child->head)
    raise_count(context, child->callsite, has_count ? 1 : child->head);
  child->head = MAX(child->head, 1);

  const uint64_t seen = context_target_count(context, child->callsite, child->function->name);
  if (!is_direct && (!seen || !work->saw_calls || (child->attributes & CONTEXT_WAS_INLINED)))
    context_add_target(context, child->callsite, child->function->name,
                       count_subtract(child->head, seen));
}

/* A block runs as often as its calls, which may have outlived its own probe. */
static void finish_calls(struct context *context) {
  const struct shape *shape = context->function->shape;
  g_autoptr(GArray) lines = g_array_copy(context->counts);
  FOR_EACH_ELEMENT (const struct location_count, line, lines) {
    const struct probe_place place = shape_find_probe(shape, line->location.offset);
    if (place.call == NO_INDEX)
      continue;
    const struct location block = probe_location(shape_block_probe(shape, place.block));
    if (!context_count(context, block))
      context_add_count(context, block, line->count);
    if (line->count && shape->calls[place.call].callee)
      context_add_target(context, line->location, shape->calls[place.call].callee, line->count);
  }
}

static void finish_by_probe(const struct finishing *work, struct context *context) {
  FOR_EACH_POINTER (struct context, child, context->children) {
    finish_by_probe(work, child);
    account_for_child(work, context, child);
  }
  finish_calls(context);
  const struct location_count *entry = context_find_count(context, probe_location(1));
  context->head = entry ? entry->count : context->head;
  context_sum_total(context);
}

static void cover_targets(struct context *context) {
  const struct call_target *previous = NULL;
  uint64_t calls = 0;
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets) {
    if (previous && location_compare(previous->location, target->location) != 0)
      calls = 0;
    calls = count_add(calls, target->count);
    raise_count(context, target->location, calls);
    previous = target;
  }
}

/* By line, LLVM's conventions hold: a line ran at least as often as it called, a context that no
 * call was seen to enter gives its caller an estimate, and a nested total includes the inlinees. */
static void finish_by_line(const struct finishing *work, struct context *context) {
  const bool is_nested = work->code->build->layout == LAYOUT_NESTED;
  FOR_EACH_POINTER (struct context, child, context->children) {
    finish_by_line(work, child);
    if (is_nested) {
      child->attributes = 0; /* Being an inlinee says it. */
      context->total = count_add(context->total, child->total);
      context->has_record = true;
      continue;
    }
    if (child->has_record && !child->head) {
      const uint64_t calls = MAX(1, context_entry_estimate(child, LAYOUT_CS));
      context_add_target(context, child->callsite, child->function->name, calls);
      context_add_count(context, child->callsite, calls);
      context->total = count_add(context->total, calls);
      context->has_record = true;
    }
    cover_targets(child);
  }
  context->has_record |= context->counts->len > 0;
}

void finish_contexts(const struct code *code, bool saw_calls) {
  const struct finishing work = {code, saw_calls};
  g_autoptr(GPtrArray) functions = sorted_functions(code->build->functions);
  FOR_EACH_POINTER (struct function, function, functions) {
    if (!function->root)
      continue;
    if (code->build->probe_based) {
      finish_by_probe(&work, function->root);
    } else {
      finish_by_line(&work, function->root);
      cover_targets(function->root);
    }
  }
}
