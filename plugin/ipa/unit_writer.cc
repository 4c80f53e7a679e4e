#include "plugin/ipa/unit_writer.h"

namespace csspgo {
namespace {

/* The described function that the tagged statements of NODE came from, or NO_INDEX. */
uint32_t source_of_part(const statement_tags &tags, cgraph_node *node) {
  uint32_t described = NO_INDEX;
  visit_statements(node->get_fun(), [&](gimple *stmt) {
    if (const uint32_t tag = tags.tag_of(node->get_fun(), stmt); tag != NO_INDEX)
      described = tags[tag].place.function;
  });
  return described;
}

void write_section(GBytes *bytes) {
  g_autofree char *name =
      lto_get_section_name(LTO_section_function_body, summary_section, 0, nullptr);
  lto_begin_section(name, true);
  lto_write_data(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
  lto_end_section();
}

} // namespace

core::unit_writer *start_unit_summary(const core::profile *today, const options &chosen,
                                      uint64_t profile_hash, const GPtrArray *old_units,
                                      GHashTable *aliases) {
  g_autofree char *full_path = g_canonicalize_filename(chosen.profile, nullptr);
  g_autoptr(GPtrArray) arguments = g_ptr_array_new();
  for (const std::string &argument : chosen.profile_arguments)
    g_ptr_array_add(arguments, const_cast<char *>(argument.c_str()));
  /* A reproducible build hides its folders by -ffile-prefix-map. */
  const core::profile_use use = {profile_hash, remap_debug_filename(chosen.profile),
                                 remap_debug_filename(full_path), arguments};
  return core::unit_writer_new(today, &use, old_units, aliases);
}

void write_unit_summary(core::unit_writer *writer, const statement_tags &tags,
                        const std::vector<scanned_function> &functions,
                        const scanned_index &by_uid) {
  std::unordered_map<uint32_t, const scanned_function *> by_described;
  for (const scanned_function &scanned : functions)
    by_described[scanned.described] = &scanned;
  std::unordered_map<const scanned_function *, uint32_t> written;
  lto_symtab_encoder_t encoder = lto_get_out_decl_state()->symtab_node_encoder;
  for (int symbol = 0; symbol < lto_symtab_encoder_size(encoder); symbol++) {
    auto *node = dyn_cast<cgraph_node *>(lto_symtab_encoder_deref(encoder, symbol));
    if (!node || !node->has_gimple_body_p() || node->comdat_local_p() ||
        DECL_FUNCTION_VERSIONED(node->decl))
      continue;
    const scanned_function *scanned = node->split_part
                                          ? lookup(by_described, source_of_part(tags, node))
                                          : lookup(by_uid, DECL_UID(node->decl));
    if (!scanned)
      continue;
    const auto [summary, is_new] = written.try_emplace(scanned);
    if (is_new)
      summary->second = core::unit_writer_add_summary(writer, scanned->summary.get());
    const core::body_role role = node->split_part                           ? core::BODY_PART
                                 : tags.function_of(node->decl) == NO_INDEX ? core::BODY_CLONE
                                                                            : core::BODY_BASE;
    const function_scope scope(node->decl);
    core::unit_writer_add_body(writer, {uint32_t(symbol), summary->second, role},
                               describe_body(tags, *scanned).get());
  }
  g_autoptr(GBytes) bytes = core::unit_writer_finish(writer);
  write_section(bytes);
}

} // namespace csspgo
