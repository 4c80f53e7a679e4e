#include "plugin/annotate/hazards.h"

#include "plugin/common/passes.h"

namespace csspgo {
namespace {

/* A second copy of a label that is not numbered, or of a macro, is an error in the assembler. */
bool defines_symbol(const gasm *stmt) {
  static const GRegex *const definition = g_regex_new(
      R"((^|[;:])\s*(([a-z_.$][\w.$]*|"[^"\n]*")\s*:|\.(macro|equiv|eqv|comm|lcomm)\b))",
      GRegexCompileFlags(G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW), GRegexMatchFlags(0),
      nullptr);
  return g_regex_match(definition, gimple_asm_string(stmt), GRegexMatchFlags(0), nullptr);
}

/* Such a call is written to be optimised away, and a copy with constant arguments may keep it. */
bool is_diagnosed(const gcall *call) {
  tree callee = gimple_call_fndecl(call);
  return callee && (lookup_attribute("error", DECL_ATTRIBUTES(callee)) ||
                    lookup_attribute("warning", DECL_ATTRIBUTES(callee)));
}

bool is_harmless(tree attribute) {
  /* These say nothing of the code in a function, or GCC's inliner looks at them itself. */
  static const std::unordered_set<std::string_view> harmless = {"abi_tag",
                                                                "access",
                                                                "aligned",
                                                                "alloc_align",
                                                                "alloc_size",
                                                                "always_inline",
                                                                "artificial",
                                                                "assume_aligned",
                                                                "cold",
                                                                "const",
                                                                "constructor",
                                                                "deprecated",
                                                                "destructor",
                                                                "externally_visible",
                                                                "flatten",
                                                                "format",
                                                                "format_arg",
                                                                "gnu_inline",
                                                                "hot",
                                                                "leaf",
                                                                "malloc",
                                                                "maybe_unused",
                                                                "no_dangling",
                                                                "no_icf",
                                                                "no_instrument_function",
                                                                "no_profile_instrument_function",
                                                                "no_reorder",
                                                                "noclone",
                                                                "nodiscard",
                                                                "noinline",
                                                                "noipa",
                                                                "nonnull",
                                                                "noplt",
                                                                "noreturn",
                                                                "nothrow",
                                                                "optimize",
                                                                "pure",
                                                                "retain",
                                                                "returns_nonnull",
                                                                "sentinel",
                                                                "symver",
                                                                "target",
                                                                "target_clones",
                                                                "unused",
                                                                "used",
                                                                "visibility",
                                                                "warn_unused_result",
                                                                "weak"};
  const std::string_view name = IDENTIFIER_POINTER(get_attribute_name(attribute));
  /* No user can spell GCC's own. */
  return harmless.count(name) || name.find_first_of(" *") != name.npos;
}

bool lacks_an_attribute_of(tree decl, tree other) {
  for (tree wanted = DECL_ATTRIBUTES(other); wanted; wanted = TREE_CHAIN(wanted)) {
    if (is_harmless(wanted))
      continue;
    tree found =
        lookup_attribute(IDENTIFIER_POINTER(get_attribute_name(wanted)), DECL_ATTRIBUTES(decl));
    if (!found || !attribute_value_equal(found, wanted))
      return true;
  }
  return false;
}

} // namespace

const char *copy_hazard(const cgraph_node *function) {
  const char *hazard = nullptr;
  visit_statements(DECL_STRUCT_FUNCTION(function->decl), [&hazard](gimple *stmt) {
    if (is_a<gasm *>(stmt) && defines_symbol(as_a<gasm *>(stmt)))
      hazard = "the callee's assembly defines a symbol";
    else if (is_a<gcall *>(stmt) && is_diagnosed(as_a<gcall *>(stmt)))
      hazard = "the callee has a call that is an error or a warning if it is kept";
  });
  return hazard;
}

/* A function has no tail calls if it allocates on the stack, or past a local whose address is taken
   and whose end of life is not marked. */
const char *frame_hazard(const cgraph_node *function) {
  std::unordered_set<tree> ended;
  bool allocates = false;
  visit_statements(DECL_STRUCT_FUNCTION(function->decl), [&](gimple *stmt) {
    allocates |= gimple_alloca_call_p(stmt);
    if (gimple_clobber_p(stmt))
      ended.insert(gimple_assign_lhs(stmt));
  });
  const bool marks_ends = opt_for_fn(function->decl, flag_stack_reuse) != SR_NONE;
  bool outlives = false;
  for (tree param = DECL_ARGUMENTS(function->decl); param; param = DECL_CHAIN(param))
    outlives |= TREE_ADDRESSABLE(param) && !marks_ends;
  unsigned i;
  tree local;
  FOR_EACH_LOCAL_DECL (DECL_STRUCT_FUNCTION(function->decl), i, local)
    outlives |= VAR_P(local) && !is_global_var(local) && TREE_ADDRESSABLE(local) &&
                (!DECL_ARTIFICIAL(local) || !marks_ends) && !ended.count(local);
  return allocates || outlives ? "the callee's frame would cost its caller its tail calls"
                               : nullptr;
}

bool attributes_conflict(tree caller, tree callee) {
  return lacks_an_attribute_of(caller, callee) || lacks_an_attribute_of(callee, caller);
}

} // namespace csspgo
