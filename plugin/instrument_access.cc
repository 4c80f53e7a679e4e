#include "plugin/instrument_access.h"

#include "plugin/instrument_flow.h"

namespace csspgo {
namespace {

/* Its comment tells it from any asm of the program's. */
const char *const progress_store = "{movq %2, %c1(%0)|mov QWORD PTR [%0+%c1], %2} # csspgo";

int64_t offset_of(counter_ref counter) {
  return sizeof(core::raw_record) + sizeof(uint64_t) * counter.word;
}

tree operand(const char *constraint, tree value) {
  return build_tree_list(
      build_tree_list(NULL_TREE, build_string(strlen(constraint) + 1, constraint)), value);
}

/* The operands are OUTPUT, the record, the offset and INPUT, of those that there are. */
gimple *build_instruction(const char *text, counter_ref counter, tree input, tree output) {
  vec<tree, va_gc> *inputs = nullptr, *outputs = nullptr;
  if (output)
    vec_safe_push(outputs, operand("=r", output));
  vec_safe_push(inputs, operand("r", counter.record));
  vec_safe_push(inputs, operand("i", build_int_cst(integer_type_node, offset_of(counter))));
  if (input)
    vec_safe_push(inputs, operand("er", input));
  gasm *stmt = gimple_build_asm_vec(text, inputs, outputs, nullptr, nullptr);
  gimple_asm_set_volatile(stmt, true);
  if (output)
    SSA_NAME_DEF_STMT(output) = stmt;
  return stmt;
}

} // namespace

gimple_seq build_increment(counter_ref counter) {
  if (has_counter_instructions)
    return build_instruction("{incq %c1(%0)|inc QWORD PTR [%0+%c1]}", counter, NULL_TREE,
                             NULL_TREE);
  /* Volatile, so that a process that is killed in a loop has not kept the count in a register. */
  tree place =
      build2(MEM_REF, uint64_type_node, counter.record,
             build_int_cst(build_pointer_type(TREE_TYPE(counter.record)), offset_of(counter)));
  TREE_THIS_VOLATILE(place) = TREE_THIS_NOTRAP(place) = true;
  tree before = make_ssa_name(uint64_type_node), after = make_ssa_name(uint64_type_node);
  gimple_seq seq = nullptr;
  gimple_seq_add_stmt(&seq, gimple_build_assign(before, place));
  gimple_seq_add_stmt(
      &seq, gimple_build_assign(after, PLUS_EXPR, before, build_one_cst(uint64_type_node)));
  gimple_seq_add_stmt(&seq, gimple_build_assign(unshare_expr(place), after));
  return seq;
}

gimple *build_counter_load(counter_ref counter, tree result) {
  return build_instruction("{movq %c2(%1), %0|mov %0, QWORD PTR [%1+%c2]}", counter, NULL_TREE,
                           result);
}

gimple *build_counter_add(counter_ref counter, tree amount) {
  return build_instruction("{addq %2, %c1(%0)|add QWORD PTR [%0+%c1], %2}", counter, amount,
                           NULL_TREE);
}

gimple *build_progress_store(counter_ref progress, tree value) {
  return build_instruction(progress_store, progress, value, NULL_TREE);
}

bool is_progress_store(const gimple *stmt) {
  const gasm *assembly = dyn_cast<const gasm *>(stmt);
  return assembly && strcmp(gimple_asm_string(assembly), progress_store) == 0;
}

} // namespace csspgo
