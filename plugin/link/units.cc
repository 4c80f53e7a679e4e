#include "plugin/link/units.h"

namespace csspgo {
namespace {

constexpr size_t pool_block_size = 1 << 16;

bool prevails(const symtab_node *node) {
  return !TREE_PUBLIC(node->decl) ||
         symtab_node::get_for_asmname(DECL_ASSEMBLER_NAME(node->decl)) == node;
}

void list_bodies(const core::unit_summary &unit, lto_symtab_encoder_t symbols,
                 std::vector<streamed_body> &bodies) {
  for (uint32_t i = 0; i < unit.labels->len; i++) {
    const uint32_t place = g_array_index(unit.labels, core::body_label, i).symbol;
    auto *symbol = place < uint32_t(lto_symtab_encoder_size(symbols))
                       ? lto_symtab_encoder_deref(symbols, place)
                       : nullptr;
    if (cgraph_node *node = symbol ? dyn_cast<cgraph_node *>(symbol) : nullptr)
      bodies.push_back({&unit, i, node->get_uid(), prevails(node)});
  }
}

bool has_hash(const char *path, uint64_t wanted) {
  uint64_t hash;
  return core::profile_file_hash(path, &hash, nullptr) && hash == wanted;
}

} // namespace

/* Take the profile and the arguments that USE names, under those of the link's own line. */
bool linked_units::find_profile(const core::profile_use &use) {
  const char *path = has_hash(use.full_path, use.hash) ? use.full_path
                     : has_hash(use.path, use.hash)    ? use.path
                                                       : nullptr;
  if (!path)
    return false;
  chosen.profile = g_string_chunk_insert(names, path);
  profile_hash = use.hash;
  for (uint32_t i = 0; i < use.arguments->len; i++)
    parse_profile_argument(static_cast<const char *>(use.arguments->pdata[i]), chosen);
  for (const std::string &argument : chosen.profile_arguments)
    parse_profile_argument(argument.c_str(), chosen);
  return true;
}

/* Returns why it is left out, or NULL. */
const char *linked_units::add(lto_file_decl_data &file, const char *data, size_t size) {
  if (!core::unit_summary_is_current(data, size))
    return "another release of csspgo compiled it";
  g_autoptr(GError) failure = nullptr;
  owned<core::unit_summary, core::unit_summary_free> unit(
      core::unit_summary_read(data, size, file.file_name, today.get(), aliases, &failure));
  if (!unit) {
    error_at(UNKNOWN_LOCATION, "%s", failure->message);
    return "its summary is damaged";
  }
  has_profile = has_profile || find_profile(unit->use);
  if (!has_profile)
    return "its profile has moved or changed since";
  if (unit->use.hash != profile_hash)
    return "it was compiled with another profile";
  if (!known.insert(unit->unit).second)
    return "the profile cannot tell it from another unit";
  list_bodies(*unit, file.symtab_node_encoder, bodies);
  g_ptr_array_add(summaries, unit.release());
  return nullptr;
}

linked_units::linked_units(const options &of_link)
    : chosen(of_link), names(g_string_chunk_new(pool_block_size)),
      summaries(g_ptr_array_new_with_free_func(GDestroyNotify(core::unit_summary_free))),
      aliases(g_hash_table_new(nullptr, nullptr)),
      today(core::profile_new_collected(names, core::SOURCE_COUNTERS)) {
  /* A build may link in another folder with the flags of its compiles, so a profile that cannot be
     opened is looked for like one that was not named. */
  has_profile = chosen.profile && core::profile_file_hash(chosen.profile, &profile_hash, nullptr);
  for (lto_file_decl_data **file = lto_get_file_decl_data(); *file; file++) {
    size_t size = 0;
    const char *data =
        lto_get_section_data(*file, LTO_section_function_body, summary_section, 0, &size, true);
    const char *why = data ? add(**file, data, size)
                           : "it was compiled without the plugin or without a profile of ours";
    if (why && (data || of_link.profile) && dump_enabled_p())
      dump_printf(MSG_MISSED_OPTIMIZATION, "csspgo: not planning for %s: %s\n", (*file)->file_name,
                  why);
    if (data)
      lto_free_section_data(*file, LTO_section_function_body, summary_section, data, size, true);
  }
}

void linked_units::release_summaries() {
  bodies = std::vector<streamed_body>();
  known.clear();
  g_ptr_array_set_size(summaries, 0);
  today.reset();
}

linked_units::~linked_units() {
  release_summaries();
  g_ptr_array_unref(summaries);
  g_hash_table_unref(aliases);
  g_string_chunk_free(names);
}

} // namespace csspgo
