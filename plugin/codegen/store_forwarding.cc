/* A load gets its value from a store that is still on its way to the cache, but only if that one
   store holds all of it.  Otherwise it waits.  GCC often copies a structure with wide loads just
   after setting its fields, so such a load is made of pieces that match the stores. */
#include "plugin/codegen/techniques.h"

namespace csspgo {
namespace {

constexpr int max_distance = 60; /* In instructions.  An older store has reached the cache. */
constexpr int max_searched = 4 * max_distance, max_cuts = 3, vector_bytes = 16;

/* A bit for each byte of the load.  A cut is before its byte. */
using byte_set = uint32_t;

struct access {
  rtx base = NULL_RTX; /* A register; null if the access is of another kind. */
  HOST_WIDE_INT offset = 0, size = 0;

  explicit access(rtx mem) {
    poly_int64 displacement;
    if (!MEM_P(mem) || MEM_VOLATILE_P(mem))
      return;
    rtx address = strip_offset(XEXP(mem, 0), &displacement);
    if (REG_P(address) && displacement.is_constant(&offset) &&
        GET_MODE_SIZE(GET_MODE(mem)).is_constant(&size))
      base = address;
  }
};

/* Finds the ends of the stores that a load would wait for, on its frequent paths. */
class cut_finder {
public:
  cut_finder(const access &load, rtx_insn *insn)
      : load(load), frequent(BLOCK_FOR_INSN(insn)->count.apply_scale(1, 4)) {
    const byte_set all = (1U << load.size) - 1;
    search(BLOCK_FOR_INSN(insn), PREV_INSN(insn), all, 0);
    cuts &= all & ~1U;
  }

  byte_set cuts = 0;

private:
  /* Returns the bytes that INSN leaves to older stores. */
  byte_set note_store(const rtx_insn *insn, byte_set open) {
    rtx set = single_set(insn);
    const access store(set ? SET_DEST(set) : pc_rtx);
    if (!rtx_equal_p(store.base, load.base))
      return open;
    const HOST_WIDE_INT start = MAX(store.offset - load.offset, 0);
    const HOST_WIDE_INT end = MIN(store.offset + store.size - load.offset, load.size);
    const byte_set stored = start < end ? (1U << end) - (1U << start) : 0;
    if (stored & open)
      cuts |= 1U << start | 1U << end;
    return open & ~stored;
  }

  void search(basic_block bb, rtx_insn *last, byte_set open, int distance) {
    if (bb == ENTRY_BLOCK_PTR_FOR_FN(cfun)) {
      if (load.base == arg_pointer_rtx && open >> UNITS_PER_WORD)
        cuts |= 1U << UNITS_PER_WORD; /* The caller has just pushed it, word by word. */
      return;
    }
    for (rtx_insn *insn = last; insn != PREV_INSN(BB_HEAD(bb)); insn = PREV_INSN(insn))
      if (NONDEBUG_INSN_P(insn)) {
        if (CALL_P(insn) || ++distance > max_distance || ++searched > max_searched ||
            reg_set_p(load.base, insn))
          return;
        open = note_store(insn, open);
      }
    for (edge e : bb->preds)
      if (open && e->count() > frequent && ++searched <= max_searched)
        search(e->src, e->src->index == ENTRY_BLOCK ? nullptr : BB_END(e->src), open, distance + 1);
  }

  const access &load;
  const profile_count frequent;
  int searched = 0;
};

bool is_integer_or_vector(machine_mode mode, HOST_WIDE_INT size) {
  return SCALAR_INT_MODE_P(mode) ? size >= 4 && size <= UNITS_PER_WORD
                                 : VECTOR_MODE_P(mode) && size == vector_bytes;
}

/* 0 unless INSN is a load that waits, and that a few pieces can replace. */
byte_set cuts_of(rtx_insn *insn) {
  if (!NONJUMP_INSN_P(insn) || GET_CODE(PATTERN(insn)) != SET)
    return 0;
  rtx target = SET_DEST(PATTERN(insn));
  const access load(SET_SRC(PATTERN(insn)));
  if (!load.base || !REG_P(target) || HARD_REGISTER_P(target) ||
      !is_integer_or_vector(GET_MODE(target), load.size))
    return 0;
  const byte_set cuts = cut_finder(load, insn).cuts;
  return popcount_hwi(cuts) <= max_cuts ? cuts : 0;
}

scalar_int_mode mode_of_bytes(int size) {
  return int_mode_for_size(size * BITS_PER_UNIT, false).require();
}

rtx in_register(rtx value) {
  return force_reg(GET_MODE(value), force_operand(value, NULL_RTX));
}

/* The SIZE bytes of MEM from START on, in aligned pieces that hold no cut. */
rtx emit_word(rtx mem, int start, int size, byte_set cuts) {
  const scalar_int_mode mode = mode_of_bytes(size);
  rtx word = NULL_RTX;
  for (int at = 0, length; at < size; at += length) {
    for (length = at ? int(least_bit_hwi(at)) : size; cuts >> (start + at) & ((1U << length) - 2);)
      length /= 2;
    rtx piece = adjust_address(mem, mode_of_bytes(length), start + at);
    piece = force_reg(mode, convert_to_mode(mode, piece, true));
    if (word) {
      rtx shift = gen_int_shift_amount(mode, at * BITS_PER_UNIT);
      piece = in_register(gen_rtx_IOR(mode, word, in_register(gen_rtx_ASHIFT(mode, piece, shift))));
    }
    word = piece;
  }
  return word;
}

/* The result is whole, so that whoever loads its copy does not wait in turn.  Null if the target
   has no instruction for that. */
rtx emit_vector(rtx mem, byte_set cuts) {
  machine_mode mode;
  if (!mode_for_vector(word_mode, 2).exists(&mode) || !VECTOR_MODE_P(mode))
    return NULL_RTX;
  rtx low = emit_word(mem, 0, UNITS_PER_WORD, cuts);
  rtx high = emit_word(mem, UNITS_PER_WORD, UNITS_PER_WORD, cuts), vector = gen_reg_rtx(mode);
  rtx_insn *join = emit_insn(gen_rtx_SET(vector, gen_rtx_VEC_CONCAT(mode, low, high)));
  return insn_invalid_p(join, false) ? NULL_RTX : gen_lowpart(GET_MODE(mem), vector);
}

void split_load(rtx_insn *insn, byte_set cuts) {
  rtx mem = SET_SRC(PATTERN(insn));
  start_sequence();
  rtx value = VECTOR_MODE_P(GET_MODE(mem)) ? emit_vector(mem, cuts)
                                           : emit_word(mem, 0, int(access(mem).size), cuts);
  if (value)
    emit_move_insn(SET_DEST(PATTERN(insn)), value);
  rtx_insn *pieces = get_insns();
  end_sequence();
  if (!value)
    return;
  unshare_all_rtl_in_chain(pieces);
  emit_insn_before_setloc(pieces, insn, INSN_LOCATION(insn));
  delete_insn(insn);
}

/* Joining the pieces overwrites them. */
bool are_flags_live_after(rtx_insn *insn) {
  unsigned flags, unused;
  if (!targetm.fixed_condition_code_regs(&flags, &unused))
    return true;
  basic_block bb = BLOCK_FOR_INSN(insn);
  while (insn != BB_END(bb)) {
    insn = NEXT_INSN(insn);
    df_ref ref;
    if (!NONDEBUG_INSN_P(insn))
      continue;
    FOR_EACH_INSN_USE (ref, insn)
      if (DF_REF_REGNO(ref) == flags)
        return true;
    FOR_EACH_INSN_DEF (ref, insn)
      if (DF_REF_REGNO(ref) == flags)
        return false;
  }
  return REGNO_REG_SET_P(DF_LR_OUT(bb), flags);
}

unsigned avoid_stalls(function *fun) {
  if (!is_wanted(TECHNIQUE_STORE_FORWARDING) || fun->can_throw_non_call_exceptions ||
      2 * UNITS_PER_WORD != vector_bytes)
    return 0;
  std::vector<std::pair<rtx_insn *, byte_set>> loads;
  basic_block bb;
  rtx_insn *insn;
  FOR_EACH_BB_FN (bb, fun)
    if (is_hot(bb))
      FOR_BB_INSNS (bb, insn)
        if (const byte_set cuts = cuts_of(insn))
          loads.emplace_back(insn, cuts);
  if (loads.empty())
    return 0;
  df_analyze();
  for (const auto &[load, cuts] : loads)
    if (!are_flags_live_after(load))
      split_load(load, cuts);
  return TODO_df_finish;
}

} // namespace

void set_up_store_forwarding() {
  /* Addresses are by now a register and an offset, and the passes that follow can replace a piece
     with the value that was stored. */
  add_function_pass(RTL_PASS, "csspgo_forward", {PASS_POS_INSERT_BEFORE, "cse2"}, avoid_stalls);
}

} // namespace csspgo
