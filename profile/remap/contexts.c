#include "profile/remap/contexts.h"

#include "profile/remap/offsets.h"
#include "profile/remap/removed_calls.h"
#include "profile/remap/transfer.h"

/* Expanded callees deepen a tree. */
enum { EXPANSION_MARGIN = 16 };

struct rebasing {
  struct profile *rebased;
  const struct matching *matching;
  struct new_calls *new_calls; /* NULL if no call is taken to be gone. */
};

struct function *rebased_function(struct profile *rebased, const struct matching *matching,
                                  struct ir_function *ir) {
  if (!ir->rebased) {
    ir->rebased = profile_import_function(rebased, ir->function);
    g_hash_table_add(profile_import_unit(rebased, matching->unit)->functions, ir->rebased);
  }
  return ir->rebased;
}

static void rebase_tree(const struct rebasing *rebasing, const struct context *old,
                        struct context *parent, struct location site, uint32_t depth);

static void rebase_orphan(const struct rebasing *rebasing, const struct context *old) {
  rebase_tree(rebasing, old, NULL, (struct location){0}, 0);
}

/* OLD's own counts, with the calls that only its children attest. */
static struct context *own_counts(const struct context *old) {
  struct context *own = context_new(old->function);
  context_add_own(NULL, own, old);
  return own;
}

static bool calls_renamed_target(const struct context *old, GHashTable *renames) {
  FOR_EACH_ELEMENT (const struct call_target, target, old->targets)
    if (g_hash_table_contains(renames, target->callee))
      return true;
  FOR_EACH_POINTER (const struct context, child, old->children)
    if (g_hash_table_contains(renames, child->function->name))
      return true;
  return false;
}

static void copy_counts(struct context *into, const struct context *old, GHashTable *renames) {
  if (!g_hash_table_size(renames) || !calls_renamed_target(old, renames)) {
    context_add_own(NULL, into, old);
    return;
  }
  struct context *own = own_counts(old);
  FOR_EACH_ELEMENT (const struct location_count, line, own->counts)
    transfer_targets(into, line->location, line->count, own, line->location, renames);
  g_array_set_size(own->targets, 0);
  context_add_record(into, own, 1);
  context_free(own);
}

static void copy_tree(const struct rebasing *rebasing, const struct context *old,
                      struct context *into, uint32_t depth) {
  copy_counts(into, old, rebasing->matching->renames);
  if (into->counts->len)
    context_sum_total(into);
  FOR_EACH_POINTER (const struct context, child, old->children)
    rebase_tree(rebasing, child, into, child->callsite, depth);
}

/* An expanded callee that has no context of its own here, as in a flat profile or in a recursion,
   lends its average. */
static struct frame_counts *find_frame_counts(const struct matching *matching,
                                              const struct expansion *expansion,
                                              const struct context *old) {
  struct frame_counts *counts = g_new0(struct frame_counts, expansion->frames->len);
  counts[0] = (struct frame_counts){old, context_entries(old)};
  for (uint32_t i = 1; i < expansion->frames->len; i++) {
    const struct inline_frame *frame = expansion_frame(expansion, i);
    const struct frame_counts *parent = &counts[frame->parent];
    const uint64_t calls = parent->context ? context_count(parent->context, frame->callsite) : 0;
    if (!calls)
      continue;
    const struct context *child =
        context_find_child(parent->context, frame->callsite, frame->function);
    const uint64_t head = context_entries(parent->context);
    counts[i].context = child && !context_is_duplicate(child)
                            ? child
                            : matching_record(matching, frame->function)->flat;
    counts[i].entries = head ? count_scale(calls, parent->entries, head) : calls;
  }
  return counts;
}

/* Add the transferred counts to INTO and to the contexts of its expanded callees, and return those.
 */
static struct context **attach_frames(const struct rebasing *rebasing,
                                      const struct expansion *today, const GPtrArray *counts,
                                      struct context *into) {
  struct context **contexts = g_new0(struct context *, today->frames->len);
  contexts[0] = into;
  for (uint32_t i = 0; i < today->frames->len; i++) {
    const struct inline_frame *frame = expansion_frame(today, i);
    if (!counts->pdata[i])
      continue;
    if (i > 0) {
      struct ir_function *ir =
          g_hash_table_lookup(rebasing->matching->ir_named, frame->function->name);
      contexts[i] = context_child(contexts[frame->parent], frame->callsite,
                                  rebased_function(rebasing->rebased, rebasing->matching, ir));
    }
    context_add_record(contexts[i], counts->pdata[i], 1);
  }
  return contexts;
}

/* One old context on its way through a location map. */
struct passage {
  const struct location_map *map;
  const struct frame_counts *old;
  struct context **today; /* By frame. */
  GHashTable *absorbed;   /* From old contexts to their frames. */
  uint32_t depth;         /* Of today's frame 0. */
  GHashTable *gains;      /* Made when a call is missed. */
};

static uint32_t frame_depth(const struct passage *passage, uint32_t frame) {
  uint32_t depth = passage->depth;
  for (; frame; frame = expansion_frame(passage->map->today, frame)->parent)
    depth++;
  return depth;
}

/* OLD has lost its call, which lay in the function of MAP or below a call that it lost. */
static void drop_if_gone(const struct rebasing *rebasing, const struct location_map *map,
                         const struct context *old) {
  if (context_is_duplicate(old))
    return;
  if (!call_is_gone(rebasing->new_calls, map, old)) {
    rebase_orphan(rebasing, old);
    return;
  }
  struct record *record = matching_record(rebasing->matching, old->function);
  FOR_EACH_ELEMENT (const struct location_count, line, old->counts)
    record->kept = count_subtract(record->kept, line->count);
  FOR_EACH_POINTER (const struct context, child, old->children)
    drop_if_gone(rebasing, map, child);
}

static uint64_t call_count(const struct context *context, const struct call_origin *call) {
  return context ? context_count(context, call->location) : 0;
}

/* By callee, how much more often the linked calls are made, as when two arms now share one. */
static GHashTable *find_gains(const struct passage *passage) {
  const struct location_map *map = passage->map;
  GHashTable *gains = g_hash_table_new(NULL, NULL);
  for (uint32_t i = 0; i < map->today->shape->call_count; i++) {
    if (map->old_calls[i] == NO_INDEX)
      continue;
    const struct call_origin *today = &map->today->calls[i];
    const struct call_origin *old = &map->old->calls[map->old_calls[i]];
    const uint64_t gain =
        count_subtract(call_count(passage->today[map->today->pieces[today->block].frame], today),
                       call_count(passage->old[map->old->pieces[old->block].frame].context, old));
    void *callee = (void *)map->today->shape->calls[i].callee;
    const uint64_t so_far = GPOINTER_TO_SIZE(g_hash_table_lookup(gains, callee));
    g_hash_table_insert(gains, callee, GSIZE_TO_POINTER(count_add(so_far, gain)));
  }
  return gains;
}

/* CHILD's call, in the old FRAME, is linked to none of today's. */
static void rebase_unlinked(const struct rebasing *rebasing, struct passage *passage,
                            uint32_t frame, const struct context *child) {
  if (!rebasing->new_calls) {
    rebase_orphan(rebasing, child);
    return;
  }
  const struct expansion *old = passage->map->old;
  const uint32_t call = expansion_find_call(old, frame, child->callsite);
  if (call != NO_INDEX && !passage->gains)
    passage->gains = find_gains(passage);
  const void *gain =
      call == NO_INDEX ? NULL : g_hash_table_lookup(passage->gains, old->shape->calls[call].callee);
  if (GPOINTER_TO_SIZE(gain) > context_count(child->parent, child->callsite) / 2)
    rebase_orphan(rebasing, child);
  else
    drop_if_gone(rebasing, passage->map, child);
}

static void rebase_children(const struct rebasing *rebasing, struct passage *passage,
                            uint32_t frame) {
  const struct location_map *map = passage->map;
  FOR_EACH_POINTER (const struct context, child, passage->old[frame].context->children) {
    const uint32_t child_frame =
        passage->absorbed ? GPOINTER_TO_UINT(g_hash_table_lookup(passage->absorbed, child)) : 0;
    if (child_frame) {
      rebase_children(rebasing, passage, child_frame);
      continue;
    }
    const uint32_t call = location_map_find_call(map, frame, child);
    if (call == NO_INDEX) {
      rebase_unlinked(rebasing, passage, frame, child);
      continue;
    }
    const struct call_origin *site = &map->today->calls[call];
    const uint32_t caller = map->today->pieces[site->block].frame;
    rebase_tree(rebasing, child, passage->today[caller], site->location,
                frame_depth(passage, caller));
  }
}

/* The calls of CONTEXT's function that its parent makes and that it has no entries for yet. */
static uint64_t calls_left_for(const struct context *context) {
  const struct context *parent = context->parent;
  const uint64_t calls =
      parent ? context_target_count(parent, context->callsite, context->function->name) : 0;
  return count_subtract(calls, context->head);
}

static void map_tree(const struct rebasing *rebasing, const struct location_map *map,
                     const struct context *old, struct context *into, uint32_t depth) {
  const struct matching *matching = rebasing->matching;
  g_autofree struct frame_counts *frames = find_frame_counts(matching, map->old, old);
  struct context *own = map->anchors                                 ? fold_discriminators(old)
                        : matching->profile->layout == LAYOUT_NESTED ? own_counts(old)
                                                                     : NULL;
  frames[0].context = own ? own : old;
  const struct transfer transfer = {map, frames, matching->profile->source, matching->renames,
                                    calls_left_for(into)};
  g_autoptr(GPtrArray) counts = transfer_counts(&transfer);
  frames[0].context = old;
  context_free(own);
  into->attributes |= old->attributes & ~CONTEXT_DUPLICATED_INTO_BASE;

  g_autofree struct context **contexts = attach_frames(rebasing, map->today, counts, into);
  g_autoptr(GHashTable) absorbed = g_hash_table_new(NULL, NULL);
  for (uint32_t i = 1; i < map->old->frames->len; i++)
    if (map->absorbs[i] && frames[i].context)
      g_hash_table_insert(absorbed, (void *)frames[i].context, GUINT_TO_POINTER(i));
  struct passage passage = {map, frames, contexts, absorbed, depth, NULL};
  rebase_children(rebasing, &passage, 0);
  g_clear_pointer(&passage.gains, g_hash_table_unref);
}

/* Inference gives 1 to every block that may have run, which would drown a context of few samples.
 */
static bool stands_alone(const struct context *old, const struct ir_function *ir) {
  uint64_t samples = 0;
  FOR_EACH_ELEMENT (const struct location_count, line, old->counts)
    samples = count_add(samples, line->count);
  return samples >= ir->function->shape->block_count;
}

/* Add OLD to what becomes the base profile of IR in the end. */
static void pool_tree(const struct rebasing *rebasing, struct ir_function *ir,
                      const struct context *old) {
  ir->pooled = ir->pooled ? ir->pooled : context_new(old->function);
  context_add_record(ir->pooled, old, 1);
  struct context *root = function_root(ir->rebased);
  rebase_children(rebasing,
                  &(struct passage){ir->map, &(struct frame_counts){old, 0}, &root, NULL, 1, NULL},
                  0);
}

/* PARENT has DEPTH frames.  Without one, OLD merges into its function's root. */
static void rebase_tree(const struct rebasing *rebasing, const struct context *old,
                        struct context *parent, struct location site, uint32_t depth) {
  if (context_is_duplicate(old))
    return;
  struct ir_function *ir = matching_record(rebasing->matching, old->function)->ir;
  const bool is_shapeless = rebasing->matching->lines;
  if (!ir || !ir->rebased || (is_shapeless && !context_has_samples(old))) {
    FOR_EACH_POINTER (const struct context, child, old->children)
      rebase_orphan(rebasing, child);
    return;
  }
  const bool has_room = parent && depth < MAX_CONTEXT_DEPTH - EXPANSION_MARGIN;
  if (is_shapeless && !(has_room && stands_alone(old, ir))) {
    pool_tree(rebasing, ir, old);
    return;
  }
  struct context *into =
      has_room ? context_child(parent, site, ir->rebased) : function_root(ir->rebased);
  depth = has_room ? depth + 1 : 1;
  if (ir->map)
    map_tree(rebasing, ir->map, old, into, depth);
  else
    copy_tree(rebasing, old, into, depth);
}

/* Guesses alone cannot place a function whose entry was never sampled. */
static bool is_dropped(const struct ir_function *ir) {
  return ir->given_up && (!ir->map || !ir_record(ir)->flat->head);
}

void rebase_contexts(struct profile *rebased, const struct matching *matching,
                     const struct match_options *options) {
  profile_import_unit(rebased, matching->unit);
  FOR_EACH_POINTER (struct ir_function, ir, matching->with_versions)
    if (ir_record(ir) && !is_dropped(ir) && (ir->map || !matching->lines))
      rebased_function(rebased, matching, ir);
  const bool drops_calls =
      matching->has_changed && !matching->lines && options->matcher == MATCHER_SHAPE;
  const struct rebasing rebasing = {
      rebased, matching, drops_calls ? new_calls_find(matching, options->is_whole_program) : NULL};
  FOR_EACH_POINTER (const struct record, record, matching->records)
    if (record->function->root)
      rebase_orphan(&rebasing, record->function->root);
  FOR_EACH_POINTER (const struct ir_function, ir, matching->ir_functions)
    if (ir->pooled)
      map_tree(&rebasing, ir->map, ir->pooled, ir->rebased->root, 1);
  if (rebasing.new_calls)
    new_calls_free(rebasing.new_calls);
}
