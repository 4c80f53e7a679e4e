#include "profile/collect/counters/tree.h"

#include "profile/collect/counters/placement.h"

#include <xxhash.h>

/* As in fold.c, a folded node keeps its branches, which with others may be worth keeping. */
enum { MAX_ROUNDS = 8 };

/* A node's scratch during a fold. */
struct weighing {
  uint64_t own, total;            /* The counts of its probes, without and with those below. */
  struct counter_node *successor; /* Itself, or the node that took its counts. */
};

static unsigned hash_key(const void *data) {
  const struct node_key *key = data;
  const uintptr_t words[] = {(uintptr_t)key->parent, (uintptr_t)key->map, key->site};
  return (unsigned)XXH3_64bits(words, sizeof words);
}

static gboolean keys_are_equal(const void *a, const void *b) {
  const struct node_key *x = a, *y = b;
  return x->parent == y->parent && x->map == y->map && x->site == y->site &&
         x->is_link == y->is_link;
}

void counter_tree_init(struct counter_tree *tree) {
  *tree =
      (struct counter_tree){g_ptr_array_new(), g_hash_table_new(hash_key, keys_are_equal), 0, 0};
}

void counter_tree_clear(struct counter_tree *tree) {
  FOR_EACH_POINTER (struct counter_node, node, tree->nodes)
    g_free(node);
  g_ptr_array_unref(tree->nodes);
  g_hash_table_unref(tree->set);
}

static uint32_t counters_of(struct node_key key) {
  return key.is_link ? 1 : key.map->counters->len;
}

static size_t node_size(struct node_key key) {
  return sizeof(struct counter_node) + counters_of(key) * sizeof(uint64_t);
}

static void insert(struct counter_tree *tree, struct counter_node *node) {
  g_ptr_array_add(tree->nodes, node);
  g_hash_table_add(tree->set, node);
  tree->size += node_size(node->key);
  tree->frames += node->key.is_link ? 0 : node->key.map->frames->len;
}

struct counter_node *counter_tree_node(struct counter_tree *tree, struct node_key key) {
  struct counter_node *node = g_hash_table_lookup(tree->set, &key);
  if (node)
    return node;
  node = g_malloc0(node_size(key));
  node->key = key;
  insert(tree, node);
  return node;
}

static void add_counts(struct counter_node *into, const struct counter_node *from) {
  for (uint32_t i = 0; i < counters_of(into->key); i++)
    into->counts[i] = count_add(into->counts[i], from->counts[i]);
}

/* SUMS has a struct context for each function. */
static void add_to_functions(GHashTable *sums, const struct counter_node *node) {
  const struct counter_map *map = node->key.map;
  g_autofree uint64_t *values = derived_values(map, node->counts);
  FOR_EACH_ELEMENT (const struct mapped_probe, probe, map->probes) {
    if (probe->is_edge || !values[probe->value])
      continue;
    void *function = (void *)counter_map_frame(map, probe->frame)->function;
    struct context *sum = g_hash_table_lookup(sums, function);
    if (!sum)
      g_hash_table_insert(sums, function, sum = context_new(function));
    context_add_count(sum, probe_location(probe->id), values[probe->value]);
  }
}

struct summary counter_tree_summary(const struct counter_tree *tree) {
  struct counter_tree flat;
  counter_tree_init(&flat);
  FOR_EACH_POINTER (const struct counter_node, node, tree->nodes)
    if (!node->key.is_link)
      add_counts(counter_tree_node(&flat, (struct node_key){.map = node->key.map}), node);
  g_autoptr(GHashTable) sums =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)context_free);
  FOR_EACH_POINTER (const struct counter_node, node, flat.nodes)
    add_to_functions(sums, node);
  counter_tree_clear(&flat);

  struct summary_builder builder = summary_builder_new();
  GHashTableIter members;
  g_hash_table_iter_init(&members, sums);
  for (void *sum; g_hash_table_iter_next(&members, NULL, &sum);) {
    context_sum_total(sum);
    ((struct context *)sum)->has_record = true;
    summary_add_record(&builder, sum);
  }
  const struct summary summary = summary_finish(&builder);
  summary_builder_clear(&builder);
  return summary;
}

static struct weighing *weighing_of(const struct counter_node *node) {
  return node->scratch;
}

static uint64_t own_weight(const struct counter_node *node) {
  g_autofree uint64_t *values = derived_values(node->key.map, node->counts);
  uint64_t weight = 0;
  FOR_EACH_ELEMENT (const struct mapped_probe, probe, node->key.map->probes)
    weight = count_add(weight, probe->is_edge ? 0 : values[probe->value]);
  return weight;
}

static void sum_weights(const struct counter_tree *tree) {
  FOR_EACH_POINTER (const struct counter_node, node, tree->nodes)
    weighing_of(node)->total = weighing_of(node)->own;
  for (uint32_t i = tree->nodes->len; i--;) {
    const struct counter_node *node = tree->nodes->pdata[i];
    if (node->key.parent) {
      uint64_t *above = &weighing_of(node->key.parent)->total;
      *above = count_add(*above, weighing_of(node)->total);
    }
  }
}

uint64_t least_weight_with_room(const struct weight_histogram *histogram, uint64_t max_frames) {
  const uint64_t *frames = histogram->frames;
  uint32_t bits = G_N_ELEMENTS(histogram->frames) - 1;
  for (uint64_t kept = frames[bits]; bits > 1 && kept + frames[bits - 1] <= max_frames;)
    kept += frames[--bits];
  return UINT64_C(1) << (bits - 1);
}

static bool is_cold(const struct counter_node *node, uint64_t threshold) {
  return node->key.parent && !node->key.is_link && MAX(weighing_of(node)->total, 1) < threshold;
}

static void absorb(struct counter_node *into, const struct counter_node *from) {
  add_counts(into, from);
  weighing_of(into)->own = count_add(weighing_of(into)->own, weighing_of(from)->own);
}

/* Detach the topmost cold nodes, or without KEEP_BRANCHES all.  Returns whether there were any. */
static bool fold_once(struct counter_tree *tree, uint64_t threshold, bool keep_branches) {
  g_autoptr(GPtrArray) before = tree->nodes;
  g_autoptr(GPtrArray) absorbed = g_ptr_array_new_with_free_func(g_free);
  g_autofree bool *is_detached = g_new(bool, before->len);
  bool has_cold = false;
  for (uint32_t i = 0; i < before->len; i++) {
    const struct counter_node *node = before->pdata[i];
    has_cold |= is_detached[i] =
        is_cold(node, threshold) && !(keep_branches && is_cold(node->key.parent, threshold));
  }
  g_hash_table_unref(tree->set);
  counter_tree_init(tree);
  for (uint32_t i = 0; i < before->len; i++) {
    struct counter_node *node = before->pdata[i];
    if (is_detached[i])
      node->key = (struct node_key){.map = node->key.map};
    else if (node->key.parent)
      node->key.parent = weighing_of(node->key.parent)->successor;
    struct counter_node *twin = g_hash_table_lookup(tree->set, &node->key);
    weighing_of(node)->successor = twin ? twin : node;
    if (twin) {
      absorb(twin, node);
      g_ptr_array_add(absorbed, node);
    } else {
      insert(tree, node);
    }
  }
  return has_cold;
}

void counter_tree_fold(struct counter_tree *tree, uint64_t threshold, uint64_t max_frames) {
  g_autofree struct weighing *weighings = g_new0(struct weighing, tree->nodes->len);
  for (uint32_t i = 0; i < tree->nodes->len; i++) {
    struct counter_node *node = tree->nodes->pdata[i];
    node->scratch = &weighings[i];
    weighings[i].own = node->key.is_link ? 0 : own_weight(node);
  }
  sum_weights(tree);
  struct weight_histogram histogram = {0};
  FOR_EACH_POINTER (const struct counter_node, node, tree->nodes)
    if (node->key.parent && !node->key.is_link)
      histogram.frames[g_bit_storage(weighing_of(node)->total)] += node->key.map->frames->len;
  const uint64_t with_room = least_weight_with_room(&histogram, max_frames);
  for (int round = 1; round <= MAX_ROUNDS; round++) {
    if (!fold_once(tree, MAX(with_room, threshold), round < MAX_ROUNDS))
      break;
    sum_weights(tree);
  }
  FOR_EACH_POINTER (struct counter_node, node, tree->nodes)
    node->scratch = NULL;
}
