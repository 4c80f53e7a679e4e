#include "plugin/instrument/emit.h"

#include "plugin/instrument/access.h"
#include "plugin/instrument/markers.h"

namespace csspgo {
namespace {

constexpr int64_t word_size = sizeof(uint64_t);

tree declare_function(const char *name, tree type) {
  tree decl = build_fn_decl(name, type);
  SET_DECL_ASSEMBLER_NAME(decl, DECL_NAME(decl));
  for (const char *attribute : {"leaf", "noplt"})
    DECL_ATTRIBUTES(decl) = tree_cons(get_identifier(attribute), NULL_TREE, DECL_ATTRIBUTES(decl));
  DECL_VISIBILITY(decl) = VISIBILITY_DEFAULT;
  DECL_VISIBILITY_SPECIFIED(decl) = true;
  return decl;
}

tree declare_current_slot(tree type) {
  tree decl = build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier("__csspgo_thread"), type);
  SET_DECL_ASSEMBLER_NAME(decl, DECL_NAME(decl));
  TREE_PUBLIC(decl) = DECL_EXTERNAL(decl) = DECL_ARTIFICIAL(decl) = DECL_IGNORED_P(decl) = true;
  DECL_VISIBILITY(decl) = VISIBILITY_DEFAULT;
  DECL_VISIBILITY_SPECIFIED(decl) = true;
  set_decl_tls_model(decl, TLS_MODEL_INITIAL_EXEC);
  return decl;
}

tree define_bytes(GBytes *bytes) {
  size_t size = 0;
  const char *data = static_cast<const char *>(g_bytes_get_data(bytes, &size));
  tree type = build_array_type_nelts(unsigned_char_type_node, size);
  tree decl = build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier("__csspgo_unit"), type);
  SET_DECL_ASSEMBLER_NAME(decl, DECL_NAME(decl));
  TREE_STATIC(decl) = TREE_READONLY(decl) = TREE_ADDRESSABLE(decl) = true;
  DECL_ARTIFICIAL(decl) = DECL_IGNORED_P(decl) = true;
  SET_DECL_ALIGN(decl, word_size * BITS_PER_UNIT);
  DECL_USER_ALIGN(decl) = true;
  DECL_INITIAL(decl) = build_string(size, data);
  TREE_TYPE(DECL_INITIAL(decl)) = type;
  varpool_node::finalize_decl(decl);
  return decl;
}

tree assign(gimple_seq *seq, tree type, tree_code code, tree first, tree second = NULL_TREE) {
  tree result = make_ssa_name(type);
  gimple_seq_add_stmt(seq, gimple_build_assign(result, code, first, second));
  return result;
}

void insert_before(gimple *stmt, gimple_seq seq) {
  gimple_stmt_iterator at = gsi_for_stmt(stmt);
  gsi_insert_seq_before(&at, seq, GSI_SAME_STMT);
}

void insert(const code_place &place, gimple_seq seq) {
  if (place.before) {
    insert_before(place.before, seq);
  } else if (place.on) {
    gsi_insert_seq_on_edge(place.on, seq);
  } else {
    gimple_stmt_iterator last = gsi_last_bb(place.in);
    gsi_insert_seq_after(&last, seq, GSI_NEW_STMT);
  }
}

/* An IFUNC resolver in another unit may call DECL while thread-local variables are still zero. */
bool may_serve_resolver(tree decl) {
  return TREE_PUBLIC(decl) && !DECL_VIRTUAL_P(decl) && !(DECL_COMDAT(decl) && optimize);
}

/* End a block with TEST, which is true only in the rare case that SLOW handles.  Returns the edge
   for the usual case. */
edge branch_rarely(gcond *test, basic_block slow) {
  basic_block head = gimple_bb(test);
  edge usual = split_block(head, test), rare = make_edge(head, slow, EDGE_TRUE_VALUE);
  usual->flags = EDGE_FALSE_VALUE;
  rare->probability = profile_probability::very_unlikely();
  usual->probability = rare->probability.invert();
  slow->count = rare->count();
  return usual;
}

gimple *call_runtime(tree function, const std::vector<tree> &arguments, tree result) {
  if (has_counter_instructions)
    return build_runtime_call(IDENTIFIER_POINTER(DECL_NAME(function)), arguments, result);
  auto_vec<tree> list;
  for (tree argument : arguments)
    list.safe_push(argument);
  gcall *call = gimple_build_call_vec(function, list);
  gimple_call_set_lhs(call, result);
  return call;
}

basic_block new_block(basic_block near, gimple_seq seq) {
  basic_block bb = create_empty_bb(near);
  if (current_loops)
    add_bb_to_loop(bb, near->loop_father);
  gimple_stmt_iterator at = gsi_start_bb(bb);
  gsi_insert_seq_after(&at, seq, GSI_NEW_STMT);
  return bb;
}

/* Whether the code from AT on may read NODE or SLOT. */
bool may_use(gimple_stmt_iterator at, tree node, tree slot) {
  constexpr int longest_path = 8;
  for (int steps = 0; steps < longest_path; steps++) {
    for (; !gsi_end_p(at); gsi_next(&at)) {
      ssa_op_iter operands;
      tree used;
      FOR_EACH_SSA_TREE_OPERAND(used, gsi_stmt(at), operands, SSA_OP_USE)
      if (used == node || used == slot)
        return true;
    }
    if (EDGE_COUNT(at.bb->succs) > 1)
      return true;
    if (!single_succ_p(at.bb) || single_succ(at.bb)->index == EXIT_BLOCK)
      return false;
    at = gsi_start_bb(single_succ(at.bb));
  }
  return true;
}

/* Where control arrives when one of SWITCHES has returned or thrown.  Each is a new statement that
   does nothing. */
std::vector<gimple *> mark_arrivals(const std::vector<gimple *> &switches) {
  std::vector<gimple *> arrivals;
  std::unordered_set<basic_block> handlers;
  const auto arrival = [&] { return arrivals.emplace_back(gimple_build_nop()); };
  for (gimple *stmt : switches) {
    gimple_stmt_iterator at = gsi_for_stmt(stmt);
    if (!stmt_ends_bb_p(stmt)) {
      gsi_insert_after(&at, arrival(), GSI_SAME_STMT);
      continue;
    }
    for (edge e : std::vector<edge>(begin(at.bb->succs), end(at.bb->succs)))
      if (is_splittable(e)) {
        gsi_insert_on_edge_immediate(e, arrival());
      } else if (e->flags & EDGE_EH && handlers.insert(e->dest).second) {
        gimple_stmt_iterator start = gsi_after_labels(e->dest);
        gsi_insert_before(&start, arrival(), GSI_SAME_STMT);
      }
  }
  return arrivals;
}

/* The runtime has to know of a seccomp filter before it is in force.  It sees prctl for itself. */
gimple_seq announce_system_call(const gimple *stmt) {
  tree callee = is_gimple_call(stmt) ? gimple_call_fndecl(stmt) : NULL_TREE;
  if (!callee || !id_equal(DECL_ASSEMBLER_NAME(callee), "syscall") ||
      gimple_call_num_args(stmt) < 2)
    return nullptr;
  tree number = gimple_call_arg(stmt, 0), option = gimple_call_arg(stmt, 1);
  if (!INTEGRAL_TYPE_P(TREE_TYPE(number)) || !INTEGRAL_TYPE_P(TREE_TYPE(option)))
    return nullptr;
  gimple_seq seq = nullptr;
  number = assign(&seq, long_integer_type_node, NOP_EXPR, number);
  option = assign(&seq, integer_type_node, NOP_EXPR, option);
  tree type = build_function_type_list(void_type_node, long_integer_type_node, integer_type_node,
                                       NULL_TREE);
  gimple_seq_add_stmt(&seq, gimple_build_call(declare_function("__csspgo_before_syscall", type), 2,
                                              number, option));
  return seq;
}

void insert_on_edges(const std::vector<edge> &edges, const std::function<gimple_seq()> &build) {
  for (edge e : edges)
    gsi_insert_seq_on_edge(e, build());
}

/* entries:  value = start = counter;
   PLACE:    progress = ++value;
   exits:    counter += value - start;   A signal handler may have added to it meanwhile. */
void count_in_register(const promoted_counter &promoted, const code_place &place,
                       counter_ref counter, counter_ref progress) {
  tree value = create_tmp_reg(uint64_type_node), start = create_tmp_reg(uint64_type_node);
  insert_on_edges(promoted.entries, [&] {
    tree loaded = make_ssa_name(uint64_type_node);
    gimple_seq seq = build_counter_load(counter, loaded);
    gimple_seq_add_stmt(&seq, gimple_build_assign(start, loaded));
    gimple_seq_add_stmt(&seq, gimple_build_assign(value, loaded));
    return seq;
  });
  gimple_seq step = gimple_build_assign(value, PLUS_EXPR, value, build_one_cst(uint64_type_node));
  gimple_seq_add_stmt(&step, build_progress_store(progress, value));
  insert(place, step);
  /* An inner loop may yet lose its own stores. */
  insert_on_edges(promoted.inner_exits, [&] { return build_progress_store(progress, value); });
  insert_on_edges(promoted.exits, [&] {
    gimple_seq seq = nullptr;
    tree amount = assign(&seq, uint64_type_node, MINUS_EXPR, value, start);
    gimple_seq_add_stmt(&seq, build_counter_add(counter, amount));
    return seq;
  });
}

} // namespace

counter_emitter::counter_emitter(GBytes *encoded) {
  unit_hash = static_cast<const core::raw_unit *>(g_bytes_get_data(encoded, nullptr))->hash;
  /* Nothing of the program's has this type, so nothing of it aliases a slot. */
  tree record = make_node(RECORD_TYPE);
  finish_builtin_struct(record, "__csspgo_record", NULL_TREE, NULL_TREE);
  word_pointer = build_pointer_type(record);
  unit = define_bytes(encoded);
  current_slot = declare_current_slot(word_pointer);
  enter = declare_function("__csspgo_enter_node",
                           build_function_type_list(word_pointer, word_pointer, const_ptr_type_node,
                                                    unsigned_type_node, NULL_TREE));
  link = declare_function("__csspgo_find_link", build_function_type_list(word_pointer, word_pointer,
                                                                         word_pointer, NULL_TREE));
  resume = declare_function("__csspgo_resume",
                            build_function_type_list(word_pointer, word_pointer, NULL_TREE));
}

tree counter_emitter::load(gimple_seq *seq, tree base, int64_t offset) const {
  tree place =
      build2(MEM_REF, word_pointer, base, build_int_cst(build_pointer_type(word_pointer), offset));
  TREE_THIS_NOTRAP(place) = true;
  return assign(seq, word_pointer, MEM_REF, place);
}

tree counter_emitter::slot_address(gimple_seq *seq, tree record, uint32_t site) const {
  return assign(seq, word_pointer, POINTER_PLUS_EXPR, record,
                build_int_cst(sizetype, -word_size * (1 + site)));
}

gimple *counter_emitter::get_current_slot(tree slot) const {
  return has_counter_instructions ? build_slot_load(slot) : gimple_build_assign(slot, current_slot);
}

void counter_emitter::set_current_slot(gimple_seq *seq, tree slot, bool is_volatile) const {
  if (has_counter_instructions)
    return gimple_seq_add_stmt(seq, build_slot_store(slot, is_volatile));
  tree place = current_slot;
  if (is_volatile) {
    place = build_simple_mem_ref(build_fold_addr_expr(current_slot));
    TREE_THIS_VOLATILE(place) = TREE_SIDE_EFFECTS(place) = true;
  }
  gimple_seq_add_stmt(seq, gimple_build_assign(place, slot));
}

/* Put before BEFORE:  record = *slot;  if (record->key != key) MISS;  Returns the block of MISS. */
basic_block counter_emitter::find_record(gimple *before, tree slot, tree key, gimple_seq miss,
                                         tree record, bool needs_fuel) const {
  gimple_seq seq = nullptr;
  tree cached = load(&seq, slot, 0);
  gimple_seq_add_stmt(&seq, gimple_build_assign(record, cached));
  gcond *test = gimple_build_cond(NE_EXPR, load(&seq, cached, offsetof(core::raw_record, key)), key,
                                  NULL_TREE, NULL_TREE);
  gimple_seq_add_stmt(&seq, test);
  gcond *is_dry = needs_fuel ? add_fuel_test(&seq, cached) : nullptr;
  insert_before(before, seq);

  basic_block slow = new_block(gimple_bb(test), miss);
  edge hit = branch_rarely(test, slow);
  if (is_dry)
    hit = branch_rarely(is_dry, slow);
  make_single_succ_edge(slow, hit->dest, EDGE_FALLTHRU);
  return slow;
}

/* Put before AT:  if (NODE is not this thread's) NODE = resume (NODE);
   Nor is the SLOT that the function would put back, if there is one. */
void counter_emitter::check_owner(gimple_stmt_iterator at, tree node, tree slot) const {
  gimple_seq seq = nullptr, miss = call_runtime(resume, {node}, node);
  gcond *test = add_owner_test(&seq, node);
  gsi_insert_seq_before(&at, seq, GSI_SAME_STMT);
  if (slot)
    gimple_seq_add_stmt(&miss, get_current_slot(slot));
  basic_block slow = new_block(gimple_bb(test), miss);
  make_single_succ_edge(slow, branch_rarely(test, slow)->dest, EDGE_FALLTHRU);
}

void counter_emitter::prepare_call(gcall *call, tree node, uint32_t site) const {
  gimple_seq seq = announce_system_call(call);
  tree slot = slot_address(&seq, node, site);
  if (!gimple_call_fndecl(call)) {
    tree callee = gimple_call_fn(call);
    if (TREE_CODE(callee) == OBJ_TYPE_REF)
      callee = OBJ_TYPE_REF_EXPR(callee);
    tree address = assign(&seq, word_pointer, NOP_EXPR, unshare_expr(callee));
    tree record = create_tmp_reg(word_pointer);
    insert_before(call, seq);
    find_record(call, slot, address, call_runtime(link, {slot, address}, record), record, false);
    seq = build_increment({record, 0});
    slot = slot_address(&seq, record, 0);
  }
  /* GCC believes that such a function cannot read the slot. */
  set_current_slot(&seq, slot, gimple_call_flags(call) & (ECF_CONST | ECF_PURE));
  insert_before(call, seq);
}

void counter_emitter::add_prologue(uint32_t index, tree slot, tree node,
                                   bool puts_back_slot) const {
  gimple *load_slot = get_current_slot(slot), *end = gimple_build_nop();
  gimple_stmt_iterator at =
      gsi_start_bb(split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun))));
  gsi_insert_after(&at, load_slot, GSI_NEW_STMT);
  gsi_insert_after(&at, end, GSI_NEW_STMT);
  gimple_seq miss = call_runtime(
      enter, {slot, build_fold_addr_expr(unit), build_int_cst(unsigned_type_node, index)}, node);
  if (puts_back_slot)
    gimple_seq_add_stmt(&miss, get_current_slot(slot));
  tree key = build_int_cstu(word_pointer, core::raw_function_key(unit_hash, index));
  basic_block slow = find_record(end, slot, key, miss, node, true);
  if (!may_serve_resolver(cfun->decl))
    return;
  gcond *test =
      gimple_build_cond(EQ_EXPR, slot, build_zero_cst(word_pointer), NULL_TREE, NULL_TREE);
  at = gsi_for_stmt(load_slot);
  gsi_insert_after(&at, test, GSI_NEW_STMT);
  branch_rarely(test, slow);
}

void counter_emitter::instrument(const placed_function &placed, uint32_t index) const {
  tree node = create_tmp_reg(word_pointer), slot = create_tmp_reg(word_pointer);
  const uint32_t counter_count = placed.counters.size();
  for (uint32_t i = 0; i < counter_count; i++)
    if (i < placed.promoted.size())
      count_in_register(placed.promoted[i], placed.counters[i], {node, i},
                        {node, counter_count + i});
    else
      insert(placed.counters[i], build_increment({node, i}));
  for (const code_place &place : placed.exits) {
    gimple_seq seq = nullptr;
    set_current_slot(&seq, slot, false);
    insert(place, seq);
  }
  gsi_commit_edge_inserts();
  for (uint32_t i = 0; i < placed.slots.size(); i++)
    prepare_call(placed.slots[i], node, i);
  for (gimple *arrival : mark_arrivals(placed.switches)) {
    gimple_stmt_iterator at = gsi_for_stmt(arrival);
    if (may_use(at, node, slot))
      check_owner(at, node, placed.exits.empty() ? NULL_TREE : slot);
    at = gsi_for_stmt(arrival);
    gsi_remove(&at, true);
  }
  add_prologue(index, slot, node, !placed.exits.empty());
}

void counter_emitter::register_unit(unsigned flags) const {
  tree type =
      build_function_type_list(void_type_node, const_ptr_type_node, unsigned_type_node, NULL_TREE);
  for (const auto &[kind, name] :
       {std::pair{'I', "__csspgo_load_unit"}, {'D', "__csspgo_unload_unit"}})
    cgraph_build_static_cdtor(kind,
                              build_call_expr(declare_function(name, type), 2,
                                              build_fold_addr_expr(unit),
                                              build_int_cst(unsigned_type_node, flags)),
                              MAX_RESERVED_INIT_PRIORITY);
}

} // namespace csspgo
