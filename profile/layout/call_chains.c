#include "profile/layout/call_chains.h"

/* A caller must make this part of the calls, and may lose only so much density by a merge. */
enum { MIN_CALLS_DIVISOR = 10, MAX_DILUTION = 8 };
/* Some four pages.  Code that is further apart shares neither lines nor translations. */
enum { MAX_CLUSTER_SIZE = 4096 };

/* One for each function.  The first of a cluster holds its sums. */
struct member {
  uint32_t index;
  struct member *leader, *next, *last;
  struct layout_function sum;
  struct member *main_caller;
  double calls, main_calls;
};

static double density(struct layout_function code) {
  return code.work / (double)MAX(code.size, 1);
}

static int densest_first(const void *a, const void *b) {
  const struct member *x = *(struct member *const *)a, *y = *(struct member *const *)b;
  const int order = COMPARE(density(y->sum), density(x->sum));
  return order ? order : COMPARE(x->index, y->index);
}

static int by_pair(const void *a, const void *b) {
  const struct layout_call *x = a, *y = b;
  return x->callee != y->callee ? COMPARE(x->callee, y->callee) : COMPARE(x->caller, y->caller);
}

static void find_main_callers(struct member *members, const GArray *calls) {
  g_autoptr(GArray) sorted = g_array_copy((GArray *)calls);
  g_array_sort(sorted, by_pair);
  const struct layout_call *previous = NULL;
  double of_pair = 0;
  FOR_EACH_ELEMENT (const struct layout_call, call, sorted) {
    if (call->caller == call->callee)
      continue;
    of_pair = call->count + (previous && !by_pair(previous, call) ? of_pair : 0);
    previous = call;
    struct member *callee = &members[call->callee];
    callee->calls += call->count;
    if (of_pair > callee->main_calls) {
      callee->main_calls = of_pair;
      callee->main_caller = &members[call->caller];
    }
  }
}

static struct member *leader_of(struct member *member) {
  while (member->leader != member)
    member = member->leader = member->leader->leader;
  return member;
}

/* CALLEE still leads its cluster, since only this joins it to another. */
static void follow_main_caller(struct member *callee) {
  if (!callee->main_caller || callee->main_calls * MIN_CALLS_DIVISOR < callee->calls)
    return;
  struct member *host = leader_of(callee->main_caller);
  const struct layout_function both = {host->sum.work + callee->sum.work,
                                       host->sum.size + callee->sum.size};
  if (host == callee || both.size > MAX_CLUSTER_SIZE ||
      density(both) * MAX_DILUTION < MAX(density(host->sum), density(callee->sum)))
    return;
  host->sum = both;
  host->last->next = callee;
  host->last = callee->last;
  callee->leader = host;
}

GArray *call_chains_order(const GArray *functions, const GArray *calls) {
  g_autofree struct member *members = g_new(struct member, functions->len);
  g_autoptr(GPtrArray) sorted = g_ptr_array_new();
  for (uint32_t i = 0; i < functions->len; i++) {
    members[i] = (struct member){.index = i,
                                 .leader = &members[i],
                                 .last = &members[i],
                                 .sum = g_array_index(functions, struct layout_function, i)};
    g_ptr_array_add(sorted, &members[i]);
  }
  find_main_callers(members, calls);
  g_ptr_array_sort(sorted, densest_first);
  FOR_EACH_POINTER (struct member, member, sorted)
    follow_main_caller(member);

  g_ptr_array_sort(sorted, densest_first);
  GArray *order = g_array_sized_new(false, false, sizeof(uint32_t), functions->len);
  FOR_EACH_POINTER (const struct member, first, sorted)
    for (const struct member *each = first; each && first->leader == first; each = each->next)
      g_array_append_vals(order, &each->index, 1);
  return order;
}
