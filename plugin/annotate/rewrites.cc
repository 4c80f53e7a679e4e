/* Each pass is watched up to the clean-up that ends it.  Until then the blocks keep their numbers,
   and new blocks have higher ones. */
#include "plugin/annotate/rewrites.h"

#include "plugin/common/passes.h"

namespace csspgo {
namespace {

void add_flow(flow_sum &sum, const flow_sum &more, double weight) {
  for (const flow_term &term : more)
    sum.push_back({term.tag, term.edge, term.weight * weight});
}

/* The control flow before a pass, by the numbers of its blocks. */
class earlier_graph {
public:
  explicit earlier_graph(function *fun) : first(last_basic_block_for_fn(fun) + 1) {
    for (int i = 0; i < last_basic_block_for_fn(fun); i++) {
      if (basic_block bb = BASIC_BLOCK_FOR_FN(fun, i))
        for (edge e : bb->succs)
          destinations.push_back(e->dest->index);
      first[i + 1] = destinations.size();
    }
  }

  int block_count() const { return int(first.size()) - 1; }
  bool had(basic_block bb) const { return bb->index < block_count(); }
  uint32_t successor_count(int block) const { return first[block + 1] - first[block]; }
  int successor(int block, uint32_t i) const { return destinations[first[block] + i]; }

private:
  std::vector<uint32_t> first;
  std::vector<int> destinations;
};

/* Jump threading sends an edge through copies of a straight line of blocks, past the branch at its
   end.  What flows through the copies no longer flows through that branch. */
class threading {
public:
  threading(statement_tags &tags, function *fun) : tags(tags), fun(fun), before(fun) {}

  void finish() {
    if (last_basic_block_for_fn(fun) == before.block_count())
      return;
    basic_block bb;
    FOR_ALL_BB_FN (bb, fun)
      if (before.had(bb) && EDGE_COUNT(bb->succs) == before.successor_count(bb->index))
        for (uint32_t i = 0; i < EDGE_COUNT(bb->succs); i++)
          note_bypass(before.successor(bb->index, i), EDGE_SUCC(bb, i)->dest);

    std::vector<std::pair<gimple *, std::vector<flow_sum>>> changed;
    for (const auto &bypassed : bypasses) {
      bb = BASIC_BLOCK_FOR_FN(fun, bypassed.first);
      std::vector<flow_sum> flows(EDGE_COUNT(bb->succs));
      steps_left = MAX_STEPS + flows.size();
      bool is_known = true;
      for (uint32_t i = 0; i < flows.size() && is_known; i++)
        is_known = add_branch_flow(flows[i], bb, i, 1);
      if (is_known)
        changed.emplace_back(last_branch(bb), std::move(flows));
    }
    for (auto &[branch, flows] : changed)
      tags.retag(fun, branch, std::move(flows));
  }

private:
  /* Ends the search in a loop, and keeps the sums short. */
  static constexpr size_t MAX_STEPS = 64;

  struct bypass {
    uint32_t successor;
    basic_block copy;
  };

  void note_bypass(int original, basic_block copy) {
    for (size_t i = 0; i < MAX_STEPS && !before.had(copy) && single_succ_p(copy); i++) {
      if (before.successor_count(original) != 1)
        return note_edge_taken(original, copy);
      original = before.successor(original, 0);
      copy = single_succ(copy);
    }
  }

  /* The edge that the copy stands for may have been threaded too, earlier or later. */
  void note_edge_taken(int original, basic_block copy) {
    basic_block bb = BASIC_BLOCK_FOR_FN(fun, original), next = single_succ(copy);
    if (!bb || EDGE_COUNT(bb->succs) != before.successor_count(original))
      return;
    for (uint32_t i = 0; i < EDGE_COUNT(bb->succs); i++)
      if (EDGE_SUCC(bb, i)->dest == next || before.successor(original, i) == next->index)
        return bypasses[original].push_back({i, copy});
  }

  const std::vector<flow_sum> &earlier_flows(basic_block bb) {
    const auto [found, is_new] = flows_before.try_emplace(bb->index);
    if (gimple *branch = last_branch(bb); is_new && branch && before.had(bb))
      found->second = tags.flows_of(fun, branch);
    return found->second;
  }

  bool add_branch_flow(flow_sum &sum, basic_block bb, uint32_t successor, double weight) {
    const std::vector<flow_sum> &flows = earlier_flows(bb);
    if (flows.empty() || sum.size() + flows[successor].size() > MAX_STEPS)
      return false;
    add_flow(sum, flows[successor], weight);
    if (const auto found = bypasses.find(bb->index); found != bypasses.end())
      for (const bypass &around : found->second)
        if (around.successor == successor && !add_block_flow(sum, around.copy, -weight))
          return false;
    return true;
  }

  bool add_edge_flow(flow_sum &sum, edge e, double weight) {
    if (!last_branch(e->src))
      return !(e->flags & EDGE_COMPLEX) && (single_succ_p(e->src) || (e->flags & EDGE_FALLTHRU)) &&
             add_block_flow(sum, e->src, weight);
    uint32_t successor = 0;
    while (EDGE_SUCC(e->src, successor) != e)
      successor++;
    return add_branch_flow(sum, e->src, successor, weight);
  }

  bool add_block_flow(flow_sum &sum, basic_block bb, double weight) {
    if (!steps_left)
      return false;
    steps_left--;
    if (const uint32_t tag = tags.tag_that_counts(fun, bb); tag != NO_INDEX) {
      sum.push_back({tag, NO_INDEX, weight});
      return true;
    }
    return std::all_of(begin(bb->preds), end(bb->preds),
                       [&](edge e) { return add_edge_flow(sum, e, weight); });
  }

  statement_tags &tags;
  function *const fun;
  const earlier_graph before;
  std::map<int, std::vector<bypass>> bypasses; /* By the block of the branch. */
  std::unordered_map<int, std::vector<flow_sum>> flows_before;
  size_t steps_left = 0;
};

/* A chain of conditions becomes a switch in its first block, and the others are deleted. */
class switch_building {
public:
  switch_building(statement_tags &tags, function *fun)
      : tags(tags), fun(fun), before(fun), conditions(before.block_count(), NO_INDEX) {
    basic_block bb;
    FOR_EACH_BB_FN (bb, fun)
      if (gimple *branch = last_branch(bb); branch && is_a<gcond *>(branch))
        conditions[bb->index] = tags.own_tag(fun, branch);
  }

  void finish() {
    basic_block bb;
    FOR_EACH_BB_FN (bb, fun)
      if (gimple *branch = before.had(bb) ? last_branch(bb) : nullptr;
          branch && is_a<gswitch *>(branch) && conditions[bb->index] != NO_INDEX)
        follow_chain(bb, branch);
  }

private:
  void follow_chain(basic_block bb, gimple *branch) {
    /* An exit with values for PHI nodes has got a new block, in the order of the chain. */
    std::multimap<int, uint32_t> forwarded;
    for (uint32_t i = 0; i < EDGE_COUNT(bb->succs); i++)
      if (basic_block next = EDGE_SUCC(bb, i)->dest; !before.had(next) && single_succ_p(next))
        forwarded.emplace(single_succ(next)->index, i);
    const auto direct = successors_by_destination(bb);

    std::vector<flow_sum> flows(EDGE_COUNT(bb->succs));
    for (int link = bb->index, next = -1; link >= 0; link = next, next = -1) {
      if (conditions[link] == NO_INDEX || tags.saved_edges_of(conditions[link]).is_switch())
        return;
      const std::vector<flow_sum> saved_flows = tags.flows_by_saved_edge(conditions[link]);
      for (uint32_t saved = 0; saved < saved_flows.size(); saved++) {
        const int target = before.successor(link, saved);
        if (!BASIC_BLOCK_FOR_FN(fun, target)) {
          next = target;
        } else if (const auto through = forwarded.lower_bound(target);
                   through != forwarded.end() && through->first == target) {
          add_flow(flows[through->second], saved_flows[saved], 1);
          forwarded.erase(through);
        } else if (const auto to = direct.find(BASIC_BLOCK_FOR_FN(fun, target));
                   to != direct.end()) {
          add_flow(flows[to->second], saved_flows[saved], 1);
        } else {
          return;
        }
      }
    }
    tags.retag(fun, branch, std::move(flows));
  }

  statement_tags &tags;
  function *const fun;
  const earlier_graph before;
  std::vector<uint32_t> conditions; /* Their tags, by block. */
};

/* A switch that only chooses values becomes a table, behind a test of its bounds. */
class table_building {
public:
  table_building(statement_tags &tags, function *fun) : tags(tags), fun(fun) {
    basic_block bb;
    FOR_EACH_BB_FN (bb, fun)
      if (auto *stmt = safe_dyn_cast<gswitch *>(last_branch(bb)))
        note_switch(bb, stmt);
  }

  void finish() {
    for (const bounds &split : switches) {
      basic_block bb = BASIC_BLOCK_FOR_FN(fun, split.block);
      gimple *test = bb ? last_branch(bb) : nullptr;
      if (!test || !is_a<gcond *>(test) || tags.tag_of(fun, test) != NO_INDEX)
        continue;
      if (EDGE_SUCC(bb, 0)->flags & EDGE_TRUE_VALUE)
        tags.retag(fun, test, {split.inside, split.outside});
      else
        tags.retag(fun, test, {split.outside, split.inside});
    }
  }

private:
  struct bounds {
    int block;
    flow_sum inside, outside;
  };

  static bool has_gaps(const gswitch *stmt) {
    for (unsigned i = 2; i < gimple_switch_num_labels(stmt); i++) {
      tree last = gimple_switch_label(stmt, i - 1);
      if (wi::to_widest(CASE_HIGH(last) ? CASE_HIGH(last) : CASE_LOW(last)) + 1 !=
          wi::to_widest(CASE_LOW(gimple_switch_label(stmt, i))))
        return true;
    }
    return false;
  }

  void note_switch(basic_block bb, gswitch *stmt) {
    const std::vector<flow_sum> flows = tags.flows_of(fun, stmt);
    if (flows.empty())
      return;
    /* The profile does not say how many of the default's values lay between the cases. */
    const double in_gaps = has_gaps(stmt) ? 0.5 : 0;
    const basic_block otherwise = gimple_switch_default_bb(fun, stmt);
    bounds split = {bb->index, {}, {}};
    for (uint32_t i = 0; i < flows.size(); i++) {
      const bool is_default = EDGE_SUCC(bb, i)->dest == otherwise;
      add_flow(split.inside, flows[i], is_default ? in_gaps : 1);
      if (is_default)
        add_flow(split.outside, flows[i], 1 - in_gaps);
    }
    switches.push_back(std::move(split));
  }

  statement_tags &tags;
  function *const fun;
  std::vector<bounds> switches;
};

template <typename Rewrite> void watch(statement_tags &tags, opt_pass *pass) {
  watch_pass(pass, [&tags](function *fun) -> std::function<void()> {
    if (tags.function_of(fun->decl) == NO_INDEX)
      return nullptr;
    return [rewrite = std::make_shared<Rewrite>(tags, fun)] { rewrite->finish(); };
  });
}

/* Any clean-up makes a condition of a switch that has one case left, and the next pass may change
   that beyond recognition.  Returns whether FUN has tagged switches left. */
bool follow_last_cases(statement_tags &tags, function *fun) {
  bool has_switches = false;
  basic_block bb;
  FOR_EACH_BB_FN (bb, fun) {
    gimple *branch = last_branch(bb);
    const uint32_t tag = branch ? tags.own_tag(fun, branch) : NO_INDEX;
    if (tag == NO_INDEX || !tags.saved_edges_of(tag).is_switch())
      continue;
    if (auto *test = dyn_cast<gcond *>(branch))
      tags.retag(fun, test,
                 tags.flows_of(test, tag, tags.saved_edges_of(tag).successors_of_last_case(test)));
    else
      has_switches = true;
  }
  return has_switches;
}

} // namespace

void follow_rewrites(statement_tags &tags) {
  watch<threading>(tags, make_pass_early_thread_jumps(g));
  watch<switch_building>(tags, make_pass_if_to_switch(g));
  watch<table_building>(tags, make_pass_convert_switch(g));

  before_each_function_pass(
      [&tags, watched = static_cast<function *>(nullptr)](const char *pass, function *fun) mutable {
        /* Inlining and if-to-switch, which bring new switches, come just before these two. */
        if (fun == watched || strcmp(pass, "early_optimizations") == 0 ||
            strcmp(pass, "switchconv") == 0)
          watched = follow_last_cases(tags, fun) ? fun : nullptr;
      });
}

} // namespace csspgo
