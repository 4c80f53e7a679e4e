/* After a jump the processor fetches from one cache line at a time.  GCC aligns to 16 bytes, so it
   is chance whether a hot run of code takes a line more than it must.  Only the assembler knows, so
   it is told to pad in just that case. */
#include "plugin/codegen/techniques.h"

namespace csspgo {
namespace {

constexpr int line_log = 6, line_bytes = 1 << line_log, max_run_bytes = 2 * line_bytes;
/* Padding thins out the caches, so it is for code far above the least that is hot. */
constexpr double min_heat = 100;
constexpr double min_jumps_per_fallthrough = 4; /* That one runs the padding. */

/* For the current function: the most bytes to skip. */
int before_entry;
std::unordered_map<int, int> before_label; /* By uid. */
std::unordered_map<const rtx_insn *, rtx_insn *> label_after;

/* From FIRST up to where most runs have jumped away. */
int bytes_in_run(basic_block first) {
  int bytes = 0;
  profile_probability reached = profile_probability::always();
  for (basic_block bb = first;;) {
    bytes += int(size_of(bb));
    edge next = find_fallthru_edge(bb->succs);
    if (!next || next->dest->index == EXIT_BLOCK || bytes > max_run_bytes)
      return bytes;
    reached *= next->probability;
    if (!(reached >= profile_probability::even()))
      return bytes;
    bb = next->dest;
  }
}

int max_skip_before(basic_block bb) {
  double jumps = 0, fallthroughs = 0;
  for (edge e : bb->preds)
    (e->flags & EDGE_FALLTHRU && e->src->index != ENTRY_BLOCK ? fallthroughs : jumps) +=
        double(times_run(e->count()));
  if (jumps < MAX(min_heat * double(get_hot_bb_threshold()),
                  min_jumps_per_fallthrough * fallthroughs) ||
      !is_hot(bb))
    return 0;
  const int bytes = bytes_in_run(bb);
  return bytes && bytes <= max_run_bytes ? (bytes - 1) % line_bytes : 0;
}

unsigned choose_padding(function *fun) {
  before_entry = 0;
  before_label.clear();
  if (!is_wanted(TECHNIQUE_ALIGNMENT) || !flag_align_functions || !flag_align_jumps ||
      !flag_align_loops)
    return 0;
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun)
    if (const int skip = max_skip_before(bb); bb->prev_bb->index == ENTRY_BLOCK)
      before_entry = skip;
    else if (skip && LABEL_P(BB_HEAD(bb)))
      before_label[INSN_UID(BB_HEAD(bb))] = skip;
  return 0;
}

/* GCC's OWN alignment follows, and must find nothing left to do. */
void output_padding(FILE *out, const align_flags &own, int max_skip) {
  for (const align_flags_tuple &level : own.levels)
    if (level.log && level.maxskip)
      fprintf(out, "\t.p2align %d,,%d\n", level.log, level.maxskip);
  fprintf(out, "\t.p2align %d,,%d\n", line_log, max_skip);
}

/* What GCC tells debuggers and unwinders about INSN would come only after the padding. */
bool may_pad_after(rtx_insn *insn) {
  return JUMP_P(insn) || (!CALL_P(insn) && !RTX_FRAME_RELATED_P(insn) &&
                          !find_reg_note(insn, REG_ARGS_SIZE, NULL_RTX));
}

unsigned place_padding(function *fun) {
  label_after.clear();
  rtx_insn *previous = nullptr;
  for (rtx_insn *insn = get_insns(); insn && !before_label.empty(); insn = NEXT_INSN(insn))
    if (active_insn_p(insn))
      previous = insn;
    else if (before_label.count(INSN_UID(insn)) && previous && may_pad_after(previous))
      label_after[previous] = insn;
  if (before_entry > align_functions.levels[0].maxskip) {
    switch_to_section(function_section(fun->decl));
    output_padding(asm_out_file, align_functions, before_entry);
  }
  return 0;
}

} // namespace

void set_up_alignment() {
  static const auto by_target = targetm.asm_out.final_postscan_insn;
  targetm.asm_out.final_postscan_insn = [](FILE *out, rtx_insn *insn, rtx *operands, int count) {
    if (by_target)
      by_target(out, insn, operands, count);
    if (const auto found = label_after.find(insn);
        cfun && !cfun->is_thunk && found != label_after.end())
      output_padding(out, label_to_alignment(found->second), before_label[INSN_UID(found->second)]);
  };
  /* The first still has the counts, and the second has the final instructions. */
  add_function_pass(RTL_PASS, "csspgo_align", {PASS_POS_INSERT_AFTER, "alignments"},
                    choose_padding);
  add_function_pass(RTL_PASS, "csspgo_pad", {PASS_POS_INSERT_BEFORE, "final"}, place_padding);
}

} // namespace csspgo
