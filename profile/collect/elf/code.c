#include "profile/collect/elf/code.h"

static void free_binary_function(void *data) {
  struct binary_function *compiled = data;
  g_array_unref(compiled->scopes);
  g_array_unref(compiled->blocks);
  g_array_unref(compiled->points);
  g_array_unref(compiled->insns);
  g_free(compiled->detail);
  g_free(compiled);
}

struct code *code_new(void) {
  struct code *code = g_new0(struct code, 1);
  code->functions = g_ptr_array_new_with_free_func(free_binary_function);
  code->extents = g_array_new(false, false, sizeof(struct extent));
  code->by_symbol = g_hash_table_new(NULL, NULL);
  code->by_name = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  return code;
}

void code_free(struct code *code) {
  profile_free(code->build);
  g_ptr_array_unref(code->functions);
  g_array_unref(code->extents);
  g_hash_table_unref(code->by_symbol);
  g_hash_table_unref(code->by_name);
  g_free(code);
}

struct binary_function *code_add_function(struct code *code, uint64_t entry, uint32_t symbol) {
  struct binary_function *compiled = g_new0(struct binary_function, 1);
  compiled->entry = entry;
  compiled->symbol = symbol;
  compiled->scopes = g_array_new(false, false, sizeof(struct inline_frame));
  compiled->blocks = g_array_new(false, false, sizeof(struct machine_block));
  compiled->points = g_array_new(false, false, sizeof(struct point));
  compiled->insns = g_array_new(false, false, sizeof(struct branch_insn));
  g_ptr_array_add(code->functions, compiled);
  return compiled;
}

void code_index_extents(struct code *code) {
  sort_by_address(code->extents);
  g_hash_table_remove_all(code->by_symbol);
  uint32_t kept = 0;
  uint64_t covered = 0;
  FOR_EACH_ELEMENT (const struct extent, extent, code->extents) {
    if (extent->start < covered)
      continue;
    covered = extent->end;
    g_array_index(code->extents, struct extent, kept++) = *extent;
    void *symbol = GUINT_TO_POINTER(extent->compiled->symbol);
    if (extent->start == extent->compiled->entry)
      g_hash_table_insert(code->by_symbol, symbol,
                          g_hash_table_contains(code->by_symbol, symbol) ? NULL : extent->compiled);
  }
  g_array_set_size(code->extents, kept);
}

void code_index_functions(struct code *code) {
  g_hash_table_remove_all(code->by_name);
  g_autoptr(GPtrArray) functions = sorted_functions(code->build->functions);
  GPtrArray *namesakes = NULL;
  const char *name = NULL;
  FOR_EACH_POINTER (struct function, function, functions) {
    if (function->name != name) {
      name = function->name;
      namesakes = g_ptr_array_new();
      g_hash_table_insert(code->by_name, (void *)name, namesakes);
    }
    g_ptr_array_add(namesakes, function);
  }
}

static int compare_addresses(const void *a, const void *b) {
  return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void sort_by_address(GArray *array) {
  g_array_sort(array, compare_addresses);
}

uint32_t count_before(const GArray *sorted, uint64_t address) {
  const size_t size = g_array_get_element_size((GArray *)sorted);
  return lower_bound(sorted->data, sorted->len, size, &address, compare_addresses);
}

static struct binary_function *described(struct binary_function *compiled) {
  if (compiled && compiled->describe) {
    compiled->describe(compiled, compiled->detail);
    compiled->describe = NULL;
  }
  return compiled;
}

const struct extent *code_extent_at(const struct code *code, uint64_t address) {
  const uint32_t count = count_before(code->extents, address + 1);
  const struct extent *extent =
      count ? &g_array_index(code->extents, struct extent, count - 1) : NULL;
  return extent && address < extent->end && described(extent->compiled) ? extent : NULL;
}

struct binary_function *code_function_at(const struct code *code, uint64_t address) {
  const struct extent *extent = code_extent_at(code, address);
  return extent ? extent->compiled : NULL;
}

struct binary_function *code_function_of_symbol(const struct code *code, uint32_t symbol) {
  return described(g_hash_table_lookup(code->by_symbol, GUINT_TO_POINTER(symbol)));
}

static const struct branch_insn *site_at(const struct binary_function *compiled, uint64_t address) {
  const uint32_t count = count_before(compiled->insns, address + 1);
  const struct branch_insn *insn =
      count ? &g_array_index(compiled->insns, struct branch_insn, count - 1) : NULL;
  return insn && address < insn->end ? insn : NULL;
}

const struct branch_insn *code_insn_at(const struct code *code, uint64_t address) {
  const struct binary_function *compiled = code_function_at(code, address);
  return compiled ? site_at(compiled, address) : NULL;
}

const struct branch_insn *code_call_before(const struct code *code, uint64_t address) {
  const struct branch_insn *insn = code_insn_at(code, address - 1);
  return insn && insn->kind == INSN_CALL ? insn : NULL;
}

const struct shape_call *function_call_at(const struct function *function,
                                          struct location location) {
  const struct shape *shape = function->shape;
  const uint32_t call = shape ? shape_find_probe(shape, location.offset).call : NO_INDEX;
  return call == NO_INDEX ? NULL : &shape->calls[call];
}

struct function *code_callee(const struct code *code, const struct function *caller,
                             struct location location) {
  const struct shape_call *call = function_call_at(caller, location);
  const GPtrArray *namesakes = call ? g_hash_table_lookup(code->by_name, call->callee) : NULL;
  if (!namesakes)
    return NULL;
  struct function *visible = NULL;
  uint32_t visible_count = 0;
  FOR_EACH_POINTER (struct function, function, namesakes) {
    if (caller->unit && g_hash_table_contains(caller->unit->functions, function))
      return function;
    if (!function->is_static || !function->unit) {
      visible = function;
      visible_count++;
    }
  }
  return visible_count == 1 ? visible : NULL;
}

static bool has_address(const GArray *sorted, uint64_t address) {
  return count_before(sorted, address) != count_before(sorted, address + 1);
}

bool binary_function_has_target(const struct binary_function *compiled, uint64_t address) {
  const struct branch_insn *before = site_at(compiled, address - 1);
  return has_address(compiled->blocks, address) || has_address(compiled->points, address) ||
         (before && before->end == address);
}
