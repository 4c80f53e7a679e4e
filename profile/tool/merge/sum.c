#include "profile/tool/merge/parts.h"

#include "profile/model/layout.h"
#include "profile/model/probe_order.h"

struct pile {
  struct profile *profile;
  const char *origin; /* Its first input. */
  uint64_t build;
  const char *layout;
};

static const char *source_of(const struct profile *profile) {
  return profile->source == SOURCE_COUNTERS  ? "holds exact counts"
         : profile->source == SOURCE_SAMPLES ? "holds samples"
                                             : "comes from another tool";
}

static const char *locations_of(const struct profile *profile) {
  return profile->probe_based                      ? "is probe-based"
         : profile->flags & PROFILE_FLOW_SENSITIVE ? "has flow-sensitive discriminators"
                                                   : "is line-based";
}

static void note_duplicate(struct context *context, void *found) {
  *(bool *)found |= context->parent && (context->attributes & CONTEXT_DUPLICATED_INTO_BASE);
}

static bool has_merged_base(const struct profile *profile) {
  bool found = false;
  profile_walk(profile, note_duplicate, &found);
  return found;
}

static const char *layout_of(const struct profile *profile) {
  if (profile->layout != LAYOUT_NESTED)
    return profile->layout == LAYOUT_CS ? "is context-sensitive" : "is flat";
  if (profile->flags & PROFILE_KEEPS_CALLS)
    return has_merged_base(profile) ? "is nested with a merged base and the counts of inlined calls"
                                    : "is nested with the counts of inlined calls";
  return has_merged_base(profile) ? "is nested with a merged base" : "is nested";
}

/* A flat profile is a nested one without inlinees. */
static bool is_flat_beside_nested(const struct profile *a, const struct profile *b) {
  return a->layout != b->layout && a->layout != LAYOUT_CS && b->layout != LAYOUT_CS;
}

static bool check_kind(const struct sum *sum, const struct pile *pile, const struct pile *input,
                       GError **error) {
  const char *(*const traits[])(const struct profile *) = {locations_of, source_of};
  for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
    if (!g_str_equal(traits[i](pile->profile), traits[i](input->profile)))
      return fail(error, "cannot merge profiles of different kinds: %s %s, and %s %s", pile->origin,
                  traits[i](pile->profile), input->origin, traits[i](input->profile));
  return sum->mixes_layouts || g_str_equal(pile->layout, input->layout) ||
         is_flat_beside_nested(pile->profile, input->profile) ||
         fail(error, "cannot merge different layouts without --layout: %s %s, and %s %s",
              pile->origin, pile->layout, input->origin, input->layout);
}

static const struct shape *known_shape(const struct profile *profile,
                                       const struct function *function) {
  struct function key = *function;
  if (key.unit && !(key.unit = g_hash_table_lookup(profile->units, key.unit)))
    return NULL;
  const struct function *known = g_hash_table_lookup(profile->functions, &key);
  return known ? known->shape : NULL;
}

/* The sum keeps one shape for each checksum, and the counts of every input must fit it. */
static bool check_shapes(const struct pile *pile, const struct pile *input, GError **error) {
  const struct function *odd = NULL;
  FOR_EACH_KEY (const struct function, function, input->profile->functions) {
    const struct shape *a = function->shape, *b = a ? known_shape(pile->profile, function) : NULL;
    if (b && !shapes_have_same_size(a, b) && (!odd || function_compare(function, odd) < 0))
      odd = function;
  }
  return !odd ||
         fail(error, "%s: %s has the checksum that it has in an earlier input, but another shape",
              input->origin, odd->name);
}

static bool check_probe_order(struct sum *sum, const struct pile *input, GError **error) {
  struct profile *profile = input->profile;
  if (!profile->probe_based)
    return true;
  if (!profile->probe_order)
    profile->probe_order = sum->assumed_order;
  sum->lacks_stated_order |= !profile->probe_order;
  const enum probe_order order = profile_probe_order(profile);
  if (order && sum->order && order != sum->order)
    return fail(error,
                "cannot mix probe orders: %s has the order %s, and %s has %s; where that is only "
                "a vote, --probe-order overrides it",
                sum->order_origin, probe_order_names[sum->order], input->origin,
                probe_order_names[order]);
  if (order && !sum->order) {
    sum->order = order;
    sum->order_origin = input->origin;
  }
  return true;
}

static uint64_t build_of(const struct profile *profile) {
  uint64_t build = 0;
  FOR_EACH_KEY (struct function, function, profile->functions)
    build += function_id(function);
  return profile->source == SOURCE_FOREIGN ? 0 : build;
}

static gboolean is_shapeless(void *function, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
  return !((const struct function *)function)->shape;
}

static struct pile *find_pile(const struct sum *sum, const struct pile *input) {
  FOR_EACH_POINTER (struct pile, pile, sum->piles)
    if (pile->build == input->build && g_str_equal(pile->layout, input->layout))
      return pile;
  return NULL;
}

bool sum_add(struct sum *sum, struct profile *profile, uint64_t weight, const char *origin,
             GError **error) {
  g_autoptr(profile_t) owned = profile;
  struct pile input = {profile, origin, sum->keeps_builds_apart ? build_of(profile) : 0,
                       layout_of(profile)};
  if (!sum->piles)
    sum->piles = g_ptr_array_new_with_free_func(g_free);
  FOR_EACH_POINTER (const struct pile, pile, sum->piles)
    if (!check_kind(sum, pile, &input, error) ||
        (pile->build == input.build && !check_shapes(pile, &input, error)))
      return false;
  if (!check_probe_order(sum, &input, error))
    return false;
  sum->lacks_a_shape |= profile->source != SOURCE_FOREIGN &&
                        g_hash_table_find(profile->functions, is_shapeless, NULL);
  struct pile *pile = find_pile(sum, &input);
  if (!pile) {
    input.profile = weight == 1 ? g_steal_pointer(&owned) : profile_new_like(profile);
    g_ptr_array_add(sum->piles, pile = g_memdup2(&input, sizeof input));
  }
  if (owned && weight == 1)
    profile_absorb(pile->profile, owned);
  else if (owned)
    profile_add(pile->profile, owned, weight);
  return true;
}

GPtrArray *sum_take_piles(struct sum *sum) {
  GPtrArray *profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
  g_autoptr(GPtrArray) piles = g_steal_pointer(&sum->piles);
  for (unsigned i = 0; piles && i < piles->len; i++) {
    struct profile *profile = ((struct pile *)piles->pdata[i])->profile;
    if (sum->lacks_stated_order)
      profile->probe_order = PROBE_ORDER_UNKNOWN;
    g_ptr_array_add(profiles, profile);
  }
  return profiles;
}

struct profile *sum_of_piles(GPtrArray *piles) {
  const bool add_up = piles->len == 1 ||
                      (piles->len == 2 && is_flat_beside_nested(piles->pdata[0], piles->pdata[1]));
  struct profile *total = NULL;
  while (piles->len) {
    g_autoptr(profile_t) pile = g_ptr_array_steal_index(piles, 0);
    g_autoptr(profile_t) addend = add_up ? g_steal_pointer(&pile) : profile_to_cs(pile);
    if (total) {
      total->layout = MAX(total->layout, addend->layout);
      profile_absorb(total, addend);
    } else {
      total = g_steal_pointer(&addend);
    }
  }
  return total;
}
