/* Clues are used from the strongest to the weakest: the name without its version, the place in a
   paired caller, the base name, and last the code alone.  Each new pair is a paired caller in turn,
   which is how a chain of templates follows its first link. */
#include "profile/match/functions/renames.h"

#include "profile/match/cfg/lcs.h"
#include "profile/match/functions/closures.h"
#include "profile/match/functions/feature_index.h"
#include "profile/match/functions/names.h"
#include "profile/match/functions/similarity.h"

#include <string.h>
#include <xxhash.h>

/* How alike the code must be, given the other clues. */
static const double SIMILARITY_IN_PLACE = 0.3, SIMILARITY_WITH_BASE_NAME = 0.5,
                    SIMILARITY_ALONE = 0.6;
/* Similarity of names only settles near ties. */
static const double NAME_WEIGHT = 0.1;
/* Of several new functions, the one that running code calls should have the counts. */
static const double RUNNING_CALLER_BONUS = 0.25;
/* Of copies of one piece of code, the one in the same file is the likeliest to be it. */
static const double SAME_FILE_BONUS = 0.1;
enum {
  LEAST_FEATURES_ALONE = 8,
  MAX_RENAMED_RUN = 4,
  /* Past these, in one group of candidates or for one clue, an index picks the pairs to compare. */
  MAX_COMPARISONS = 100000,
  MAX_COMPARISONS_FOR_CLUE = 1000000,
};

struct renamer {
  struct matching *matching;
  GHashTable *names;
  GHashTable *features;                     /* By function. */
  GHashTable *called_before, *called_today; /* Sets of names. */
  GHashTable *taken;                        /* Today's callees that have an old name. */
  GArray *candidates;
  GPtrArray *unexplored; /* Paired functions whose callees have not been looked at. */
  bool is_whole_program;
};

struct candidate {
  double score;
  struct ir_function *ir;
  struct record *record;
};

static const GArray *features(const struct renamer *renamer, const struct function *function) {
  GArray *known = g_hash_table_lookup(renamer->features, function);
  if (!known) {
    known = features_of((const struct shape *const *)&function->shape, 1);
    g_hash_table_insert(renamer->features, (void *)function, known);
  }
  return known;
}

/* The unit still calls it, but no longer defines it. */
static bool moved_away(const struct renamer *renamer, const struct function *old) {
  return g_hash_table_contains(renamer->called_today, old->name) &&
         !g_hash_table_contains(renamer->matching->ir_named, old->name);
}

/* Whether the profile has a record of NAME that no function of today's has taken. */
static bool is_orphan(const struct renamer *renamer, const char *name) {
  const struct record *record = g_hash_table_lookup(renamer->matching->record_named, name);
  return record && record_is_free(record) && !g_hash_table_contains(renamer->called_today, name);
}

/* A profile without shapes shows only how long a function was, and the calls that ran.  One to a
   function that may have been renamed too, or that may be indirect, counts half. */
static double anchor_similarity(const struct renamer *renamer, const struct ir_function *ir,
                                const struct record *record) {
  const struct matching *matching = renamer->matching;
  g_autoptr(GArray) code = matching_code_anchors(matching, ir, true);
  g_autoptr(GArray) profiled = profile_anchors(matching->lines, record->flat, code);
  g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL);
  double ours = 1, calls = 0, found = 0;
  bool calls_new = false;
  FOR_EACH_ELEMENT (const struct anchor, anchor, code) {
    const struct ir_function *callee = g_hash_table_lookup(matching->ir_named, anchor->callee);
    calls_new |= callee && !ir_record(callee);
    if (anchor_is_call(anchor))
      g_hash_table_add(callees, (void *)anchor->callee);
    if (!offset_is_negative(anchor->offset, matching->lines->numbering))
      ours = anchor->offset + 1.0;
  }
  FOR_EACH_ELEMENT (const struct anchor, site, profiled) {
    const bool may_fit =
        g_hash_table_contains(callees, NULL) || (calls_new && is_orphan(renamer, site->callee));
    calls += anchor_is_call(site);
    found += !anchor_is_call(site)                          ? 0
             : g_hash_table_contains(callees, site->callee) ? 1
                                                            : may_fit / 2.0;
  }
  if (matching->lines->numbering != BY_LINE)
    ours = shape_probe_count(ir->function->shape) + 1.0;
  const double theirs = profiled->len ? anchor_at(profiled, profiled->len - 1)->offset + 1.0 : 0;
  const double extent = MIN(ours, theirs) / MAX(ours, theirs);
  return calls > 0 ? found / calls * (1 + extent) / 2 : extent * extent;
}

static void propose(const struct renamer *renamer, struct ir_function *ir, struct record *record,
                    double least_similarity, double bonus) {
  const struct function *today = ir->function, *old = record->function;
  const double similarity = renamer->matching->lines ? anchor_similarity(renamer, ir, record)
                                                     : features_similarity(features(renamer, today),
                                                                           features(renamer, old));
  if (similarity < least_similarity || moved_away(renamer, old) ||
      (record->closure &&
       !find_mention(name_parts(renamer->names, today->name)->version_free, 0, record->closure)))
    return;
  const double by_name = name_similarity(renamer->names, today->name, old->name);
  const struct candidate candidate = {similarity + bonus + NAME_WEIGHT * by_name, ir, record};
  g_array_append_val(renamer->candidates, candidate);
}

static int compare_candidates(const void *a, const void *b) {
  const struct candidate *x = a, *y = b;
  if (x->score != y->score)
    return COMPARE(y->score, x->score);
  if (x->record->flat->total != y->record->flat->total)
    return COMPARE(y->record->flat->total, x->record->flat->total);
  return x->record != y->record ? COMPARE(x->record->index, y->record->index)
                                : function_compare(x->ir->function, y->ir->function);
}

static void accept_best(const struct renamer *renamer) {
  g_array_sort(renamer->candidates, compare_candidates);
  FOR_EACH_ELEMENT (const struct candidate, candidate, renamer->candidates)
    if (!ir_record(candidate->ir) && record_is_free(candidate->record)) {
      matching_pair(renamer->matching, candidate->ir, candidate->record);
      g_ptr_array_add(renamer->unexplored, candidate->ir);
    }
  g_array_set_size(renamer->candidates, 0);
}

static bool same_base(const struct renamer *renamer, const char *a, const char *b) {
  return strcmp(name_parts(renamer->names, a)->base, name_parts(renamer->names, b)->base) == 0;
}

/* A function of another unit is known by its name and its place alone.  Where a long run of calls
   changed, the place says little. */
static void rename_external(const struct renamer *renamer, const char *old, const char *today,
                            uint32_t run) {
  if (g_hash_table_contains(renamer->called_today, old) ||
      g_hash_table_contains(renamer->called_before, today) ||
      g_hash_table_contains(renamer->matching->renames, old))
    return;
  const bool alike = same_base(renamer, old, today) ||
                     (run <= MAX_RENAMED_RUN &&
                      name_similarity(renamer->names, old, today) >= SIMILARITY_IN_PLACE);
  if (alike && g_hash_table_add(renamer->taken, (void *)today))
    matching_rename(renamer->matching, old, today);
}

/* CALLER now calls TODAY where it called OLD, in a RUN of calls that all changed or, going by
   offsets, so many lines away. */
static void note_replaced_callee(const struct renamer *renamer, const struct record *caller,
                                 const char *old, const char *today, uint32_t run) {
  if (!old || !today)
    return;
  struct record *record = g_hash_table_lookup(renamer->matching->record_named, old);
  struct ir_function *ir = g_hash_table_lookup(renamer->matching->ir_named, today);
  if (!record && (!ir || !ir_record(ir)))
    rename_external(renamer, old, today, run);
  else if (record && ir && record_is_free(record) && !ir_record(ir))
    propose(renamer, ir, record, same_base(renamer, old, today) ? 0 : SIMILARITY_IN_PLACE,
            renamer->matching->lines ? RUNNING_CALLER_BONUS / (run + 1)
            : caller->flat->total    ? RUNNING_CALLER_BONUS
                                     : 0);
}

static uint64_t *base_tokens(const struct renamer *renamer, const struct shape *shape,
                             bool is_old) {
  uint64_t *tokens = g_new(uint64_t, shape->call_count);
  for (uint32_t i = 0; i < shape->call_count; i++) {
    const char *callee = shape->calls[i].callee;
    if (is_old)
      callee = matching_today_name(renamer->matching, callee);
    tokens[i] = callee ? g_str_hash(name_parts(renamer->names, callee)->base) : 0;
  }
  return tokens;
}

/* Calls are aligned by base name.  Between two aligned ones, equally many are taken in order. */
static void compare_callees(const struct renamer *renamer, const struct ir_function *caller) {
  const struct record *record = ir_record(caller);
  const struct shape *today = caller->function->shape, *old = record->function->shape;
  if (caller->unchanged)
    return;
  g_autofree uint64_t *ours = base_tokens(renamer, today, false);
  g_autofree uint64_t *theirs = base_tokens(renamer, old, true);
  g_autofree uint32_t *partners = g_new(uint32_t, today->call_count + 1);
  lcs_align(ours, today->call_count, theirs, old->call_count, partners);
  partners[today->call_count] = old->call_count;
  for (uint32_t end = 0, gap = 0, old_gap = 0; end <= today->call_count; end++) {
    if (partners[end] == NO_INDEX)
      continue;
    const uint32_t first = end - gap == partners[end] - old_gap ? gap : end;
    for (uint32_t i = first; i <= end && i < today->call_count; i++)
      note_replaced_callee(renamer, record, old->calls[partners[end] - (end - i)].callee,
                           today->calls[i].callee, end - first);
    gap = end + 1;
    old_gap = partners[end] + 1;
  }
}

/* A record of a line or two without calls is like too many functions. */
static bool is_trivial(const struct renamer *renamer, const char *name) {
  const struct record *record = g_hash_table_lookup(renamer->matching->record_named, name);
  return record && record->flat->counts->len < 3 && !record->flat->targets->len;
}

/* A sampled profile lacks the calls that did not run, so runs of calls cannot be compared.  A call
   that no longer fits may be any call near it, unless no line has moved and its own has a call. */
static void compare_anchors(const struct renamer *renamer, const struct ir_function *caller) {
  const struct record *record = ir_record(caller);
  g_autoptr(GArray) code = matching_code_anchors(renamer->matching, caller, true);
  g_autoptr(GArray) profiled = profile_anchors(renamer->matching->lines, record->flat, code);
  const uint64_t strays = count_mismatches(code, profiled).count;
  g_autoptr(GArray) moved =
      strays && strays * code->len <= MAX_COMPARISONS ? shift_anchors(code, profiled) : NULL;
  if (!moved)
    return;
  bool any_moved = false;
  for (uint32_t i = 0, shift = 0; i < code->len; i++) {
    struct anchor *anchor = anchor_at(moved, i);
    shift = anchor->offset == NO_INDEX ? shift : anchor->offset - anchor_at(code, i)->offset;
    anchor->offset = anchor_at(code, i)->offset + shift;
    any_moved |= shift != 0;
  }
  g_autoptr(GArray) index = index_anchors(moved);
  FOR_EACH_ELEMENT (const struct anchor, site, profiled) {
    if (!site->callee || g_hash_table_contains(renamer->called_today, site->callee) ||
        find_call(index, site->offset, site->callee))
      continue;
    bool is_pinned = false;
    FOR_EACH_ELEMENT (const struct anchor, call, moved)
      is_pinned |= !any_moved && anchor_is_call(call) && call->offset == site->offset;
    FOR_EACH_ELEMENT (const struct anchor, call, moved)
      if (is_pinned ? call->offset == site->offset : !is_trivial(renamer, site->callee))
        note_replaced_callee(renamer, record, site->callee, call->callee,
                             ABS((int32_t)(call->offset - site->offset)));
  }
}

static void follow_calls(const struct renamer *renamer) {
  for (accept_best(renamer); renamer->unexplored->len; accept_best(renamer)) {
    FOR_EACH_POINTER (const struct ir_function, caller, renamer->unexplored)
      (renamer->matching->lines ? compare_anchors : compare_callees)(renamer, caller);
    g_ptr_array_set_size(renamer->unexplored, 0);
  }
}

enum clue {
  CLUE_VERSION_FREE_NAME,
  CLUE_BASE_NAME,
  CLUE_SAME_FEATURES,
  CLUE_SAME_BODY_ELSEWHERE,
  CLUE_SIMILARITY,
  CLUE_OPERATIONS
};

/* What is left when the variables were renamed too; 0 for a function without a branch. */
static uint64_t operations_key(const struct shape *shape) {
  uint64_t key = 0;
  for (uint32_t i = 0; i < shape->block_count; i++) {
    const struct shape_block *block = &shape->blocks[i];
    const uint32_t outline[] = {block->loose_hash, block->call_count, block->edge_count};
    key = XXH3_64bits_withSeed(outline, sizeof outline, key);
  }
  return shape->edge_count >= shape->block_count ? key : 0;
}

/* Functions are compared only with those that have the same key; 0 is no key. */
static uint64_t clue_key(const struct renamer *renamer, const struct function *function,
                         enum clue clue) {
  if (strcmp(function->name, "main") == 0)
    return 0;
  if (clue == CLUE_VERSION_FREE_NAME || clue == CLUE_BASE_NAME) {
    const struct name_parts *parts = name_parts(renamer->names, function->name);
    const char *text = clue == CLUE_BASE_NAME ? parts->base : parts->version_free;
    return XXH3_64bits(text, strlen(text));
  }
  if (clue == CLUE_SAME_BODY_ELSEWHERE)
    return function_body_key(function);
  if (clue == CLUE_OPERATIONS)
    return operations_key(function->shape);
  const GArray *own = features(renamer, function);
  if (clue == CLUE_SIMILARITY)
    return own->len >= LEAST_FEATURES_ALONE;
  return own->len ? XXH3_64bits(own->data, own->len * sizeof(uint32_t)) : 0;
}

static bool may_adopt(const struct record *record, enum clue clue) {
  if (!record->function->shape)
    return false;
  if (clue == CLUE_SAME_BODY_ELSEWHERE)
    return record_is_free(record) && !record->once_defined && record->has_contexts;
  if (clue != CLUE_VERSION_FREE_NAME)
    return record_is_free(record) && record->once_defined;
  return record_is_free(record) && (record->once_defined || !record->function->is_static);
}

struct group {
  uint64_t key;
  GPtrArray *ir_functions, *records;
};

static void free_group(void *data) {
  struct group *group = data;
  g_ptr_array_unref(group->ir_functions);
  g_ptr_array_unref(group->records);
  g_free(group);
}

/* A large program has many small functions that are alike by chance. */
static void propose_by_clue(const struct renamer *renamer, struct ir_function *ir,
                            struct record *record, enum clue clue) {
  const double least = clue == CLUE_VERSION_FREE_NAME || clue == CLUE_OPERATIONS ? 0
                       : clue == CLUE_BASE_NAME ? SIMILARITY_WITH_BASE_NAME
                                                : SIMILARITY_ALONE;
  const bool is_in_other_file =
      renamer->is_whole_program && record->function->shape->file != ir->function->shape->file;
  if (is_in_other_file && clue > CLUE_BASE_NAME &&
      features(renamer, ir->function)->len < LEAST_FEATURES_ALONE)
    return;
  propose(renamer, ir, record, least, record->once_defined - is_in_other_file * SAME_FILE_BONUS);
}

/* The instances of a template differ in their names alone. */
static GArray *code_and_name_features(const struct renamer *renamer,
                                      const struct function *function) {
  GArray *all = features_of_text(function->name);
  const GArray *code = features(renamer, function);
  return g_array_append_vals(all, code->data, code->len);
}

static void propose_nearest(const struct renamer *renamer, const GPtrArray *ir_functions,
                            const GPtrArray *records, enum clue clue) {
  g_autoptr(GPtrArray) bags = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  FOR_EACH_POINTER (const struct record, record, records)
    g_ptr_array_add(bags, code_and_name_features(renamer, record->function));
  g_autoptr(GArray) index = feature_index_new(bags);
  FOR_EACH_POINTER (struct ir_function, ir, ir_functions) {
    g_autoptr(GArray) own = code_and_name_features(renamer, ir->function);
    g_autoptr(GArray) nearest = feature_index_search(index, own);
    FOR_EACH_ELEMENT (const uint32_t, number, nearest)
      propose_by_clue(renamer, ir, records->pdata[*number], clue);
  }
}

/* On code alone, no function is made cold unless there is no other choice.  Nothing says that
   another unit's function is gone, so it must be the only one of its kind. */
static GPtrArray *likely_records(const struct group *group, enum clue clue) {
  const bool is_only_choice = group->ir_functions->len == 1 && group->records->len == 1;
  GPtrArray *records = g_ptr_array_new();
  if (clue == CLUE_SAME_BODY_ELSEWHERE && group->records->len > 1)
    return records;
  FOR_EACH_POINTER (struct record, record, group->records)
    if (record->flat->total || clue <= CLUE_BASE_NAME ||
        (is_only_choice && clue == CLUE_SAME_FEATURES))
      g_ptr_array_add(records, record);
  return records;
}

static void propose_group(const struct renamer *renamer, const struct group *group, enum clue clue,
                          uint64_t *comparisons_left) {
  g_autoptr(GPtrArray) records = likely_records(group, clue);
  const uint64_t size = (uint64_t)group->ir_functions->len * records->len;
  if (records->len > MAX_SEARCH_RESULTS && size > MIN(MAX_COMPARISONS, *comparisons_left)) {
    propose_nearest(renamer, group->ir_functions, records, clue);
    return;
  }
  *comparisons_left = count_subtract(*comparisons_left, size);
  FOR_EACH_POINTER (struct record, record, records)
    FOR_EACH_POINTER (struct ir_function, ir, group->ir_functions)
      propose_by_clue(renamer, ir, record, clue);
}

static void follow_clue(const struct renamer *renamer, enum clue clue) {
  g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
  g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
  FOR_EACH_POINTER (struct ir_function, ir, renamer->matching->ir_functions) {
    const uint64_t key = ir_record(ir) ? 0 : clue_key(renamer, ir->function, clue);
    if (!key)
      continue;
    struct group *group = g_hash_table_lookup(by_key, &key);
    if (!group) {
      group = g_new(struct group, 1);
      *group = (struct group){key, g_ptr_array_new(), g_ptr_array_new()};
      g_ptr_array_add(groups, group);
      g_hash_table_insert(by_key, &group->key, group);
    }
    g_ptr_array_add(group->ir_functions, ir);
  }
  FOR_EACH_POINTER (struct record, record, renamer->matching->records) {
    const uint64_t key =
        groups->len && may_adopt(record, clue) ? clue_key(renamer, record->function, clue) : 0;
    const struct group *group = g_hash_table_lookup(by_key, &key);
    if (group)
      g_ptr_array_add(group->records, record);
  }
  uint64_t comparisons_left = MAX_COMPARISONS_FOR_CLUE;
  FOR_EACH_POINTER (const struct group, group, groups)
    propose_group(renamer, group, clue, &comparisons_left);
  follow_calls(renamer);
}

static void add_callees(GHashTable *set, const struct shape *shape) {
  for (uint32_t i = 0; i < shape->call_count; i++)
    g_hash_table_add(set, (void *)shape->calls[i].callee);
}

void follow_renames(struct matching *matching, bool is_whole_program) {
  g_autoptr(GHashTable) names = name_cache_new();
  g_autoptr(GHashTable) known =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  g_autoptr(GHashTable) called_before = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) called_today = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
  g_autoptr(GPtrArray) unexplored = g_ptr_array_new();
  const struct renamer renamer = {matching, names,      known,      called_before,   called_today,
                                  taken,    candidates, unexplored, is_whole_program};
  if (!matching->lines)
    renumber_closures(matching, names);
  FOR_EACH_POINTER (const struct record, record, matching->records) {
    if (record->once_defined)
      add_callees(called_before, record->function->shape);
    if (matching->lines)
      FOR_EACH_ELEMENT (const struct call_target, target, record->flat->targets)
        g_hash_table_add(called_before, (void *)target->callee);
  }
  FOR_EACH_POINTER (struct ir_function, ir, matching->ir_functions) {
    add_callees(called_today, ir->function->shape);
    if (ir_record(ir))
      g_ptr_array_add(unexplored, ir);
  }
  /* Without shapes nothing says which orphans were this unit's, so the weaker clues would mislead.
   */
  const enum clue weakest = matching->lines ? CLUE_VERSION_FREE_NAME : CLUE_OPERATIONS;
  for (enum clue clue = CLUE_VERSION_FREE_NAME; clue <= weakest; clue++)
    follow_clue(&renamer, clue);
}
