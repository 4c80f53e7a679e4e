/* A plugin that writes each function's control flow and counts just after GCC's profile pass, or
   the one that replaced it, and then ends the compile.  graphs.py reads the file, which is
   empty for a unit without a profile. */
#include "plugin/common/gcc.h"

int plugin_is_GPL_compatible;

namespace {

const char *kind_of(gimple *last) {
  return !last ? "empty" : gimple_code_name[gimple_code(last)] + strlen("gimple_");
}

bool was_inlined(gimple *stmt) {
  for (tree scope = gimple_block(stmt); scope && TREE_CODE(scope) == BLOCK;
       scope = BLOCK_SUPERCONTEXT(scope))
    if (inlined_function_outer_scope_p(scope))
      return true;
  return false;
}

/* A guess is no count. */
int64_t number(profile_count count) {
  return count.ipa().initialized_p() ? count.ipa().to_gcov_type() : 0;
}

void write_block(FILE *out, basic_block bb) {
  gimple *last = nullptr;
  unsigned size = 0;
  for (auto at = gsi_start_bb(bb); !gsi_end_p(at); gsi_next(&at))
    if (!is_gimple_debug(gsi_stmt(at)) && !is_a<glabel *>(gsi_stmt(at))) {
      last = gsi_stmt(at);
      size++;
    }
  const expanded_location place = expand_location(last ? gimple_location(last) : UNKNOWN_LOCATION);
  fprintf(out, "block %d %u %s %d %s:%d\n", bb->index, size, kind_of(last),
          last && was_inlined(last), place.file ? lbasename(place.file) : "", place.line);
  for (edge e : bb->succs)
    fprintf(out, "edge %d %d %" PRId64 "\n", e->dest->index, (e->flags & EDGE_ABNORMAL) != 0,
            number(e->count()));
}

void write_unit(const char *path) {
  FILE *out = fopen(path, "w");
  if (!out)
    fatal_error(UNKNOWN_LOCATION, "cannot write %qs: %m", path);
  cgraph_node *node;
  FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
    if (!profile_info)
      break;
    const char *linkage = DECL_EXTERNAL(node->decl) ? "external"
                          : DECL_COMDAT(node->decl) ? "comdat"
                                                    : "own";
    fprintf(out, "function %s %s\n", linkage, IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(node->decl)));
    push_cfun(DECL_STRUCT_FUNCTION(node->decl));
    /* GCC's profile pass ends with a clean-up, which ours leaves to the next. */
    while (cleanup_tree_cfg(need_ssa_update_p(cfun) ? TODO_update_ssa : 0))
      ;
    basic_block bb;
    FOR_ALL_BB_FN (bb, cfun)
      write_block(out, bb);
    free_dominance_info(CDI_DOMINATORS);
    pop_cfun();
  }
  if (fclose(out) != 0)
    fatal_error(UNKNOWN_LOCATION, "cannot write %qs: %m", path);
}

/* The second pass is the next one for a unit without functions. */
void before_pass(void *, void *path) {
  if (strcmp(current_pass->name, "feedback_fnsplit") != 0 &&
      strcmp(current_pass->name, "whole-program") != 0)
    return;
  write_unit(static_cast<const char *>(path));
  exit(seen_error() ? FATAL_EXIT_CODE : SUCCESS_EXIT_CODE);
}

} // namespace

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *) {
  if (plugin->argc != 1 || strcmp(plugin->argv[0].key, "output") != 0 || !plugin->argv[0].value) {
    error("%qs takes one option, %<output=FILE%>", plugin->base_name);
    return 0;
  }
  register_callback(plugin->base_name, PLUGIN_OVERRIDE_GATE, before_pass, plugin->argv[0].value);
  return 0;
}
