#include "profile/format/lines/output.h"

struct line_output line_output_new(GStringChunk *names) {
  return (struct line_output){.profile = profile_new(names), .files = g_hash_table_new(NULL, NULL)};
}

void line_output_clear(struct line_output *output) {
  g_clear_pointer(&output->profile, profile_free);
  g_clear_pointer(&output->files, g_hash_table_unref);
}

struct function *line_output_function(const struct line_output *output, const char *name) {
  return profile_function(output->profile, name, NULL, 0);
}

static uint64_t sum_totals(struct context *record) {
  context_sum_total(record);
  FOR_EACH_POINTER (struct context, inlinee, record->children)
    record->total = count_add(record->total, sum_totals(inlinee));
  return record->total;
}

static void displace(struct line_output *output, struct context *root) {
  output->displaced = count_add(output->displaced, root->total);
  if (root->total > output->displaced_most) {
    output->displaced_most = root->total;
    output->displaced_name = root->function->name;
  }
  context_free(root);
}

bool line_output_add(struct line_output *output, struct context *root) {
  struct function *function = root->function;
  const uint64_t total = sum_totals(root), rival = function->root ? function->root->total : 0;
  if (function->root && total <= rival) {
    displace(output, root);
    return false;
  }
  if (function->root)
    displace(output, function->root);
  function->root = root;
  output->kept = count_add(output->kept, total - rival);
  if (root->children->len)
    output->profile->layout = LAYOUT_NESTED;
  return true;
}
