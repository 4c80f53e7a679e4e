/* Two questions get different hashes.  "Is this the same code?" is the checksum, which knows local
   variables by order of appearance.  "Which block is this?" is a block's hashes, which know them by
   name, since names outlive edits. */
#include "plugin/probes/fingerprint.h"

namespace csspgo {
namespace {

uint64_t chain(uint64_t hash, uint64_t value) {
  const uint64_t bytes = GUINT64_TO_LE(value);
  return XXH3_64bits_withSeed(&bytes, sizeof bytes, hash);
}

uint64_t hash_text(const char *text, size_t length) {
  return XXH3_64bits(text, length);
}

/* Tree codes are renumbered between GCC's versions; their names are not. */
uint64_t hash_code(tree_code code) {
  static uint64_t known[MAX_TREE_CODES];
  if (!known[code])
    known[code] = hash_text(get_tree_code_name(code), strlen(get_tree_code_name(code)));
  return known[code];
}

/* Macros paste __LINE__ onto names, so the checksum does without trailing digits. */
uint64_t hash_name(tree decl, bool with_digits) {
  if (!DECL_NAME(decl) || (DECL_ARTIFICIAL(decl) && TREE_CODE(decl) != PARM_DECL))
    return 0;
  const char *name = IDENTIFIER_POINTER(DECL_NAME(decl));
  size_t length = IDENTIFIER_LENGTH(DECL_NAME(decl));
  while (!with_digits && length && ISDIGIT(name[length - 1]))
    length--;
  return hash_text(name, length);
}

/* __LINE__ may stand a little off its statement's line, or be packed with flags in higher bits. */
bool may_be_line_number(uint64_t value, uint32_t line) {
  constexpr uint16_t lines_before = 2, lines_after = 6;
  return value > 1 && uint16_t(value - line + lines_before) <= lines_before + lines_after;
}

/* What a branch tests, reduced to == or <. */
struct canonical_test {
  uint64_t hash;
  bool inverted;
};

canonical_test canonicalize(tree_code code, uint64_t left, uint64_t right) {
  switch (code) {
  case EQ_EXPR:
  case NE_EXPR:
    return {chain(hash_code(EQ_EXPR), left + right), code == NE_EXPR};
  case LT_EXPR:
  case GE_EXPR:
  case UNGE_EXPR:
    return {chain(chain(hash_code(LT_EXPR), left), right), code != LT_EXPR};
  case GT_EXPR:
  case LE_EXPR:
  case UNLE_EXPR:
    return {chain(chain(hash_code(LT_EXPR), right), left), code != GT_EXPR};
  default:
    return {chain(chain(hash_code(code), left), right), false};
  }
}

bool is_ignored(const gimple *stmt) {
  const enum gimple_code code = gimple_code(stmt);
  return code == GIMPLE_DEBUG || code == GIMPLE_LABEL || code == GIMPLE_PREDICT ||
         code == GIMPLE_NOP || gimple_clobber_p(stmt);
}

class fingerprinter {
public:
  fingerprinter(const described_function &described, core::shape *shape)
      : described(described), shape(shape), fun(DECL_STRUCT_FUNCTION(described.node->decl)),
        first_line(DECL_SOURCE_LINE(described.node->decl)), line(first_line),
        temporaries(vec_safe_length(SSANAMES(fun))) {}

  uint64_t run() {
    for (tree param = DECL_ARGUMENTS(fun->decl); param; param = DECL_CHAIN(param))
      note_identity(param);
    for (uint32_t i = 0; i < shape->block_count; i++)
      hash_block(i);
    store(line_constants, shape->line_constants, shape->line_constant_count);
    store(lines, shape->lines, shape->line_count);
    shape->has_lines = true;
    const uint64_t checksum = outline + constants;
    return checksum ? checksum : 1;
  }

private:
  template <typename T> static void store(const std::vector<T> &from, T *&array, uint32_t &count) {
    count = from.size();
    array = static_cast<T *>(g_memdup2(from.data(), count * sizeof(T)));
  }

  void note(uint64_t value) { outline = chain(outline, value); }

  void note_identity(tree thing) {
    bool known;
    uint32_t &ordinal = ordinals.get_or_insert(thing, &known);
    if (!known)
      ordinal = ordinals.elements();
    note(ordinal);
  }

  /* Outside a call's arguments, a constant near its line is most likely there by chance, and
     leaving it out would change the block's hash as soon as the line moves. */
  uint64_t hash_constant(uint64_t value) {
    const uint32_t ordinal = constant_count++;
    const bool doubtful = may_be_line_number(value, line);
    if (doubtful)
      line_constants.push_back({ordinal, line, value});
    else
      constants += core::checksum_constant_term(ordinal, value);
    return doubtful && in_call ? 0 : chain(hash_code(INTEGER_CST), value);
  }

  uint64_t hash_declaration(tree decl) {
    note_identity(decl);
    if (TREE_CODE(decl) == FIELD_DECL || TREE_CODE(decl) == FUNCTION_DECL ||
        (VAR_P(decl) && is_global_var(decl)))
      note(hash_name(decl, false));
    return hash_name(decl, true);
  }

  /* A temporary stands for the expression that it holds. */
  uint64_t hash_ssa_name(tree name) {
    tree variable = SSA_NAME_VAR(name);
    if (variable && hash_name(variable, true))
      return hash_declaration(variable);
    note_identity(variable ? variable : name);
    return temporaries[SSA_NAME_VERSION(name)];
  }

  /* Notes OPERAND in the checksum, and returns its part in a block's strict hash. */
  uint64_t hash_operand(tree operand) {
    if (!operand)
      return 0;
    if (TREE_CODE(operand) == SSA_NAME)
      return hash_ssa_name(operand);
    if (DECL_P(operand))
      return hash_declaration(operand);
    /* An offset into __FILE__ depends on the folder. */
    if (REFERENCE_CLASS_P(operand) && TREE_CODE(get_base_address(operand)) == STRING_CST)
      operand = get_base_address(operand);

    uint64_t hash = hash_code(TREE_CODE(operand));
    note(hash);
    if (TREE_CODE(operand) == INTEGER_CST)
      return hash_constant(TREE_INT_CST_LOW(operand));
    if (TREE_CODE(operand) == REAL_CST) {
      hash = real_hash(TREE_REAL_CST_PTR(operand));
      note(hash);
    } else if (TREE_CODE(operand) == CASE_LABEL_EXPR) {
      hash = hash_operand(CASE_LOW(operand));
      hash_operand(CASE_HIGH(operand));
    } else if (EXPR_P(operand)) {
      for (int i = 0; i < TREE_OPERAND_LENGTH(operand); i++)
        hash = chain(hash, hash_operand(TREE_OPERAND(operand, i)));
    }
    return hash;
  }

  static uint64_t hash_operation(const gimple *stmt) {
    if (is_gimple_assign(stmt)) {
      const tree_code code = gimple_assign_rhs_code(stmt);
      return chain(hash_code(CONVERT_EXPR_CODE_P(code) ? NOP_EXPR : code), gimple_store_p(stmt));
    }
    const char *name = gimple_code_name[gimple_code(stmt)];
    if (is_gimple_call(stmt) && gimple_call_internal_p(stmt))
      name = internal_fn_name(gimple_call_internal_fn(stmt));
    else if (is_gimple_call(stmt) && !is_call_site(stmt))
      name = linkage_name(gimple_call_fndecl(stmt));
    return hash_text(name, strlen(name));
  }

  uint64_t hash_statement(gimple *stmt, uint64_t operation) {
    note(operation);
    uint64_t hash = operation;
    in_call = is_gimple_call(stmt);
    if (in_call) {
      if (!gimple_call_fndecl(stmt))
        hash = chain(hash, hash_operand(gimple_call_fn(stmt)));
      for (unsigned i = 0; i < gimple_call_num_args(stmt); i++)
        hash = chain(hash, hash_operand(gimple_call_arg(stmt, i)));
    } else if (is_gimple_assign(stmt) && commutative_tree_code(gimple_assign_rhs_code(stmt))) {
      for (unsigned i = 1; i < gimple_num_ops(stmt); i++)
        hash += chain(operation, hash_operand(gimple_op(stmt, i)));
    } else {
      for (unsigned i = is_gimple_assign(stmt); i < gimple_num_ops(stmt); i++)
        hash = chain(hash, hash_operand(gimple_op(stmt, i)));
    }
    in_call = false;
    tree result = gimple_get_lhs(stmt);
    const uint64_t whole = chain(hash, hash_operand(result));
    if (result && TREE_CODE(result) == SSA_NAME)
      temporaries[SSA_NAME_VERSION(result)] = hash;
    return whole;
  }

  uint64_t hash_condition(const gcond *cond, const core::shape_block &block) {
    note(hash_code(gimple_cond_code(cond)));
    const uint64_t left = hash_operand(gimple_cond_lhs(cond));
    const uint64_t right = hash_operand(gimple_cond_rhs(cond));
    const canonical_test test = canonicalize(gimple_cond_code(cond), left, right);
    for (uint32_t i = 0; test.inverted && i < block.edge_count; i++) {
      core::branch_kind &kind = shape->edges[block.first_edge + i].kind;
      if (kind == core::BRANCH_TRUE || kind == core::BRANCH_FALSE)
        kind = kind == core::BRANCH_TRUE ? core::BRANCH_FALSE : core::BRANCH_TRUE;
    }
    return test.hash;
  }

  uint64_t hash_switch(gswitch *stmt, const core::shape_block &block) {
    hash_map<basic_block, uint32_t> successor;
    for (uint32_t i = 0; i < block.edge_count; i++)
      successor.put(EDGE_SUCC(gimple_bb(stmt), i)->dest, i);
    /* Backwards, so that the lowest value names a shared edge, and the default above all. */
    for (unsigned i = gimple_switch_num_labels(stmt); i-- > 0;) {
      tree label = gimple_switch_label(stmt, i);
      const uint32_t taken = *successor.get(label_to_block(fun, CASE_LABEL(label)));
      note(taken);
      hash_operand(label);
      core::shape_edge &edge = shape->edges[block.first_edge + taken];
      edge.kind = CASE_LOW(label) ? core::BRANCH_CASE : core::BRANCH_DEFAULT;
      edge.case_hash = CASE_LOW(label) ? TREE_INT_CST_LOW(CASE_LOW(label)) % 65521 : 0;
    }
    return chain(hash_code(SWITCH_EXPR), hash_operand(gimple_switch_index(stmt)));
  }

  void note_line(const gimple *stmt, uint32_t block) {
    if (!gimple_has_location(stmt))
      return;
    line = gimple_lineno(stmt);
    lines.push_back({block, uint16_t(line - first_line), discriminator_of(stmt)});
  }

  void sort_lines(size_t first) {
    using core::block_line;
    const auto key = [](block_line at) { return std::make_pair(at.line, at.discriminator); };
    std::sort(lines.begin() + first, lines.end(),
              [key](block_line a, block_line b) { return key(a) < key(b); });
    lines.erase(std::unique(lines.begin() + first, lines.end(),
                            [key](block_line a, block_line b) { return key(a) == key(b); }),
                lines.end());
  }

  void hash_block(uint32_t index) {
    core::shape_block &block = shape->blocks[index];
    const size_t first_block_line = lines.size();
    uint32_t call = block.first_call;
    uint64_t strict = 0, loose = 0;
    for (auto at = gsi_start_bb(described.blocks[index]); !gsi_end_p(at); gsi_next(&at)) {
      gimple *stmt = gsi_stmt(at);
      if (is_ignored(stmt))
        continue;
      note_line(stmt, index);
      if (call < shape->call_count && described.calls[call] == stmt) {
        const char *callee = shape->calls[call].callee;
        note(callee ? hash_text(callee, strlen(callee)) : 0);
        shape->calls[call].line = line - first_line;
        shape->calls[call++].discriminator = discriminator_of(stmt);
      }
      if (const auto *cond = dyn_cast<gcond *>(stmt)) {
        block.test_hash = hash_condition(cond, block) % UINT16_MAX + 1;
      } else if (auto *cases = dyn_cast<gswitch *>(stmt)) {
        block.test_hash = hash_switch(cases, block) % UINT16_MAX + 1;
      } else {
        const uint64_t operation = hash_operation(stmt), hash = hash_statement(stmt, operation);
        strict = chain(strict, hash);
        loose = chain(loose, operation);
        block.sketch |= 1U << hash % 16;
      }
    }
    block.strict_hash = strict;
    block.loose_hash = loose;
    sort_lines(first_block_line);

    note(block.edge_count);
    for (uint32_t i = block.first_edge; i < block.first_edge + block.edge_count; i++)
      note(uint64_t(shape->edges[i].target) << 8 | shape->edges[i].kind);
  }

  const described_function &described;
  core::shape *const shape;
  function *const fun;
  const uint32_t first_line;
  uint32_t line;
  uint64_t outline = 0, constants = 0;
  uint32_t constant_count = 0;
  bool in_call = false;
  hash_map<tree, uint32_t> ordinals;
  std::vector<uint64_t> temporaries; /* By SSA version. */
  std::vector<core::line_constant> line_constants;
  std::vector<core::block_line> lines;
};

} // namespace

uint64_t fingerprint_function(const described_function &described, core::shape *shape) {
  return fingerprinter(described, shape).run();
}

} // namespace csspgo
