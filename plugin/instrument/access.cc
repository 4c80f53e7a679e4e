#include "plugin/instrument/access.h"

#include "plugin/instrument/flow.h"

namespace csspgo {
namespace {

/* Its comment tells it from any asm of the program's. */
const char *const progress_store = "{movq %2, %c1(%0)|mov QWORD PTR [%0+%c1], %2} # csspgo";

tree operand(const char *constraint, tree value) {
  return build_tree_list(
      build_tree_list(NULL_TREE, build_string(strlen(constraint) + 1, constraint)), value);
}

struct field_ref {
  tree record;
  int64_t offset;
};

field_ref field_of(counter_ref counter) {
  return {counter.record, int64_t(sizeof(core::raw_record) + sizeof(uint64_t) * counter.word)};
}

/* The operands are OUTPUT, the record, the offset and INPUT, of those that there are. */
gimple *build_instruction(const char *text, field_ref field, tree input = NULL_TREE,
                          tree output = NULL_TREE) {
  vec<tree, va_gc> *inputs = nullptr, *outputs = nullptr;
  vec_safe_push(inputs, operand("r", field.record));
  vec_safe_push(inputs, operand("i", build_int_cst(integer_type_node, field.offset)));
  if (input)
    vec_safe_push(inputs, operand("er", input));
  if (output)
    vec_safe_push(outputs, output);
  gasm *stmt = gimple_build_asm_vec(text, inputs, outputs, nullptr, nullptr);
  gimple_asm_set_volatile(stmt, true);
  if (output)
    SSA_NAME_DEF_STMT(TREE_VALUE(output)) = stmt;
  return stmt;
}

/* For any target.  Volatile, so that a killed process has not kept the sum in a register. */
tree add_in_memory(gimple_seq *seq, field_ref field, tree type, int amount) {
  tree place = build2(MEM_REF, type, field.record,
                      build_int_cst(build_pointer_type(TREE_TYPE(field.record)), field.offset));
  TREE_THIS_VOLATILE(place) = TREE_THIS_NOTRAP(place) = true;
  tree before = make_ssa_name(type), after = make_ssa_name(type);
  gimple_seq_add_stmt(seq, gimple_build_assign(before, place));
  gimple_seq_add_stmt(seq,
                      gimple_build_assign(after, PLUS_EXPR, before, build_int_cst(type, amount)));
  gimple_seq_add_stmt(seq, gimple_build_assign(unshare_expr(place), after));
  return after;
}

} // namespace

gimple_seq build_increment(counter_ref counter) {
  if (has_counter_instructions)
    return build_instruction("{incq %c1(%0)|inc QWORD PTR [%0+%c1]}", field_of(counter));
  gimple_seq seq = nullptr;
  add_in_memory(&seq, field_of(counter), uint64_type_node, 1);
  return seq;
}

gcond *add_fuel_test(gimple_seq *seq, tree node) {
  const field_ref fuel = {node, offsetof(core::raw_record, fuel)};
  gcond *test;
  if (has_counter_instructions) {
    tree is_negative = make_ssa_name(boolean_type_node);
    gimple_seq_add_stmt(seq, build_instruction("{subw $1, %c2(%1)|sub WORD PTR [%1+%c2], 1}", fuel,
                                               NULL_TREE, operand("=@ccs", is_negative)));
    test = gimple_build_cond(NE_EXPR, is_negative, boolean_false_node, NULL_TREE, NULL_TREE);
  } else {
    test = gimple_build_cond(GT_EXPR, add_in_memory(seq, fuel, uint16_type_node, -1),
                             build_int_cst(uint16_type_node, INT16_MAX), NULL_TREE, NULL_TREE);
  }
  gimple_seq_add_stmt(seq, test);
  return test;
}

gimple *build_counter_load(counter_ref counter, tree result) {
  return build_instruction("{movq %c2(%1), %0|mov %0, QWORD PTR [%1+%c2]}", field_of(counter),
                           NULL_TREE, operand("=r", result));
}

gimple *build_counter_add(counter_ref counter, tree amount) {
  return build_instruction("{addq %2, %c1(%0)|add QWORD PTR [%0+%c1], %2}", field_of(counter),
                           amount);
}

gimple *build_progress_store(counter_ref progress, tree value) {
  return build_instruction(progress_store, field_of(progress), value);
}

bool is_progress_store(const gimple *stmt) {
  const gasm *assembly = dyn_cast<const gasm *>(stmt);
  return assembly && strcmp(gimple_asm_string(assembly), progress_store) == 0;
}

} // namespace csspgo
