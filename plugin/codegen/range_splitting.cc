/* GCC's register allocator splits live ranges only at loops, and takes a call-saved register to be
   free.  So a value that lives across a rare call is spilled in the hot code too, or costs each
   entry a push and a pop.  Here the rare code around such calls gets a pseudo of its own. */
#include "plugin/codegen/live_ranges.h"
#include "plugin/codegen/techniques.h"

namespace csspgo {
namespace {

/* The least uses of a pseudo for each call that it crosses.  A copy counts as half a call. */
constexpr double min_uses_per_call = 16;

/* The pseudos of one function that get no register. */
struct {
  int funcdef_no = -1;
  std::unordered_set<int> regnos;
} in_memory;

/* An instruction more in the file is paid for by as many runs saved as make a block hot. */
double price_of(size_t instructions) {
  return double(instructions) * double(get_hot_bb_threshold());
}

bool may_split(unsigned regno) {
  rtx reg = regno_reg_rtx[regno];
  const machine_mode mode = GET_MODE(reg);
  const bool is_plain = is_integer_pseudo(regno) ? known_le(GET_MODE_SIZE(mode), UNITS_PER_WORD)
                                                 : mode == SFmode || mode == DFmode;
  if (!is_plain || reg == pic_offset_table_rtx)
    return false;
  if (DF_REG_DEF_COUNT(regno) != 1 || DF_REF_IS_ARTIFICIAL(DF_REG_DEF_CHAIN(regno)))
    return true;
  /* The allocator can make a constant again, as long as nothing else sets its pseudo. */
  rtx_insn *definition = DF_REF_INSN(DF_REG_DEF_CHAIN(regno));
  rtx set = single_set(definition), note = find_reg_equal_equiv_note(definition);
  return !(set && function_invariant_p(SET_SRC(set))) &&
         !(note && (REG_NOTE_KIND(note) == REG_EQUIV || function_invariant_p(XEXP(note, 0))));
}

void replace_reg(rtx *where, rtx from, rtx to) {
  subrtx_ptr_iterator::array_type storage;
  FOR_EACH_SUBRTX_PTR (at, storage, where, NONCONST)
    if (**at == from)
      **at = to;
}

/* The blocks with the calls that a pseudo crosses, and those around them that run no more often. */
class rare_region {
public:
  rare_region(unsigned regno, std::vector<basic_block> seeds)
      : regno(regno), inside(seeds.begin(), seeds.end()), blocks(std::move(seeds)) {
    for (size_t i = 0; i < blocks.size(); i++)
      grow_from(blocks[i]);
    for (basic_block bb : blocks) {
      for (edge e : bb->preds)
        if (carries_value(e) && !inside.count(e->src))
          entries.push_back(e);
      for (edge e : bb->succs)
        if (carries_value(e) && !inside.count(e->dest))
          exits.push_back(e);
    }
  }

  bool pays() const {
    double uses = 0, copies = 0;
    visit_references(
        regno, [&](basic_block bb) { uses += inside.count(bb) ? -runs_of(bb) : runs_of(bb); });
    for (const std::vector<edge> *edges : {&entries, &exits})
      for (edge e : *edges)
        copies += double(times_run(e->count()));
    return uses > min_uses_per_call / 2 * copies + price_of(2 * (entries.size() + exits.size()));
  }

  /* A guess at the instructions that it takes to keep the value in memory there. */
  size_t spill_size() const { return entries.size() + exits.size() + blocks.size(); }

  /* Returns the new pseudo.  The copies are yet to be committed. */
  unsigned split_off() const {
    rtx hot = regno_reg_rtx[regno], rare = gen_reg_rtx_and_attrs(hot);
    REG_POINTER(rare) = REG_POINTER(hot);
    for (rtx_insn *insn : users()) {
      replace_reg(&PATTERN(insn), hot, rare);
      replace_reg(&REG_NOTES(insn), hot, rare);
      if (CALL_P(insn))
        replace_reg(&CALL_INSN_FUNCTION_USAGE(insn), hot, rare);
      df_insn_rescan(insn);
    }
    for (edge e : entries)
      insert_insn_on_edge(gen_move_insn(rare, hot), e);
    for (edge e : exits)
      insert_insn_on_edge(gen_move_insn(hot, rare), e);
    return REGNO(rare);
  }

private:
  bool carries_value(edge e) const {
    return e->src->index != ENTRY_BLOCK && bitmap_bit_p(df_get_live_in(e->dest), int(regno));
  }

  /* No copy can go on a complex edge, so it brings both its ends. */
  void grow_from(basic_block bb) {
    for (vec<edge, va_gc> *edges : {bb->preds, bb->succs})
      for (edge e : edges)
        if (basic_block other = e->src == bb ? e->dest : e->src;
            carries_value(e) && (e->flags & EDGE_COMPLEX || runs_of(other) <= runs_of(bb)) &&
            inside.insert(other).second)
          blocks.push_back(other);
  }

  std::vector<rtx_insn *> users() const {
    std::vector<rtx_insn *> found;
    for (df_ref ref :
         {DF_REG_USE_CHAIN(regno), DF_REG_DEF_CHAIN(regno), DF_REG_EQ_USE_CHAIN(regno)})
      for (; ref; ref = DF_REF_NEXT_REG(ref))
        if (!DF_REF_IS_ARTIFICIAL(ref) && inside.count(DF_REF_BB(ref)))
          found.push_back(DF_REF_INSN(ref));
    return found;
  }

  unsigned regno;
  std::unordered_set<basic_block> inside;
  std::vector<basic_block> blocks;
  std::vector<edge> entries, exits;
};

int count_integer_registers(bool call_saved) {
  int count = 0;
  for (unsigned regno = 0; regno < FIRST_PSEUDO_REGISTER; regno++)
    count += TEST_HARD_REG_BIT(reg_class_contents[GENERAL_REGS], regno) && !fixed_regs[regno] &&
             crtl->abi->clobbers_full_reg_p(regno) != call_saved;
  return count;
}

class splitter {
public:
  explicit splitter(function *fun)
      : fun(fun), entries(runs_of(ENTRY_BLOCK_PTR_FOR_FN(fun))), crossings(fun) {
    for (const auto &[regno, crossed] : crossings.by_pseudo)
      consider(regno, crossed);
  }

  void run() {
    const bool spills = 2 * entries * registers_spared() > spill_cost;
    in_memory = {fun->funcdef_no, {}};
    if (spills)
      in_memory.regnos = rarely_used;
    for (const rare_region &region : regions)
      if (const unsigned rare = region.split_off(); spills)
        in_memory.regnos.insert(int(rare));
    commit_edge_insertions();
  }

private:
  void consider(unsigned regno, const call_crossings::crossed_calls &crossed) {
    double uses = 0;
    size_t references = 0;
    visit_references(regno, [&](basic_block bb) {
      uses += runs_of(bb);
      references++;
    });
    if (uses > min_uses_per_call * crossed.runs && uses >= price_of(1) && may_split(regno))
      if (rare_region region(regno, crossed.blocks); region.pays()) {
        spill_cost += price_of(region.spill_size());
        split.insert(regno);
        return regions.push_back(std::move(region));
      }
    if (uses < entries / 2) {
      spill_cost += uses + price_of(references);
      rarely_used.insert(int(regno));
    }
  }

  /* How many integers the frequent blocks hold at once, with one for what passes within them. */
  int hot_pressure() const {
    int most = 0;
    basic_block bb;
    FOR_EACH_BB_FN (bb, fun)
      if (runs_of(bb) > entries / 2) {
        int live = 1;
        unsigned regno;
        bitmap_iterator at;
        EXECUTE_IF_SET_IN_BITMAP (df_get_live_in(bb), FIRST_PSEUDO_REGISTER, regno, at)
          live += is_integer_pseudo(regno) && !rarely_used.count(int(regno));
        most = MAX(most, live);
      }
    return most;
  }

  /* How many call-saved ones fall free if the rare code keeps its values in memory. */
  int registers_spared() const {
    int all = 0, needed = hot_pressure() - count_integer_registers(false);
    for (const std::vector<unsigned> &live : crossings.integers_by_call) {
      const auto stays = [this](unsigned regno) {
        return !split.count(regno) && !rarely_used.count(int(regno));
      };
      all = MAX(all, int(live.size()));
      needed = MAX(needed, int(std::count_if(live.begin(), live.end(), stays)));
    }
    return MIN(all, count_integer_registers(true)) - MAX(needed, 0);
  }

  function *fun;
  const double entries;
  const call_crossings crossings;
  std::vector<rare_region> regions;
  std::unordered_set<unsigned> split;
  std::unordered_set<int> rarely_used;
  double spill_cost = 0;
};

unsigned split_ranges(function *fun) {
  if (!is_wanted(TECHNIQUE_RANGE_SPLITTING) || fun->calls_setjmp || fun->has_nonlocal_label ||
      !has_block(fun, is_hot))
    return 0;
  df_analyze();
  splitter(fun).run();
  return TODO_df_finish;
}

} // namespace

void set_up_range_splitting() {
  static const auto by_target = targetm.ira_change_pseudo_allocno_class;
  targetm.ira_change_pseudo_allocno_class = [](int regno, reg_class_t own, reg_class_t best) {
    return in_memory.funcdef_no == cfun->funcdef_no && in_memory.regnos.count(regno)
               ? reg_class_t(NO_REGS)
               : by_target(regno, own, best);
  };
  add_function_pass(RTL_PASS, "csspgo_split", {PASS_POS_INSERT_BEFORE, "ira"}, split_ranges);
}

} // namespace csspgo
