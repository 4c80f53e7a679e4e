/* Unit summaries and the program that they make up.  Units a.c and b.c each have a function of
   their name, which calls a static `helper` with one branch. */
#include "profile/link/program.h"
#include "profile/model/layout.h"
#include "testsuite/unit/unit.h"

#include <string.h>

enum { CALL_PROBE = 2, PROFILE_HASH = 77 };

static struct function *add_function(struct profile *profile, struct unit *unit, const char *name,
                                     struct shape *shape) {
  struct function *function = profile_function(profile, profile_intern(profile, name), unit, 1);
  ck_assert(shape_finish(shape));
  function->shape = shape;
  g_hash_table_add(unit->functions, function);
  return function;
}

struct source {
  struct unit *unit;
  struct function *caller, *helper;
};

static struct source add_source(struct profile *profile, const char *name) {
  g_autofree char *file = g_strconcat(name, ".c", NULL);
  const char *symbol = profile_intern(profile, name);
  struct source source = {profile_unit(profile, profile_intern(profile, file), &symbol, 1), NULL,
                          NULL};
  struct shape *fork = shape_new(3, 2, 0), *call = shape_new(1, 0, 1);
  fork->file = call->file = source.unit->name;
  fork->blocks[0].edge_count = 2;
  fork->edges[0].target = 1;
  fork->edges[0].guess = 0.25F;
  fork->edges[1].target = 2;
  source.helper = add_function(profile, source.unit, "helper", fork);
  source.helper->is_static = true;
  call->blocks[0].call_count = 1;
  call->calls[0].callee = source.helper->name;
  source.caller = add_function(profile, source.unit, name, call);
  return source;
}

static void count_run(struct context *context, uint32_t last_probe, uint64_t times) {
  context->head += times;
  context_add_count(context, probe_location(1), times);
  context_add_count(context, probe_location(last_probe), times);
  context_sum_total(context);
}

static void count_calls(const struct source *source, uint32_t last_probe, uint64_t times) {
  struct context *root = function_root(source->caller);
  count_run(root, CALL_PROBE, times);
  count_run(context_child(root, probe_location(CALL_PROBE), source->helper), last_probe, times);
}

/* The caller, with the helper inlined into it. */
static struct inline_summary *summary_of(const struct source *source) {
  struct inline_summary *summary = inline_summary_new();
  const struct inline_frame frames[] = {frame_inlined_at(source->caller, NO_INDEX, 0),
                                        frame_inlined_at(source->helper, 0, CALL_PROBE)};
  g_array_append_vals(summary->frames, frames, G_N_ELEMENTS(frames));
  g_array_append_vals(summary->branches, &(struct branch_probe){1, 0}, 1);
  g_array_append_vals(summary->calls,
                      &(struct summary_call){0, CALL_PROBE, {UINT64_MAX, 2, true, true, false}}, 1);
  summary->traits = (struct function_traits){.signature = 5, .frame_obstacle = "no"};
  return summary;
}

/* An entry, a branch to a block of size 10 or to one of size 100, and an exit. */
enum { ENTRY, EXIT, BRANCH, SMALL, LARGE, BLOCKS, EDGES = 5 };

static struct body *body_of_caller(void) {
  static const struct body_block blocks[BLOCKS] = {
      {0, 1, 0, false}, {1, 0, 0, false}, {1, 2, 2, false}, {3, 1, 10, true}, {4, 1, 100, false}};
  static const struct body_edge edges[EDGES] = {{BRANCH, BRANCH_ALWAYS, 1},
                                                {SMALL, BRANCH_TRUE, 0.5F},
                                                {LARGE, BRANCH_FALSE, 0.5F},
                                                {EXIT, BRANCH_ALWAYS, 1},
                                                {EXIT, BRANCH_ALWAYS, -1}};
  static const struct body_term terms[] = {{1, 0, 0, 0, 1}, {1, 0, 1, 1, 1}};
  struct body *body = body_new();
  g_array_append_vals(body->blocks, blocks, BLOCKS);
  g_array_append_vals(body->edges, edges, EDGES);
  g_array_append_vals(body->branches, &(struct body_branch){BRANCH, 2, false}, 1);
  g_array_append_vals(body->terms, terms, G_N_ELEMENTS(terms));
  g_array_append_vals(body->calls, &(struct body_call){SMALL, 9, NO_INDEX, false, false, NULL}, 1);
  return body;
}

static GBytes *compile(GStringChunk *names, const char *name) {
  g_autoptr(profile_t) description = profile_new_collected(names, SOURCE_COUNTERS);
  const struct source source = add_source(description, name);
  g_autoptr(GPtrArray) old_units = g_ptr_array_new();
  g_ptr_array_add(old_units, source.unit);
  g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
  g_hash_table_insert(aliases, (void *)profile_intern(description, "other"),
                      (void *)source.caller->name);
  g_autoptr(GPtrArray) arguments = g_ptr_array_new();
  g_ptr_array_add(arguments, "contexts=off");
  const struct profile_use use = {PROFILE_HASH, "app.prof", "/src/app.prof", arguments};
  struct unit_writer *writer = unit_writer_new(description, &use, old_units, aliases);
  struct inline_summary *summary = summary_of(&source);
  struct body *body = body_of_caller();
  unit_writer_add_body(
      writer, (struct body_label){3, unit_writer_add_summary(writer, summary), BODY_CLONE}, body);
  body_free(body);
  inline_summary_free(summary);
  return unit_writer_finish(writer);
}

struct link {
  GStringChunk *names;
  struct profile *today;
  GHashTable *aliases;
  GPtrArray *units;
};

static struct link link_new(void) {
  GStringChunk *names = g_string_chunk_new(64);
  return (struct link){names, profile_new_collected(names, SOURCE_COUNTERS),
                       g_hash_table_new(NULL, NULL),
                       g_ptr_array_new_with_free_func((GDestroyNotify)unit_summary_free)};
}

static struct unit_summary *add_object(struct link *link, const char *name) {
  g_autoptr(GBytes) bytes = compile(link->names, name);
  struct unit_summary *unit =
      unit_summary_read(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), "x.o", link->today,
                        link->aliases, NULL);
  ck_assert_ptr_nonnull(unit);
  g_ptr_array_add(link->units, unit);
  return unit;
}

static void link_clear(struct link *link) {
  g_ptr_array_unref(link->units);
  g_hash_table_unref(link->aliases);
  profile_free(link->today);
  g_string_chunk_free(link->names);
}

START_TEST(a_summary_comes_back_as_it_was_written) {
  struct link link = link_new();
  const struct unit_summary *unit = add_object(&link, "a");
  ck_assert_uint_eq(unit->use.hash, PROFILE_HASH);
  ck_assert_str_eq(unit->use.full_path, "/src/app.prof");
  ck_assert_str_eq(unit->use.arguments->pdata[0], "contexts=off");
  ck_assert_str_eq(g_hash_table_lookup(link.aliases, profile_intern(link.today, "other")), "a");
  const struct body_label *label = &g_array_index(unit->labels, struct body_label, 0);
  ck_assert(label->symbol == 3 && label->role == BODY_CLONE);

  struct inline_summary *summary = unit_summary_get(unit, label->summary, link.names, NULL);
  ck_assert_str_eq(summary_function(summary, 1)->name, "helper");
  ck_assert_float_eq(summary_function(summary, 1)->shape->edges[0].guess, 0.25F);
  ck_assert_ptr_null(summary->traits.copy_obstacle);
  ck_assert_str_eq(summary->traits.frame_obstacle, "no");
  const struct call_traits *call = &summary_call_at(summary, 0)->traits;
  ck_assert(call->signature == UINT64_MAX && call->may_be_promoted && !call->may_be_dropped);

  struct body *body = unit_summary_get_body(unit, 0, summary, NULL), *written = body_of_caller();
  ck_assert_uint_eq(body_size(body), 112);
  ck_assert_mem_eq(body->edges->data, written->edges->data, EDGES * sizeof(struct body_edge));
  ck_assert_mem_eq(body->terms->data, written->terms->data, 2 * sizeof(struct body_term));
  ck_assert_uint_eq(g_array_index(body->calls, struct body_call, 0).statement, 9);
  body_free(written);
  body_free(body);
  inline_summary_free(summary);
  link_clear(&link);
}
END_TEST

START_TEST(a_summary_that_is_cut_short_is_refused_by_name) {
  struct link link = link_new();
  g_autoptr(GBytes) bytes = compile(link.names, "a");
  for (size_t size = 0; size < g_bytes_get_size(bytes); size++) {
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(unit_summary_read(g_bytes_get_data(bytes, NULL), size, "x.o", link.today,
                                         link.aliases, &error));
    ck_assert(g_str_has_prefix(error->message, "x.o: "));
  }
  link_clear(&link);
}
END_TEST

/* Past the checksum, which would stop them: each either fails or gives counts, within bounds. */
START_TEST(damaged_bodies_are_refused_or_safe) {
  struct link link = link_new();
  struct unit_summary *unit = add_object(&link, "a");
  g_autoptr(GBytes) whole = unit->bytes;
  const size_t size = g_bytes_get_size(whole);
  uint32_t refused = 0;
  for (size_t at = g_array_index(unit->summary_offsets, uint32_t, 0) + 1; at < size; at++)
    for (uint32_t bit = 0; bit < 8; bit++) {
      uint8_t *copy = g_memdup2(g_bytes_get_data(whole, NULL), size);
      copy[at] ^= 1U << bit;
      g_autoptr(GBytes) damaged = unit->bytes = g_bytes_new_take(copy, size);
      struct inline_summary *summary = unit_summary_get(unit, 0, link.names, NULL);
      struct body *body = summary ? unit_summary_get_body(unit, 0, summary, NULL) : NULL;
      refused += !body;
      if (body) {
        g_autofree struct frame_share *frames = g_new0(struct frame_share, summary->frames->len);
        g_autoptr(GArray) counts = body_counts(body, summary, frames, 10, SOURCE_COUNTERS);
        ck_assert_uint_eq(counts->len, body->blocks->len + body->edges->len);
        body_free(body);
      }
      g_clear_pointer(&summary, inline_summary_free);
    }
  ck_assert_uint_gt(refused, 0);
  unit->bytes = g_bytes_ref(whole);
  link_clear(&link);
}
END_TEST

START_TEST(a_body_gets_its_frames_counts_and_is_as_hot_as_they_say) {
  static const struct {
    uint64_t large;
    uint32_t hot_size;
  } cases[] = {{0, 12}, {50, 62}, {100, 112}, {800, 112}};
  enum { ENTRIES = 1600 };
  g_autoptr(GStringChunk) names = g_string_chunk_new(64);
  g_autoptr(profile_t) profile = profile_new_collected(names, SOURCE_COUNTERS);
  const struct source source = add_source(profile, "a");
  struct context *helper = function_root(source.helper);
  count_run(helper, 2, ENTRIES - cases[_i].large);
  count_run(helper, 3, cases[_i].large);
  const struct frame_share frames[] = {{0}, {.whole = helper, .fill = 1}};
  struct inline_summary *summary = summary_of(&source);
  struct body *body = body_of_caller();
  g_autoptr(GArray) counts = body_counts(body, summary, frames, ENTRIES, SOURCE_COUNTERS);
  const uint64_t *of = &g_array_index(counts, uint64_t, 0);
  ck_assert_uint_eq(of[SMALL], ENTRIES - cases[_i].large);
  ck_assert_uint_eq(of[LARGE], cases[_i].large);
  ck_assert_uint_eq(of[BLOCKS + 2], cases[_i].large);
  ck_assert_uint_eq(body_hot_size(body, of, ENTRIES), cases[_i].hot_size);
  body_free(body);
  inline_summary_free(summary);
}
END_TEST

static const struct function *named(const struct profile *profile, const char *name) {
  FOR_EACH_KEY (const struct function, function, profile->functions)
    if (strcmp(function->name, name) == 0)
      return function;
  return NULL;
}

/* Unit c.c is of another program. */
START_TEST(namesakes_stay_apart_and_other_programs_stay_out) {
  struct link link = link_new();
  g_autoptr(profile_t) profile = profile_new_collected(link.names, SOURCE_COUNTERS);
  static const char *const names[] = {"a", "b", "c"};
  for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++) {
    const struct source source = add_source(profile, names[i]);
    count_calls(&source, 2, 10 + i);
  }
  const struct unit_summary *units[] = {add_object(&link, "a"), add_object(&link, "b")};
  struct program *program = program_new(profile, link.units);
  ck_assert_uint_eq(g_hash_table_size(program_unit(program)->functions), 4);
  g_autoptr(profile_t) joined = program_profile(program);
  g_autoptr(profile_t) flat = profile_flatten(joined);
  ck_assert_ptr_null(named(flat, "c"));
  for (uint32_t i = 0; i < G_N_ELEMENTS(units); i++) {
    const struct function *caller =
        program_function(program, units[i]->unit, unit_summary_function(units[i], 0));
    const char *helper = caller->shape->calls[0].callee;
    ck_assert(g_str_has_prefix(helper, "helper.__uniq."));
    ck_assert_uint_eq(named(flat, helper)->root->head, 10 + i);
  }
  program_free(program);
  g_clear_pointer(&flat, profile_free);
  g_clear_pointer(&joined, profile_free);
  g_clear_pointer(&profile, profile_free);
  link_clear(&link);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_summary_comes_back_as_it_was_written);
  tcase_add_test(tests, a_summary_that_is_cut_short_is_refused_by_name);
  tcase_add_test(tests, damaged_bodies_are_refused_or_safe);
  tcase_add_loop_test(tests, a_body_gets_its_frames_counts_and_is_as_hot_as_they_say, 0, 4);
  tcase_add_test(tests, namesakes_stay_apart_and_other_programs_stay_out);
}
