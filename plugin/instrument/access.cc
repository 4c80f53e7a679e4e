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

gasm *build_asm(const char *text, const std::vector<tree> &outputs, const std::vector<tree> &inputs,
                bool clobbers_memory = false) {
  vec<tree, va_gc> *written = nullptr, *read = nullptr, *clobbers = nullptr;
  for (tree output : outputs)
    vec_safe_push(written, output);
  for (tree input : inputs)
    vec_safe_push(read, input);
  if (clobbers_memory)
    vec_safe_push(clobbers, build_tree_list(NULL_TREE, build_string(sizeof "memory", "memory")));
  gasm *stmt = gimple_build_asm_vec(text, read, written, clobbers, nullptr);
  gimple_asm_set_volatile(stmt, true);
  gimple_asm_set_inline(stmt, true);
  for (tree output : outputs)
    if (TREE_CODE(TREE_VALUE(output)) == SSA_NAME)
      SSA_NAME_DEF_STMT(TREE_VALUE(output)) = stmt;
  return stmt;
}

tree temporary() {
  return operand("=&r", make_ssa_name(uint64_type_node));
}

/* The operands are OUTPUT, the record, the offset and INPUT, of those that there are. */
gimple *build_instruction(const char *text, field_ref field, tree input = NULL_TREE,
                          tree output = NULL_TREE) {
  std::vector<tree> inputs = {operand("r", field.record),
                              operand("i", build_int_cst(integer_type_node, field.offset))};
  if (input)
    inputs.push_back(operand("er", input));
  return build_asm(text, output ? std::vector{output} : std::vector<tree>(), inputs);
}

tree volatile_field(field_ref field, tree type) {
  tree place = build2(MEM_REF, type, field.record,
                      build_int_cst(build_pointer_type(TREE_TYPE(field.record)), field.offset));
  TREE_THIS_VOLATILE(place) = TREE_THIS_NOTRAP(place) = true;
  return place;
}

tree load_pointer(gimple_seq *seq, field_ref field) {
  tree value = make_ssa_name(TREE_TYPE(field.record));
  gimple_seq_add_stmt(seq, gimple_build_assign(value, volatile_field(field, TREE_TYPE(value))));
  return value;
}

/* For any target.  Volatile, so that a killed process has not kept the sum in a register. */
tree add_in_memory(gimple_seq *seq, field_ref field, tree type, int amount) {
  tree place = volatile_field(field, type);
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

gcond *add_owner_test(gimple_seq *seq, tree node) {
  const field_ref owner = {node, offsetof(core::raw_record, owner)};
  gcond *test;
  if (has_counter_instructions) {
    tree differs = make_ssa_name(boolean_type_node);
    gimple_seq_add_stmt(seq, build_asm("{movq %c3(%2), %1|mov %1, QWORD PTR [%2+%c3]}\n\t"
                                       "{movq (%1), %1|mov %1, QWORD PTR [%1]}\n\t"
                                       "{cmpq %%fs:0, %1|cmp %1, QWORD PTR fs:0}",
                                       {operand("=@ccne", differs), temporary()},
                                       {operand("r", node), operand("i", size_int(owner.offset))}));
    test = gimple_build_cond(NE_EXPR, differs, boolean_false_node, NULL_TREE, NULL_TREE);
  } else {
    gcall *self = gimple_build_call(builtin_decl_explicit(BUILT_IN_THREAD_POINTER), 0);
    gimple_call_set_lhs(self, make_ssa_name(ptr_type_node));
    gimple_seq_add_stmt(seq, self);
    test = gimple_build_cond(NE_EXPR, load_pointer(seq, {load_pointer(seq, owner), 0}),
                             gimple_call_lhs(self), NULL_TREE, NULL_TREE);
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

#define FIND_SLOT                                                                                  \
  "{movq __csspgo_thread@gottpoff(%%rip), %0|mov %0, QWORD PTR __csspgo_thread@gottpoff[rip]}\n\t"

gimple *build_slot_load(tree result) {
  return build_asm(FIND_SLOT "{movq %%fs:(%0), %0|mov %0, QWORD PTR fs:[%0]}",
                   {operand("=r", result)}, {});
}

gimple *build_slot_store(tree slot, bool orders_memory) {
  return build_asm(FIND_SLOT "{movq %1, %%fs:(%0)|mov QWORD PTR fs:[%0], %1}", {temporary()},
                   {operand("r", slot)}, orders_memory);
}

/* runtime/counters/entry.c has the other side. */
gimple *build_runtime_call(const char *name, const std::vector<tree> &arguments, tree result) {
  constexpr int red_zone = 128;
  const auto move_stack = [](int bytes) {
    const std::string text = std::to_string(bytes);
    return "{leaq " + text + "(%%rsp), %%rsp|lea rsp, [rsp+" + text + "]}";
  };
  std::string text = move_stack(-red_zone);
  std::vector<tree> inputs;
  for (auto argument = arguments.rbegin(); argument != arguments.rend(); ++argument) {
    inputs.push_back(operand(TREE_CODE(*argument) == INTEGER_CST ? "er" : "r", *argument));
    text += "\n\tpush{q} %q" + std::to_string(inputs.size());
  }
  text += std::string("\n\t{call *") + name + "@GOTPCREL(%%rip)|call [QWORD PTR " + name +
          "@GOTPCREL[rip]]}\n\tpop{q} %0\n\t" +
          move_stack(red_zone + int(sizeof(uint64_t) * (arguments.size() - 1)));
  return build_asm(text.c_str(), {operand("=r", result)}, inputs);
}

} // namespace csspgo
