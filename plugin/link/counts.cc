/* Notes travel in an attribute of the function's declaration, which GCC streams to each partition
   and hands down to its own clones. */
#include "plugin/link/counts.h"

#include "plugin/codegen/techniques.h"
#include "plugin/common/passes.h"
#include "plugin/ipa/warnings.h"

namespace core {
extern "C" {
#include "profile/format/bytes/buffer.h"
#include "profile/format/bytes/cursor.h"
}
} // namespace core

namespace csspgo {
namespace {

/* No user can spell it. */
const char *const attribute_name = "csspgo notes";

template <typename Number> void put_numbers(GString *out, const std::vector<Number> &numbers) {
  core::buffer_uleb(out, numbers.size());
  for (const Number number : numbers)
    core::buffer_uleb(out, number);
}

template <typename Number> void get_numbers(core::cursor &in, std::vector<Number> &numbers) {
  numbers.resize(core::cursor_count(&in, 1));
  for (Number &number : numbers)
    number = core::cursor_uleb(&in);
}

tree encoded_notes(const cgraph_node *node) {
  tree attribute = lookup_attribute(attribute_name, DECL_ATTRIBUTES(node->decl));
  return attribute ? TREE_VALUE(TREE_VALUE(attribute)) : NULL_TREE;
}

core::cursor cursor_over(tree encoded) {
  return core::cursor_over(TREE_STRING_POINTER(encoded), TREE_STRING_LENGTH(encoded));
}

/* Tells whose notes NODE has, as it may have inherited them; 0 if it has none. */
uint64_t owner_of_notes(const cgraph_node *node) {
  tree encoded = encoded_notes(node);
  if (!encoded)
    return 0;
  core::cursor in = cursor_over(encoded);
  return core::cursor_uleb(&in);
}

body_notes notes_of(const cgraph_node *node) {
  core::cursor in = cursor_over(encoded_notes(node));
  core::cursor_uleb(&in);
  body_notes notes = {};
  notes.source = core::profile_source(core::cursor_u8(&in));
  notes.is_new_copy = core::cursor_u8(&in);
  notes.disabled = core::cursor_u8(&in);
  get_numbers(in, notes.counts);
  get_numbers(in, notes.inlined_calls);
  return notes;
}

/* The counts that a body came with.  A node without new ones has edges that agree with these. */
class saved_counts {
public:
  explicit saved_counts(function *fun) : status(profile_status_for_fn(fun)) {
    basic_block bb;
    FOR_ALL_BB_FN (bb, fun) {
      counts.emplace_back(bb, bb->count);
      for (edge e : bb->succs)
        probabilities.emplace_back(e, e->probability);
    }
  }

  void restore() const {
    for (const auto &[bb, count] : counts)
      bb->count = count;
    for (const auto &[e, probability] : probabilities)
      e->probability = probability;
    profile_status_for_fn(cfun) = status;
    update_max_bb_count();
  }

private:
  const profile_status_d status;
  std::vector<std::pair<basic_block, profile_count>> counts;
  std::vector<std::pair<edge, profile_probability>> probabilities;
};

void annotate(tree body, const saved_counts &saved, const body_notes &notes) {
  const function_scope scope(body);
  disable_techniques(notes.disabled);
  saved.restore();
  if (counts_fit_body(notes.counts))
    annotate_body(notes.counts, notes.source);
  const std::unordered_set<uint32_t> inlined(notes.inlined_calls.begin(),
                                             notes.inlined_calls.end());
  std::vector<gcall *> calls;
  visit_statements(cfun, [&](gimple *stmt) {
    if (is_gimple_call(stmt) && inlined.count(gimple_uid(stmt) + 1))
      calls.push_back(as_a<gcall *>(stmt));
  });
  silence_uses(calls);
}

void silence(const cgraph_node *node, const body_notes &notes) {
  const function_scope scope(node->decl);
  if (notes.is_new_copy)
    silence_clone();
}

bool is_compiled_here(const cgraph_node *node) {
  if (node->definition && !node->in_other_partition)
    return true;
  for (const cgraph_node *clone = node->clones; clone; clone = clone->next_sibling_clone)
    if (is_compiled_here(clone))
      return true;
  return false;
}

void list_planned_clones(const cgraph_node *node, std::vector<cgraph_node *> &planned) {
  for (cgraph_node *clone = node->clones; clone; clone = clone->next_sibling_clone)
    if (clone->decl == node->decl)
      list_planned_clones(clone, planned);
    else if (owner_of_notes(clone) != owner_of_notes(node) && is_compiled_here(clone))
      planned.push_back(clone);
}

void list_clones_of_inline_copies(const cgraph_node *node, std::vector<cgraph_node *> &found) {
  for (cgraph_node *clone = node->clones; clone; clone = clone->next_sibling_clone) {
    if (node->inlined_to && clone->decl != node->decl && is_compiled_here(clone))
      found.push_back(clone);
    list_clones_of_inline_copies(clone, found);
  }
}

/* GCC may have cloned NODE for a constant and then inlined NODE itself.  That frees the body, so
   such clones cannot wait until they are needed. */
void copy_body_to_clones(const cgraph_node *node) {
  std::vector<cgraph_node *> clones;
  list_clones_of_inline_copies(node, clones);
  for (cgraph_node *clone : clones)
    clone->get_untransformed_body();
}

/* A copy's blocks are numbered anew, so each clone's counts go on the origin, which is then copied.
 */
void annotate_with_clones(cgraph_node *origin) {
  std::vector<cgraph_node *> planned;
  list_planned_clones(origin, planned);
  origin->get_untransformed_body();
  const saved_counts saved(DECL_STRUCT_FUNCTION(origin->decl));
  for (cgraph_node *clone : planned) {
    const body_notes notes = notes_of(clone);
    annotate(origin->decl, saved, notes);
    clone->materialize_clone();
    silence(clone, notes);
    copy_body_to_clones(clone);
  }
  if (!gimple_has_body_p(origin->decl))
    return; /* It was there for its clones alone. */
  const body_notes notes = notes_of(origin);
  annotate(origin->decl, saved, notes);
  silence(origin, notes);
}

} // namespace

void leave_notes(cgraph_node *node, const body_notes &notes) {
  /* Being unlike all others also keeps GCC from folding the function into an identical one. */
  static uint64_t owners;
  g_autoptr(GString) out = core::buffer_new();
  core::buffer_uleb(out, ++owners);
  core::buffer_u8(out, notes.source);
  core::buffer_u8(out, notes.is_new_copy);
  core::buffer_u8(out, notes.disabled);
  put_numbers(out, notes.counts);
  put_numbers(out, notes.inlined_calls);
  DECL_ATTRIBUTES(node->decl) = tree_cons(
      get_identifier(attribute_name), build_tree_list(NULL_TREE, build_string(out->len, out->str)),
      DECL_ATTRIBUTES(node->decl));
}

void annotate_partition() {
  std::vector<cgraph_node *> origins;
  cgraph_node *node;
  FOR_EACH_FUNCTION (node)
    if (!node->clone_of && !node->alias && !node->thunk && encoded_notes(node) &&
        is_compiled_here(node))
      origins.push_back(node);
  for (cgraph_node *origin : origins)
    annotate_with_clones(origin);
}

} // namespace csspgo
