#include "plugin/annotate/signature.h"

namespace csspgo {
namespace {

class signature {
public:
  explicit signature(tree function_type) {
    add_type(TREE_TYPE(function_type));
    /* A calling convention, such as ms_abi or regparm. */
    for (tree each = TYPE_ATTRIBUTES(function_type); each; each = TREE_CHAIN(each)) {
      const attribute_spec *spec = lookup_attribute_spec(get_attribute_name(each));
      if (!spec || !spec->affects_type_identity)
        continue;
      add(XXH3_64bits(spec->name, strlen(spec->name)));
      for (tree value = TREE_VALUE(each); value; value = TREE_CHAIN(value))
        add_size(TREE_VALUE(value));
    }
  }

  /* C passes a small integer as an int, and may declare the parameter as either. */
  void add_argument(tree type) {
    const bool is_small =
        INTEGRAL_TYPE_P(type) && TYPE_PRECISION(type) < TYPE_PRECISION(integer_type_node);
    add_type(is_small ? integer_type_node : type);
  }

  uint64_t hash = 0;
  bool is_fixed = true; /* No size in it varies. */

private:
  void add(uint64_t value) { hash = XXH3_64bits_withSeed(&value, sizeof value, hash); }

  void add_size(tree size) {
    is_fixed &= !size || tree_fits_uhwi_p(size);
    add(size && is_fixed ? tree_to_uhwi(size) : 0);
  }

  void add_type(tree type) {
    if (POINTER_TYPE_P(type)) {
      add(POINTER_TYPE);
      add(TYPE_ADDR_SPACE(TREE_TYPE(type)));
    } else if (INTEGRAL_TYPE_P(type)) {
      add(INTEGER_TYPE);
      add(TYPE_PRECISION(type) * 2 + TYPE_UNSIGNED(type));
    } else {
      add(TREE_CODE(type));
      add(TYPE_MODE_RAW(type));
      add_size(TYPE_SIZE(type));
    }
  }
};

} // namespace

uint64_t signature_of(const gcall *call) {
  if (gimple_call_internal_p(call))
    return 0;
  signature found(gimple_call_fntype(call));
  for (unsigned i = 0; i < gimple_call_num_args(call); i++)
    found.add_argument(TREE_TYPE(gimple_call_arg(call, i)));
  return found.is_fixed ? found.hash : 0;
}

uint64_t signature_of(tree decl) {
  constexpr uint64_t fits_no_call = 1;
  signature found(TREE_TYPE(decl));
  for (tree param = DECL_ARGUMENTS(decl); param; param = DECL_CHAIN(param))
    found.add_argument(TREE_TYPE(param));
  return found.is_fixed && !stdarg_p(TREE_TYPE(decl)) ? found.hash : fits_no_call;
}

} // namespace csspgo
