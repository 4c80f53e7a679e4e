#include "profile/report/show.h"

#include "profile/report/printing.h"

#include <inttypes.h>
#include <stdio.h>

static void print_name(const struct view *view, const char *name) {
  g_autofree char *printable = printable_name(name, view->demangle);
  fputs(printable, stdout);
}

static void print_location(struct location location) {
  printf("%u", location.offset);
  if (location.discriminator)
    printf(".%u", location.discriminator);
}

static void print_kind(const struct view *view) {
  static const char *const layouts[] = {"flat", "nested", "context-sensitive"};
  static const char *const sources[] = {"another tool", "samples", "exact counters"};
  static const char *const ages[] = {"", " (old: LLVM before 19)", " (new)"};
  const struct profile *profile = view->profile;
  printf("Profile: %s, %s-based, from %s\n", layouts[profile->layout],
         profile->probe_based ? "probe" : "line", sources[profile->source]);
  if (!profile->probe_based)
    return;
  printf("Probe order: %s%s", probe_order_names[view->probe_order], ages[view->probe_order]);
  if (view->probe_order)
    printf(", as %s", view->probe_order_basis);
  if (!profile->probe_order)
    printf("; votes: %u blocks-first, %u interleaved", view->vote.blocks_first,
           view->vote.interleaved);
  putchar('\n');
}

static void print_summary(const struct summary *summary) {
  printf("Functions: %" PRIu64 "\nMaximum function count: %" PRIu64 "\n"
         "Maximum block count: %" PRIu64 "\nBlocks: %" PRIu64 "\nTotal count: %" PRIu64 "\n",
         summary->functions, summary->max_function_count, summary->max_block_count, summary->blocks,
         summary->total_count);
}

static void print_cutoffs(const struct summary *summary) {
  putchar('\n');
  for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
    const struct summary_cutoff *cutoff = &summary->cutoffs[i];
    printf("%8g%% is reached by %" PRIu64 " block%s >= %" PRIu64 "\n", cutoff->per_million / 1e4,
           cutoff->blocks, cutoff->blocks == 1 ? "" : "s", cutoff->min_count);
  }
}

static void print_counts(const struct view *view, const struct context *record) {
  FOR_EACH_ELEMENT (const struct location_count, line, record->counts) {
    printf("%22" PRIu64 "%18s", line->count, "at ");
    print_location(line->location);
    uint32_t count;
    const struct call_target *targets = context_targets_at(record, line->location, &count);
    for (uint32_t i = 0; i < count; i++) {
      fputs(i ? ", " : " calls ", stdout);
      print_name(view, targets[i].callee);
      printf(" (%" PRIu64 ")", targets[i].count);
    }
    putchar('\n');
  }
}

static void print_functions(const struct view *view) {
  printf("\nHottest functions\n%7s %14s %12s  %s\n", "Share", "Count", "Entries", "Function");
  FOR_EACH_POINTER (const struct context, record, view->hotspots->functions) {
    const struct function *function = record->function;
    printf("%6.2f%% %14" PRIu64 " %12" PRIu64 "  ",
           percentage(record->total, view->hotspots->total), record->total, record->head);
    print_name(view, function->name);
    if (function->is_static && function->unit) {
      g_autofree char *unit = printable_name(function->unit->name, false);
      printf(" [%s]", unit);
    }
    putchar('\n');
    if (view->with_counts)
      print_counts(view, record);
  }
}

static void print_tree(const struct view *view, const GPtrArray *siblings, int depth) {
  const uint64_t total = view->hotspots->total;
  FOR_EACH_POINTER (const struct hot_context, hot, siblings) {
    const struct context *context = hot->context;
    printf("%6.2f%% %6.2f%% %12" PRIu64 "  %*s", percentage(hot->weight, total),
           percentage(hot->is_wanted ? context->total : 0, total), context->head, 2 * depth, "");
    if (context->parent) {
      print_location(context->callsite);
      fputs(": ", stdout);
    }
    print_name(view, context->function->name);
    putchar('\n');
    print_tree(view, hot->callees, depth + 1);
  }
}

void show_text(const struct view *view) {
  print_kind(view);
  print_summary(&view->summary);
  if (!view->hotspots) {
    print_cutoffs(&view->summary);
    return;
  }
  print_functions(view);
  if (view->profile->layout == LAYOUT_FLAT)
    return;
  printf("\nHottest contexts\n%7s %7s %12s  %s\n", "In all", "Itself", "Entries",
         "Call site: function");
  print_tree(view, view->hotspots->roots, 0);
}

static void print_stacks(const struct view *view, const GPtrArray *siblings, GString *stack) {
  const size_t callers = stack->len;
  FOR_EACH_POINTER (const struct hot_context, hot, siblings) {
    g_autofree char *name = printable_name(hot->context->function->name, view->demangle);
    g_string_append(stack, g_strdelimit(name, ";", ','));
    if (hot->is_wanted && hot->context->total)
      printf("%s %" PRIu64 "\n", stack->str, hot->context->total);
    g_string_append_c(stack, ';');
    print_stacks(view, hot->callees, stack);
    g_string_truncate(stack, callers);
  }
}

void show_folded(const struct view *view) {
  g_autoptr(GString) stack = g_string_new(NULL);
  print_stacks(view, view->hotspots->roots, stack);
}
