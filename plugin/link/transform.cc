/* As in a unit, a context gets a clone that GCC must then inline.  Here it is a virtual one, which
   GCC's other link-time passes work on as on their own. */
#include "plugin/link/transform.h"

#include "plugin/ipa/explain.h"
#include "plugin/link/counts.h"
#include "plugin/link/function_order.h"

namespace csspgo {
namespace {

/* A node with the counts that it is going to have. */
struct counted_node {
  const linked_body *code;
  cgraph_node *node;
  body_notes notes;

  uint64_t count_of(const cgraph_edge *edge) const {
    const core::body_call *call = code->call_of(edge);
    return call && !notes.counts.empty() ? notes.counts[call->block] : 0;
  }
};

/* The nodes of one clone of the plan.  Without a part of its own it calls the function's. */
struct clone_nodes {
  counted_node *head, *part;
};

cgraph_node *clone_of(cgraph_node *origin, bool must_inline) {
  static unsigned made;
  cgraph_node *clone = origin->create_virtual_clone(vNULL, nullptr, nullptr, "ctx.lto", made++);
  DECL_DISREGARD_INLINE_LIMITS(clone->decl) = must_inline;
  DECL_PRESERVE_P(clone->decl) = false;
  return clone;
}

/* Its summary, which was made in the compile, may say that the callee can be inlined. */
void forbid_inlining(cgraph_edge *call) {
  call->inline_failed = CIF_FUNCTION_NOT_INLINABLE;
}

cgraph_edge *call_of_part(const cgraph_node *head, const cgraph_node *part) {
  cgraph_edge *call = head->callees;
  while (call->callee != part)
    call = call->next_callee;
  return call;
}

class transformer {
public:
  transformer(const linked_functions &functions, const plan &chosen)
      : functions(functions), chosen(chosen) {}

  void run(technique_set disabled) {
    for (const linked_function &function : functions.functions)
      for (const linked_body *code : {&function.head, &function.part})
        if (code->node)
          origins[code->node] = add_node(*code, code->node);
    /* Every clone is made before any edge changes. */
    for (const core::clone *clone : chosen.clones)
      make_nodes(*clone);
    for (counted_node &counted : nodes)
      if (!counted.notes.counts.empty())
        set_counts(counted);
    for (const core::clone *clone : chosen.clones)
      if (clone->entries > 0)
        transform(*clone);
    for (const graph_function &function : chosen.functions.functions)
      if (chosen.must_not_be_inlined(&function.described))
        for (cgraph_edge *call = function.node->callers; call; call = call->next_caller)
          forbid_inlining(call);
    mark_unexecuted();
    rank(disabled);
    for (counted_node &counted : nodes)
      if (!counted.notes.counts.empty() || counted.node->clones || counted.node->clone_of ||
          counted.notes.is_new_copy) {
        counted.notes.disabled = disabled;
        leave_notes(counted.node, counted.notes);
        ipa_update_overall_fn_summary(counted.node);
      }
    symtab->remove_unreachable_nodes(nullptr);
  }

private:
  counted_node *add_node(const linked_body &code, cgraph_node *node) {
    return &nodes.emplace_back(counted_node{&code, node, {{}, chosen.source, false, 0, {}}});
  }

  /* Whether CLONE chose anything for a call in CODE. */
  bool has_choices(const core::clone &clone, const linked_body &code) const {
    const graph_function &function = chosen.functions[clone.node];
    FOR_EACH_ELEMENT (const core::body_call, call, code.body->calls)
      for (uint32_t site = call->call == NO_INDEX ? NO_INDEX : function.first_site[call->call];
           site != NO_INDEX; site = function.sites[site].target ? site + 1 : NO_INDEX)
        if (clone.calls[site].callee ||
            (clone.calls[site].is_promoted && !function.sites[site].is_tested))
          return true;
    return false;
  }

  void make_nodes(const core::clone &clone) {
    const linked_function &function = functions[chosen.functions[clone.node].node];
    clone_nodes &own = nodes_of[&clone];
    own.head = clone.caller
                   ? add_node(function.head, clone_of(function.head.node, is_inlined(clone)))
                   : origins[function.head.node];
    own.head->notes.is_new_copy = chosen.is_new_copy(clone);
    if (clone.entries <= 0) {
      unexecuted.push_back(own.head->node);
      if (function.part.node && !clone.caller)
        unexecuted.push_back(function.part.node);
      return;
    }
    own.head->notes.counts =
        infer_counts(*function.head.body, *function.summary, clone, clone.entries, chosen.source);
    if (function.part.node)
      add_part(clone, function, own);
  }

  void add_part(const core::clone &clone, const linked_function &function, clone_nodes &own) {
    cgraph_node *origin = function.part.node;
    const uint64_t entries = own.head->notes.counts[function.part_block];
    if (!entries)
      return unexecuted.push_back(origin);
    const body_counts counts =
        infer_counts(*function.part.body, *function.summary, clone, entries, chosen.source);
    /* A base stays split, so that GCC may inline its head where the plan did not inline all. */
    const bool rejoins = clone.caller && entries >= chosen.hot &&
                         is_mostly_whole(own.head->notes.counts[0], entries);
    if (origin->versionable && (rejoins || has_choices(clone, function.part))) {
      own.part = add_node(function.part, clone_of(origin, rejoins));
      own.part->notes.is_new_copy = own.head->notes.is_new_copy;
      unexecuted.push_back(origin);
    }
    body_counts &sum = (own.part ? own.part : origins[origin])->notes.counts;
    sum.resize(counts.size());
    for (size_t i = 0; i < counts.size(); i++)
      sum[i] = core::round_count(double(sum[i] + counts[i]));
  }

  void set_counts(const counted_node &counted) const {
    cgraph_node *node = counted.node;
    const body_counts &counts = counted.notes.counts;
    node->count = gcc_count(counts[0], node->decl, chosen.source);
    const bool is_hot =
        *std::max_element(counts.begin(), counts.end()) >= uint64_t(get_hot_bb_threshold());
    node->frequency = is_hot ? NODE_FREQUENCY_HOT : NODE_FREQUENCY_NORMAL;
    visit_calls(node, [&](cgraph_edge *call) {
      call->count = gcc_count(counted.count_of(call), node->decl, chosen.source);
    });
  }

  void transform(const core::clone &clone) {
    const graph_function &function = chosen.functions[clone.node];
    const auto [head, part] = nodes_of[&clone];
    if (part)
      call_of_part(head->node, part->code->node)->redirect_callee(part->node);
    for (counted_node *counted : {head, part}) {
      std::vector<cgraph_edge *> edges;
      if (counted)
        visit_calls(counted->node, [&edges](cgraph_edge *edge) { edges.push_back(edge); });
      for (cgraph_edge *edge : edges) {
        const core::body_call *call = counted->code->call_of(edge);
        if (!call || call->call == NO_INDEX)
          continue;
        uint32_t site = function.first_site[call->call];
        if (!edge->callee) {
          promote(clone, *counted, edge, site);
          continue;
        }
        while (function.sites[site].target && function.entries[site] != edge->callee)
          site++;
        if (bool(function.sites[site].target) == call->is_promoted)
          redirect(clone, *counted, edge, site);
      }
    }
  }

  void redirect(const core::clone &clone, counted_node &caller, cgraph_edge *edge, uint32_t site) {
    explain_call(clone, site, dump_user_location_t::from_function_decl(caller.node->decl));
    if (const core::clone *callee = clone.calls[site].callee) {
      edge->redirect_callee(nodes_of[callee].head->node);
      if (!is_inlined(*callee))
        forbid_inlining(edge);
    }
    if (!caller.notes.is_new_copy && chosen.calls_new_copy(clone, site))
      caller.notes.inlined_calls.push_back(caller.code->call_of(edge)->statement);
  }

  /* Test for the promoted targets that the body does not test for already. */
  void promote(const core::clone &clone, counted_node &caller, cgraph_edge *indirect,
               uint32_t first_site) {
    const graph_function &function = chosen.functions[clone.node];
    uint64_t left = caller.count_of(indirect);
    unsigned made = 0;
    for (const auto &[count, site] : plan::promotions_at(clone, first_site).targets) {
      if (left <= 1 || function.sites[site].is_tested)
        continue;
      const uint64_t taken = MIN(count, left - 1);
      cgraph_edge *direct = indirect->make_speculative(
          function.entries[site], gcc_count(taken, caller.node->decl, chosen.source), made++);
      left -= taken;
      explain_promotion(clone, site, dump_user_location_t::from_function_decl(caller.node->decl));
      redirect(clone, caller, direct, site);
    }
  }

  /* Code that runs may call a function without entries after all.  The counts of the functions
     that this plan has emptied do not say so. */
  bool is_called(cgraph_node *node) {
    const auto has_running_caller = [](cgraph_node *name, void *data) {
      const auto &origins = static_cast<transformer *>(data)->origins;
      for (const cgraph_edge *call = name->callers; call; call = call->next_caller)
        if (const counted_node *caller = lookup(origins, call->caller);
            call->count.ipa().nonzero_p() && !(caller && caller->notes.counts.empty()))
          return true;
      return false;
    };
    return node->call_for_symbol_and_aliases(has_running_caller, this, true);
  }

  /* GCC scales a body to the count of its node. */
  void mark_unexecuted() {
    for (cgraph_node *node : unexecuted) {
      const counted_node *origin = lookup(origins, node);
      if ((origin && !origin->notes.counts.empty()) || !node->count.initialized_p() ||
          opt_for_fn(node->decl, flag_profile_partial_training) || is_called(node))
        continue;
      if (!(node->count == profile_count::zero()))
        node->count = node->count.global0();
      visit_calls(node, [](cgraph_edge *call) {
        if (call->count.nonzero_p())
          call->count = call->count.global0();
      });
      node->frequency = NODE_FREQUENCY_UNLIKELY_EXECUTED;
      node->tp_first_run = 0;
    }
  }

  /* What was output of CLONE is part of this one's code. */
  const counted_node *host_of(const core::clone *clone) {
    while (is_inlined(*clone))
      clone = clone->caller;
    return nodes_of[clone].head;
  }

  void rank(technique_set disabled) {
    function_order order;
    for (const counted_node &counted : nodes)
      order.add_code(counted.node, *counted.code->body, counted.notes.counts);
    for (const core::clone *clone : chosen.clones) {
      const auto [head, part] = nodes_of[clone];
      cgraph_node *host = host_of(clone)->node;
      if (is_inlined(*clone))
        order.move_code(head->node, host);
      if (part && DECL_DISREGARD_INLINE_LIMITS(part->node->decl))
        order.move_code(part->node, host);
    }
    order.rank(!(disabled & TECHNIQUE_FUNCTION_ORDER));
  }

  const linked_functions &functions;
  const plan &chosen;
  std::deque<counted_node> nodes;
  std::unordered_map<const cgraph_node *, counted_node *> origins;
  std::unordered_map<const core::clone *, clone_nodes> nodes_of;
  std::vector<cgraph_node *> unexecuted; /* Unless they have got counts since. */
};

} // namespace

void carry_out(const linked_functions &functions, const plan &chosen, technique_set disabled) {
  transformer(functions, chosen).run(disabled);
}

} // namespace csspgo
