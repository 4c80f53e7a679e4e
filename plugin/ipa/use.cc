/* Load, match, report, plan, annotate. */
#include "plugin/ipa/use.h"

#include "plugin/annotate/annotate.h"
#include "plugin/annotate/rewrites.h"
#include "plugin/common/passes.h"
#include "plugin/ipa/explain.h"
#include "plugin/ipa/flags.h"
#include "plugin/ipa/link_time.h"
#include "plugin/ipa/order.h"
#include "plugin/ipa/report.h"
#include "plugin/ipa/transform.h"
#include "plugin/ipa/unit_writer.h"

namespace core {
extern "C" {
#include "profile/model/layout.h"
}
} // namespace core

namespace csspgo {
namespace {

class profile_user {
public:
  explicit profile_user(const options &chosen) : chosen(chosen) { follow_rewrites(tags); }

  void load(const described_unit &unit) {
    g_autoptr(GError) failure = nullptr;
    if (!core::profile_read_for_unit(chosen.profile, unit.profile, &extract, &failure)) {
      error_at(UNKNOWN_LOCATION, "%s", failure->message);
      return;
    }
    today = unit.profile;
    this->unit = unit.unit;
    note_aliases();
    for (const described_function &described : unit.functions)
      places[described.record->name] = DECL_SOURCE_LOCATION(described.node->decl);
    if (optimize)
      tags.tag_unit(unit);
  }

  void use() {
    if (!today)
      return;
    core::rebase_result match = core::rebase_unit(extract.profile, unit, &chosen.matching);
    report_staleness(chosen, *unit, extract, match, places);
    core::profile *flat = core::profile_flatten(match.rebased);
    explain_matching(match, flat);
    if (optimize && !seen_error())
      optimize_unit(match, flat);
    core::profile_free(flat);
    core::rebase_result_clear(&match);
    core::profile_extract_clear(&extract);
    if (!writer)
      forget_unit();
  }

  void write_summary() {
    if (!writer)
      return;
    write_unit_summary(std::exchange(writer, nullptr), tags, scanned, scanned_by_uid);
    forget_unit();
  }

private:
  /* Now, because the early passes remove aliases with their last call. */
  void note_aliases() {
    const auto name_of = [this](const cgraph_node *node) {
      return const_cast<char *>(core::profile_intern(today, linkage_name(node->decl)));
    };
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node)
      if (node->alias && node->analyzed)
        g_hash_table_insert(aliases, name_of(node), name_of(node->ultimate_alias_target()));
  }

  /* The link matches by shapes, and plans only what this compile would. */
  bool leaves_summary() const {
    return flag_generate_lto && !g->have_offload && extract.profile->source != core::SOURCE_FOREIGN;
  }

  /* A function that is unknown or cold here may be neither in the whole program. */
  void scan_functions(const core::profile *rebased, const core::profile *flat) {
    const function_index known = index_by_name(rebased), whole = index_by_name(flat);
    cgraph_node *node;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
      uint32_t described = tags.function_of(node->decl);
      if (described == NO_INDEX && DECL_FUNCTION_VERSIONED(node->decl))
        described = tags.function_of(DECL_ORIGIN(node->decl));
      if (described == NO_INDEX || !(leaves_summary() || known.count(tags.record(described)->name)))
        continue;
      const core::function *sum = lookup(whole, tags.record(described)->name);
      scanned.push_back(
          scan_function(tags, node, described, leaves_summary() || (sum && sum->root)));
    }
    for (const scanned_function &each : scanned)
      scanned_by_uid[DECL_UID(each.node->decl)] = &each;
  }

  graph_function with_edges(const scanned_function &own) const {
    const auto hot_size = [this, &own](const core::clone &base, core::profile_source source) {
      const function_scope scope(own.node->decl);
      const owned_body body = describe_body(tags, own);
      const body_counts counts = infer_counts(*body, *own.summary, base, base.entries, source);
      return core::body_hot_size(body.get(), counts.data(), base.entries);
    };
    graph_function found = {own.node, own.summary.get(), own.size,
                            std::vector<call_edges>(own.summary->calls->len), hot_size};
    visit_calls(own.node, [&](cgraph_edge *call) {
      if (const tagged_statement *at = own.find(own.node->get_fun(), call->call_stmt))
        found.calls[at->call].call = call;
    });
    return found;
  }

  void optimize_unit(const core::rebase_result &match, const core::profile *flat) {
    scan_functions(match.rebased, flat);
    std::vector<graph_function> functions;
    for (const scanned_function &each : scanned)
      functions.push_back(with_edges(each));
    carry_out(tags, plan(std::move(functions), {match, flat, extract.summary, aliases}, chosen),
              scanned_by_uid);

    keep_subtracted_labels_together();
    cgraph_node *node;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
      if (tags.function_of(node->decl) != NO_INDEX)
        set_profile_id(node);
      tags.unwrap(DECL_STRUCT_FUNCTION(node->decl));
    }
    if (leaves_summary())
      writer = start_unit_summary(today, chosen, extract.file_hash, match.old_units, aliases);
  }

  void forget_unit() {
    cgraph_node *node;
    if (optimize)
      FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node)
        statement_tags::strip(DECL_STRUCT_FUNCTION(node->decl));
    scanned_by_uid.clear();
    scanned.clear();
    core::profile_free(today);
  }

  const options &chosen;
  statement_tags tags;
  function_places places;
  core::profile *today = nullptr;
  const core::unit *unit = nullptr;
  core::profile_extract extract = {};
  std::vector<scanned_function> scanned;
  scanned_index scanned_by_uid;
  core::unit_writer *writer = nullptr; /* From the plan until the unit is streamed out. */
  GHashTable *const aliases = g_hash_table_new(nullptr, nullptr);
};

} // namespace

void set_up_profile_use(const options &chosen) {
  if (optimize)
    enable_feedback_optimizations(chosen);

  static profile_user user(chosen);
  on_unit_described([](const described_unit &unit) { user.load(unit); });
  /* Small functions have been inlined by now, so each of their copies gets counts of its own.
     Replacing GCC's pass keeps the one below it, which splits functions by their counts. */
  add_unit_pass("csspgo", {PASS_POS_REPLACE, "profile"}, [] { user.use(); });
  add_link_pass("csspgo_link", link_pass_place, {[] { user.write_summary(); }, {}, {}});
  rank_functions_after_inlining();
}

} // namespace csspgo
