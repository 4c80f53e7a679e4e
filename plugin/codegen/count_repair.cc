/* Some of GCC's passes make blocks without giving them their counts.  Later passes subtract the
   wrong counts from right ones, until hot code has none and goes to the cold section. */
#include "plugin/annotate/annotate.h"
#include "plugin/codegen/techniques.h"

namespace core {
extern "C" {
#include "profile/infer/flow.h"
}
} // namespace core

namespace csspgo {
namespace {

/* Lowering gives each test the count of the whole switch, and each entry of a jump table the same
   probability.  What the arms had before says what the tests must have. */
class lowered_switch {
public:
  explicit lowered_switch(basic_block head) : head(head), first_new(last_basic_block_for_fn(cfun)) {
    for (edge e : head->succs)
      total += arms[e->dest] = times_run(e->count());
  }

  void recount() {
    if (!total || !single_succ_p(head))
      return;
    describe();
    core::flow_graph graph = {uint32_t(blocks.size()), uint32_t(edges.size()), blocks.data(),
                              edges.data(), false};
    core::flow_infer(&graph);
    for (uint32_t i = 1; i < region.size(); i++)
      if (is_test(i))
        region[i]->count = head->count.apply_scale(blocks[i].count, MAX(blocks[0].count, 1));
    for (const core::flow_edge &counted : edges)
      if (const uint64_t runs = blocks[counted.source].count)
        find_edge(region[counted.source], region[counted.target])->probability =
            probability_of(MIN(counted.count, runs), runs);
  }

private:
  bool is_test(uint32_t i) const { return i == 0 || region[i]->index >= first_new; }

  void describe() {
    std::unordered_map<basic_block, uint32_t> indices;
    region = {head};
    blocks = {{total, core::COUNT_MEASURED, false}};
    for (uint32_t i = 0; i < region.size(); i++)
      for (edge e : is_test(i) ? region[i]->succs : nullptr) {
        const auto [target, is_unseen] = indices.try_emplace(e->dest, region.size());
        if (is_unseen) {
          region.push_back(e->dest);
          blocks.push_back({lookup(arms, e->dest),
                            is_test(target->second) ? core::COUNT_UNKNOWN : core::COUNT_MEASURED,
                            false});
        }
        core::flow_edge described = {};
        described.source = i;
        described.target = target->second;
        described.guess = 1.0F / float(EDGE_COUNT(e->src->succs));
        described.was_sampled = true;
        edges.push_back(described);
      }
  }

  basic_block head;
  int first_new;
  uint64_t total = 0;
  std::unordered_map<basic_block, uint64_t> arms;
  std::vector<basic_block> region; /* The head, the tests and the arms. */
  std::vector<core::flow_block> blocks;
  std::vector<core::flow_edge> edges;
};

std::function<void()> before_switch_lowering(function *fun) {
  std::vector<lowered_switch> switches;
  if (is_wanted(TECHNIQUE_COUNT_REPAIR))
    for (gswitch *stmt : switches_of(fun))
      switches.emplace_back(gimple_bb(stmt));
  return [switches = std::move(switches)]() mutable {
    for (lowered_switch &lowered : switches)
      lowered.recount();
  };
}

/* Dead code elimination leads edges that agree on their PHI arguments through one empty block,
   which gets the count of the first edge alone. */
void recount_forwarders(function *fun) {
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun)
    if (single_succ_p(bb) && EDGE_COUNT(bb->preds) > 1 &&
        gsi_end_p(gsi_start_nondebug_after_labels_bb(bb))) {
      profile_count incoming = profile_count::zero();
      for (edge e : bb->preds)
        incoming += e->count();
      if (incoming > bb->count)
        bb->count = incoming;
    }
}

/* Combining makes one test of two.  On x86, expansion makes two of it again, in either order and
   with guessed probabilities. */
void keep_tests_apart(bool is_combining) {
  static const int given = param_logical_op_non_short_circuit;
  if (target_is_x86 && given < 0)
    param_logical_op_non_short_circuit =
        is_combining && is_wanted(TECHNIQUE_COUNT_REPAIR) ? 0 : given;
}

} // namespace

void set_up_count_repair() {
  watch_pass(make_pass_lower_switch(g), before_switch_lowering);
  before_each_function_pass([](const char *name, function *fun) {
    static bool follows_elimination;
    if (std::exchange(follows_elimination, strcmp(name, "cddce") == 0) &&
        is_wanted(TECHNIQUE_COUNT_REPAIR))
      recount_forwarders(fun);
    keep_tests_apart(strcmp(name, "ifcombine") == 0);
  });
}

} // namespace csspgo
