/* Sharing a profile's contexts out among the records and inlinees that bodies.c chose. */
#include "profile/format/lines/bodies.h"

static struct body *body_of(const struct bodies *bodies, const struct context *context) {
  return g_hash_table_lookup(bodies->body_of, context->function);
}

static struct body *inlinee_at(const struct body *caller, struct location callsite) {
  const uint32_t call = shape_find_probe(caller->function->shape, callsite.offset).call;
  return call == NO_INDEX ? NULL : caller->inlinees[call];
}

/* CALLER is where the parent of CONTEXT went, or NULL. */
static void place_tree(const struct bodies *bodies, const struct context *context,
                       struct context *caller) {
  struct body *body = context->has_record ? body_of(bodies, context) : NULL;
  struct context *into = NULL;
  if (body && caller && inlinee_at(body_of(bodies, caller), context->callsite) == body)
    into = context_child(caller, context->callsite, body->function);
  else if (body)
    into = body->root = body->root ? body->root : context_new(body->function);
  if (into) {
    context_add_record(into, context, 1);
    into->head = count_add(into->head, context_entries(context) - context->head);
  }
  FOR_EACH_POINTER (const struct context, child, context->children)
    place_tree(bodies, child, into);
}

static void add_share(struct context *into, const struct context *from, uint64_t part,
                      uint64_t whole) {
  into->head = count_add(into->head, count_scale(from->head, part, whole));
  FOR_EACH_ELEMENT (const struct location_count, line, from->counts)
    context_add_count(into, line->location, count_scale(line->count, part, whole));
  FOR_EACH_ELEMENT (const struct call_target, target, from->targets)
    context_add_target(into, target->location, target->callee,
                       count_scale(target->count, part, whole));
  FOR_EACH_POINTER (const struct context, child, from->children)
    if (count_scale(context_peak(child), part, whole))
      add_share(context_child(into, child->callsite, child->function), child, part, whole);
}

/* The roots of RECORD's inlinees are complete. */
static void borrow_inlinees(const struct bodies *bodies, struct context *record) {
  FOR_EACH_POINTER (struct context, child, record->children)
    borrow_inlinees(bodies, child);
  const struct body *body = body_of(bodies, record);
  FOR_EACH_ELEMENT (const struct location_count, site, record->counts) {
    struct body *callee = inlinee_at(body, site->location);
    if (!callee || !callee->root || !callee->root->head)
      continue;
    const struct context *own = context_find_child(record, site->location, callee->function);
    const uint64_t missing = count_subtract(site->count, own ? own->head : 0);
    if (!missing)
      continue;
    add_share(context_child(record, site->location, callee->function), callee->root, missing,
              callee->root->head);
    callee->lent = count_add(callee->lent, missing);
  }
}

static void keep_remainder(struct body *body) {
  struct context *whole = g_steal_pointer(&body->root);
  if (body->lent < whole->head) {
    body->root = context_new(body->function);
    add_share(body->root, whole, whole->head - body->lent, whole->head);
  }
  context_free(whole);
}

void nest_bodies(const struct bodies *bodies, const struct profile *profile) {
  FOR_EACH_FUNCTION_OF (const struct function, function, profile)
    if (function->root)
      place_tree(bodies, function->root, NULL);
  FOR_EACH_POINTER (const struct body, body, bodies->all)
    if (body->root)
      borrow_inlinees(bodies, body->root);
  FOR_EACH_POINTER (struct body, body, bodies->all)
    if (body->lent)
      keep_remainder(body);
}
