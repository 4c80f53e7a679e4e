#include "profile/report/show.h"

#include "profile/model/words.h"
#include "profile/report/printing.h"

static json_object *append_object(json_object *array) {
  json_object *object = json_object_new_object();
  json_object_array_add(array, object);
  return object;
}

static void add_kind(json_object *top, const struct view *view) {
  json_add_text(top, "layout", layout_words[view->profile->layout]);
  json_add_text(top, "source", source_words[view->profile->source]);
  json_add_flag(top, "probe_based", view->profile->probe_based);
  if (!view->profile->probe_based)
    return;
  json_add_text(top, "probe_order", probe_order_names[view->probe_order]);
  json_add_text(top, "probe_order_basis", view->probe_order_basis);
  json_add_count(top, "blocks_first_votes", view->vote.blocks_first);
  json_add_count(top, "interleaved_votes", view->vote.interleaved);
}

static void add_summary(json_object *top, const struct summary *summary) {
  json_add_count(top, "functions", summary->functions);
  json_add_count(top, "max_function_count", summary->max_function_count);
  json_add_count(top, "max_block_count", summary->max_block_count);
  json_add_count(top, "blocks", summary->blocks);
  json_add_count(top, "total_count", summary->total_count);
  json_object *cutoffs = json_add_array(top, "cutoffs");
  for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
    json_object *cutoff = append_object(cutoffs);
    json_add_count(cutoff, "per_million", summary->cutoffs[i].per_million);
    json_add_count(cutoff, "min_count", summary->cutoffs[i].min_count);
    json_add_count(cutoff, "blocks", summary->cutoffs[i].blocks);
  }
}

static void add_location(json_object *object, struct location location) {
  json_add_count(object, "offset", location.offset);
  json_add_count(object, "discriminator", location.discriminator);
}

static void add_counts(json_object *array, const struct context *record) {
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts) {
    json_object *object = append_object(array);
    add_location(object, line->location);
    json_add_count(object, "count", line->count);
    uint32_t count;
    const struct call_target *targets = context_targets_at(record, line->location, &count);
    json_object *calls = count ? json_add_array(object, "calls") : NULL;
    for (uint32_t i = 0; i < count; i++)
      json_add_count(json_append_function(calls, targets[i].callee), "count", targets[i].count);
  }
}

static json_object *append_record(json_object *array, const struct context *record) {
  json_object *object = json_append_function(array, record->function->name);
  if (record->function->unit)
    json_add_text(object, "unit", record->function->unit->name);
  json_add_count(object, "count", record->total);
  json_add_count(object, "entries", record->head);
  return object;
}

static void add_contexts(json_object *array, const GPtrArray *siblings) {
  FOR_EACH_POINTER (const struct hot_context, hot, siblings) {
    json_object *object = append_record(array, hot->context);
    if (hot->context->parent)
      add_location(object, hot->context->callsite);
    json_add_count(object, "weight", hot->weight);
    if (hot->callees->len)
      add_contexts(json_add_array(object, "callees"), hot->callees);
  }
}

void show_json(const struct view *view) {
  json_object *top = json_object_new_object();
  add_kind(top, view);
  add_summary(top, &view->summary);
  if (view->hotspots) {
    json_object *functions = json_add_array(top, "hot_functions");
    FOR_EACH_POINTER (const struct context, record, view->hotspots->functions) {
      json_object *function = append_record(functions, record);
      if (view->with_counts)
        add_counts(json_add_array(function, "counts"), record);
    }
    add_contexts(json_add_array(top, "hot_contexts"), view->hotspots->roots);
  }
  json_print(top);
}
