/* A statement is silenced twice over.  Its own flag reaches link time, but some passes ignore it
   and others lose it.  A location that lies past a pragma to ignore everything holds in all passes,
   but only in this compile; it has the same file, line and column, so nothing else changes. */
#include "plugin/ipa/warnings.h"

#include "plugin/common/passes.h"

namespace csspgo {
namespace {

location_t quiet_location(location_t original) {
  static std::unordered_map<location_t, location_t> copies;
  const auto [copy, is_new] = copies.try_emplace(original, original);
  const expanded_location place = expand_location(original);
  if (!is_new || !place.file)
    return copy->second;
  const bool listed_includes = std::exchange(line_table->trace_includes, false);
  linemap_add(line_table, line_table->depth ? LC_RENAME_VERBATIM : LC_ENTER, place.sysp, place.file,
              place.line);
  line_table->trace_includes = listed_includes;
  const location_t line = linemap_line_start(line_table, place.line, place.column + 1);
  static const bool is_ignoring [[maybe_unused]] = (ignore_warnings_from(line), true);
  return copy->second = linemap_position_for_column(line_table, place.column);
}

tree silence_reference(tree *at, int *, void *) {
  if (REFERENCE_CLASS_P(*at))
    (*at)->base.nowarning_flag = true;
  return NULL_TREE;
}

void silence(gimple *stmt) {
  if (is_gimple_debug(stmt) || is_a<gphi *>(stmt))
    return;
  gimple_set_no_warning(stmt, true);
  for (unsigned i = 0; i < gimple_num_ops(stmt); i++)
    if (gimple_op(stmt, i) && !is_gimple_min_invariant(gimple_op(stmt, i)))
      walk_tree(gimple_op_ptr(stmt, i), silence_reference, nullptr, nullptr);
  if (tree block = gimple_block(stmt); gimple_has_location(stmt)) {
    gimple_set_location(stmt, quiet_location(LOCATION_LOCUS(gimple_location(stmt))));
    gimple_set_block(stmt, block);
  }
  /* GCC 11 puts a warning about a format at the string. */
  for (unsigned i = 0; is_gimple_call(stmt) && i < gimple_call_num_args(stmt); i++)
    if (tree &argument = *gimple_call_arg_ptr(stmt, i);
        TREE_CODE(argument) == ADDR_EXPR && EXPR_HAS_LOCATION(argument) && c_getstr(argument)) {
      argument = unshare_expr(argument);
      SET_EXPR_LOCATION(argument, LOCATION_LOCUS(gimple_location(stmt)));
    }
}

/* The values that inlining lets GCC know more of. */
class exposed_values {
public:
  void add_call(gcall *call) {
    add_statement(call);
    for (unsigned i = 0; i < gimple_call_num_args(call); i++) {
      tree argument = gimple_call_arg(call, i);
      if (TREE_CODE(argument) == ADDR_EXPR)
        variables.insert(get_base_address(TREE_OPERAND(argument, 0)));
      else if (POINTER_TYPE_P(TREE_TYPE(argument)))
        visit_uses(argument, silence); /* Nearly all of a function derives from some pointer. */
      else
        pending.push_back(argument);
    }
    if (gimple_store_p(call))
      variables.insert(get_base_address(gimple_call_lhs(call)));
  }

  void silence_all_uses() {
    visit_statements(cfun, [this](gimple *stmt) {
      if (gimple_assign_load_p(stmt) && variables.count(get_base_address(gimple_assign_rhs1(stmt))))
        add_statement(stmt);
      for (unsigned i = 0; is_gimple_call(stmt) && i < gimple_call_num_args(stmt); i++)
        if (tree argument = gimple_call_arg(stmt, i);
            TREE_CODE(argument) == ADDR_EXPR &&
            variables.count(get_base_address(TREE_OPERAND(argument, 0))))
          add_statement(stmt);
    });
    while (!pending.empty()) {
      tree value = pending.back();
      pending.pop_back();
      visit_uses(value, [this](gimple *use) { add_statement(use); });
    }
  }

private:
  template <typename Visit> static void visit_uses(tree value, Visit visit) {
    imm_use_iterator uses;
    use_operand_p use;
    if (TREE_CODE(value) == SSA_NAME)
      FOR_EACH_IMM_USE_FAST (use, uses, value)
        visit(USE_STMT(use));
  }

  void add_statement(gimple *stmt) {
    if (!seen.insert(stmt).second)
      return;
    silence(stmt);
    if (tree result = is_a<gphi *>(stmt) ? gimple_phi_result(stmt) : gimple_get_lhs(stmt))
      pending.push_back(result);
  }

  std::vector<tree> pending;
  std::unordered_set<tree> variables; /* In memory, and given to a callee to fill. */
  std::unordered_set<const gimple *> seen;
};

} // namespace

void silence_clone() {
  visit_statements(cfun, silence);
}

void silence_again_at_link_time() {
  /* The first pass that sees a function with all that is inlined into it. */
  add_function_pass(GIMPLE_PASS, "csspgo_silence", {PASS_POS_INSERT_BEFORE, "ehdisp"},
                    [](function *) {
                      visit_statements(cfun, [](gimple *stmt) {
                        if (stmt->no_warning)
                          silence(stmt);
                      });
                      return 0U;
                    });
}

void silence_uses(const std::vector<gcall *> &calls) {
  exposed_values exposed;
  for (gcall *call : calls)
    exposed.add_call(call);
  if (!calls.empty())
    exposed.silence_all_uses();
}

} // namespace csspgo
