/* GCC builds a local array of constants on the stack each time that its declaration is reached, if
   a variable indexes it.  One whose address is not taken is read from the constant pool instead. */
#include "plugin/codegen/techniques.h"

namespace csspgo {
namespace {

struct local_table {
  std::vector<gimple *> stores; /* All in one block, with no load between them. */
  std::vector<gimple *> loads, clobbers;
  bool is_sealed = false, is_variable = false;
};

bool is_candidate(tree decl) {
  return decl && VAR_P(decl) && auto_var_in_fn_p(decl, cfun->decl) && !TREE_ADDRESSABLE(decl) &&
         !TREE_THIS_VOLATILE(decl) && TREE_CODE(TREE_TYPE(decl)) == ARRAY_TYPE &&
         is_gimple_reg_type(TREE_TYPE(TREE_TYPE(decl))) &&
         !TYPE_REVERSE_STORAGE_ORDER(TREE_TYPE(decl)) && tree_fits_uhwi_p(DECL_SIZE_UNIT(decl)) &&
         integer_zerop(TYPE_MIN_VALUE(TYPE_DOMAIN(TREE_TYPE(decl))));
}

/* The array that REF is an element of, or REF. */
tree array_of(tree ref) {
  return TREE_CODE(ref) == ARRAY_REF ? TREE_OPERAND(ref, 0) : ref;
}

bool stores_constant(gimple *store) {
  tree target = gimple_assign_lhs(store), value = gimple_assign_rhs1(store);
  if (DECL_P(target))
    return TREE_CODE(value) == CONSTRUCTOR && !CONSTRUCTOR_NELTS(value);
  tree index = TREE_OPERAND(target, 1), domain = TYPE_DOMAIN(TREE_TYPE(array_of(target)));
  return tree_fits_uhwi_p(index) && TYPE_MAX_VALUE(domain) &&
         tree_int_cst_le(index, TYPE_MAX_VALUE(domain)) &&
         (CONSTANT_CLASS_P(value) || (TREE_CODE(value) == ADDR_EXPR &&
                                      TREE_CODE(array_of(TREE_OPERAND(value, 0))) == STRING_CST &&
                                      is_gimple_min_invariant(value)));
}

void note_use(local_table &table, tree decl, gimple *stmt) {
  const bool is_copy = gimple_assign_single_p(stmt) && !gimple_has_volatile_ops(stmt);
  if (gimple_clobber_p(stmt)) {
    table.clobbers.push_back(stmt);
    table.is_sealed = !table.stores.empty();
  } else if (is_copy && array_of(gimple_assign_lhs(stmt)) == decl && stores_constant(stmt)) {
    table.is_variable |=
        table.is_sealed || (!table.stores.empty() && gimple_bb(table.stores[0]) != gimple_bb(stmt));
    table.stores.push_back(stmt);
  } else if (is_copy && TREE_CODE(gimple_assign_lhs(stmt)) == SSA_NAME &&
             array_of(gimple_assign_rhs1(stmt)) == decl) {
    table.loads.push_back(stmt);
    table.is_sealed = !table.stores.empty();
  } else {
    table.is_variable = true;
  }
}

using tables_by_uid = std::map<unsigned, std::pair<tree, local_table>>;

bool note_access(gimple *stmt, tree, tree ref, void *tables) {
  if (tree decl = get_base_address(ref); is_candidate(decl)) {
    auto &[array, table] = (*static_cast<tables_by_uid *>(tables))[DECL_UID(decl)];
    note_use(table, array = decl, stmt);
  }
  return false;
}

tree constant_of(tree decl, const local_table &table) {
  std::map<uint64_t, tree> values;
  for (gimple *store : table.stores)
    if (tree target = gimple_assign_lhs(store); target == decl)
      values.clear();
    else
      values[tree_to_uhwi(TREE_OPERAND(target, 1))] = gimple_assign_rhs1(store);
  vec<constructor_elt, va_gc> *elements = nullptr;
  for (const auto &[index, value] : values)
    CONSTRUCTOR_APPEND_ELT(elements, size_int(index),
                           fold_convert(TREE_TYPE(TREE_TYPE(decl)), unshare_expr(value)));
  tree all = build_constructor(TREE_TYPE(decl), elements);
  TREE_CONSTANT(all) = TREE_STATIC(all) = true;
  return tree_output_constant_def(all);
}

void remove_store(gimple *store) {
  auto at = gsi_for_stmt(store);
  unlink_stmt_vdef(store);
  gsi_remove(&at, true);
  release_defs(store);
}

unsigned pool_tables(function *fun) {
  if (!is_wanted(TECHNIQUE_CONSTANT_TABLES) || flag_sanitize || fun->can_throw_non_call_exceptions)
    return 0;
  tables_by_uid tables;
  visit_statements(fun, [&tables](gimple *stmt) {
    if (!is_gimple_debug(stmt))
      walk_stmt_load_store_addr_ops(stmt, &tables, note_access, note_access, note_access);
  });
  for (const auto &[uid, each] : tables) {
    const auto &[decl, table] = each;
    if (table.is_variable || table.loads.empty() || table.stores.empty() ||
        !is_hot(gimple_bb(table.stores[0])))
      continue;
    tree pooled = constant_of(decl, table);
    for (gimple *load : table.loads) {
      TREE_OPERAND(gimple_assign_rhs1(load), 0) = pooled;
      update_stmt(load);
    }
    std::for_each(table.stores.begin(), table.stores.end(), remove_store);
    std::for_each(table.clobbers.begin(), table.clobbers.end(), remove_store);
  }
  return 0;
}

} // namespace

void set_up_constant_tables() {
  add_function_pass(GIMPLE_PASS, "csspgo_tables", {PASS_POS_INSERT_BEFORE, "backprop"},
                    pool_tables);
}

} // namespace csspgo
