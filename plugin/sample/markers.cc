#include "plugin/sample/markers.h"

#include "plugin/common/passes.h"
#include "plugin/common/section.h"

namespace csspgo {
namespace {

constexpr char marker_file_prefix[] = "<csspgo-probes ";

/* Markers are an option of each function.  Turning it on only now, and not when the plugin starts,
   keeps the front end from adding its own, which can change how it folds expressions. */
void allow_markers(const described_unit &unit) {
  debug_nonbind_markers_p = true;
  allow_markers_in(optimization_default_node);
  allow_markers_in(optimization_current_node);
  for (const described_function &described : unit.functions)
    allow_markers_in(DECL_FUNCTION_SPECIFIC_OPTIMIZATION(described.node->decl));
}

void enter_marker_file(const core::function *record) {
  g_autofree char *name =
      g_strdup_printf("%s%" PRIx64 ">", marker_file_prefix, core::function_id(record));
  const bool listed_includes = line_table->trace_includes;
  line_table->trace_includes = false;
  linemap_add(line_table, line_table->depth ? LC_RENAME : LC_ENTER, false, ggc_strdup(name), 1);
  line_table->trace_includes = listed_includes;
}

void insert_marker(gimple_stmt_iterator before, uint32_t probe) {
  const location_t location = linemap_line_start(line_table, probe, 1);
  gdebug *marker = gimple_build_debug_begin_stmt(DECL_INITIAL(current_function_decl), location);
  gsi_insert_before(&before, marker, GSI_SAME_STMT);
}

void mark_function(const described_function &described) {
  const function_scope scope(described.node->decl);
  /* The selective scheduler cannot handle debug instructions. */
  if (flag_selective_scheduling || flag_selective_scheduling2)
    return;
  cfun->debug_nonbind_markers = true;
  enter_marker_file(described.record);
  const core::shape *shape = described.record->shape;
  for (uint32_t i = 0; i < shape->block_count; i++) {
    if (described.blocks[i]->index != ENTRY_BLOCK)
      insert_marker(gsi_after_labels(described.blocks[i]), core::shape_block_probe(shape, i));
    const core::shape_block &block = shape->blocks[i];
    for (uint32_t call = block.first_call; call < block.first_call + block.call_count; call++)
      insert_marker(gsi_for_stmt(described.calls[call]), core::shape_call_probe(i, call));
  }
}

/* All that an inlined call keeps, and all that reaches a link-time compile, is its position. */
void add_call_positions(GString *table, const described_function &described) {
  std::vector<core::source_position> positions;
  for (const gcall *call : described.calls) {
    const expanded_location place = expand_location(gimple_location(call));
    positions.push_back({uint32_t(place.line), uint32_t(place.column)});
  }
  core::call_positions_encode(table, described.record, positions.data());
}

} // namespace

void mark_unit(const described_unit &unit) {
  allow_markers(unit);
  g_autoptr(GString) call_positions = core::buffer_new();
  for (const described_function &described : unit.functions) {
    mark_function(described);
    add_call_positions(call_positions, described);
  }
  g_autoptr(GBytes) record = core::unit_record_encode(unit.profile, call_positions);
  emit_section(UNITS_SECTION, record);
}

probe_marker read_marker(location_t location) {
  const expanded_location place = expand_location(location);
  /* -flto may put a directory before the name. */
  const char *name = place.file ? strstr(place.file, marker_file_prefix) : nullptr;
  if (!name)
    return {0, 0};
  return {g_ascii_strtoull(name + strlen(marker_file_prefix), nullptr, 16), uint32_t(place.line)};
}

} // namespace csspgo
