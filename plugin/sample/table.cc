/* One function's record in PROBES_SECTION, from its final instructions. */
#include "plugin/sample/table.h"

#include "plugin/common/passes.h"
#include "plugin/sample/markers.h"

namespace csspgo {
namespace {

/* Bytes mixed with expressions that only the assembler can work out. */
class assembly_data {
public:
  assembly_data() : pending(core::buffer_new()) {}
  ~assembly_data() { g_string_free(pending, true); }
  assembly_data(const assembly_data &) = delete;
  assembly_data &operator=(const assembly_data &) = delete;

  GString *bytes() { return pending; }
  void directive(const std::string &line) { flush().append("\t" + line + "\n"); }

  std::string &flush() {
    for (size_t i = 0; i < pending->len; i++)
      text += (i ? "," : "\t.byte ") + std::to_string(uint8_t(pending->str[i]));
    if (pending->len)
      text += "\n";
    g_string_truncate(pending, 0);
    return text;
  }

private:
  GString *const pending;
  std::string text;
};

/* GCC numbers the debug labels of its own from 1. */
int new_label_number() {
  static int next = 1 << 30;
  return next++;
}

std::string label_name(int number) {
  char name[32];
  ASM_GENERATE_INTERNAL_LABEL(name, "LDL", number);
  return targetm.strip_name_encoding(name);
}

/* A debug label is the one kind that no pass and no -fcompare-debug takes notice of.  It cannot be
   emitted as such, only made from another note. */
std::string make_label(rtx_note *note) {
  NOTE_KIND(note) = NOTE_INSN_DELETED_DEBUG_LABEL;
  NOTE_DELETED_LABEL_NAME(note) = nullptr;
  CODE_LABEL_NUMBER(note) = new_label_number();
  return label_name(CODE_LABEL_NUMBER(note));
}

std::string label_before(rtx_insn *insn) {
  return make_label(emit_note_before(NOTE_INSN_DELETED, insn));
}

std::string label_after(rtx_insn *insn) {
  return make_label(emit_note_after(NOTE_INSN_DELETED, insn));
}

bool is_note(const rtx_insn *insn, insn_note kind) {
  return NOTE_P(insn) && NOTE_KIND(insn) == kind;
}

/* Variable tracking, if it ran, has turned markers from instructions into notes. */
bool is_marker(const rtx_insn *insn, insn_note kind) {
  return is_note(insn, kind) || (DEBUG_MARKER_INSN_P(insn) && INSN_DEBUG_MARKER_KIND(insn) == kind);
}

location_t marker_location(const rtx_insn *insn) {
  return NOTE_P(insn) ? NOTE_MARKER_LOCATION(insn) : INSN_LOCATION(insn);
}

bool is_probe(const rtx_insn *insn) {
  return is_marker(insn, NOTE_INSN_BEGIN_STMT) && read_marker(marker_location(insn)).function;
}

bool is_instruction(const rtx_insn *insn) {
  return NONDEBUG_INSN_P(insn) && active_insn_p(insn);
}

uint32_t callee_hash(rtx_insn *insn) {
  rtx call = get_call_rtx_from(insn);
  rtx address = call ? XEXP(XEXP(call, 0), 0) : nullptr;
  if (!address || GET_CODE(address) != SYMBOL_REF)
    return 0;
  tree decl = SYMBOL_REF_DECL(address);
  symtab_node *node = decl ? symtab_node::get(decl) : nullptr;
  return core::symbol_hash(node ? linkage_name(node->ultimate_alias_target()->decl)
                                : XSTR(address, 0));
}

struct site {
  uint32_t scope;
  expanded_location place;
  uint32_t last_probe;
};

void write_site(GString *out, const site &site) {
  core::buffer_uleb(out, site.scope);
  core::buffer_uleb(out, uint32_t(site.place.line));
  core::buffer_uleb(out, uint32_t(site.place.column));
  core::buffer_uleb(out, site.last_probe);
}

/* The function itself, and each inlined copy of another that left something behind. */
class scope_table {
public:
  explicit scope_table(tree decl) { scopes.push_back({decl, 0, {}, 0}); }

  site site_at(tree block, location_t location) {
    const uint32_t scope = find(block);
    return {scope, expand_location(location), scopes[scope].last_probe};
  }

  /* NO_INDEX for a marker whose own scope GCC has dropped, so that it lies in another function's.
   */
  uint32_t add_probe(tree block, probe_marker marker) {
    const uint32_t index = find(block);
    scope &found = scopes[index];
    if (found.function && found.function != marker.function)
      return NO_INDEX;
    found.function = marker.function;
    found.last_probe = marker.probe;
    return index;
  }

  void write(GString *out) const {
    core::buffer_uleb(out, scopes.size());
    for (const scope &each : scopes) {
      const bool is_named = DECL_ASSEMBLER_NAME_SET_P(each.decl);
      core::buffer_u64(out, each.function);
      core::buffer_u32(out, is_named ? core::function_name_hash(linkage_name(each.decl)) : 0);
      if (&each != &scopes.front())
        write_site(out, each.call);
    }
  }

private:
  struct scope {
    tree decl;
    uint64_t function;
    site call;
    uint32_t last_probe;
  };

  static tree inlined_function(tree block) {
    tree origin = inlined_function_outer_scope_p(block) ? block_ultimate_origin(block) : nullptr;
    return origin && TREE_CODE(origin) == FUNCTION_DECL ? origin : nullptr;
  }

  uint32_t find(tree block) {
    while (block && TREE_CODE(block) == BLOCK && !inlined_function(block))
      block = BLOCK_SUPERCONTEXT(block);
    if (!block || TREE_CODE(block) != BLOCK)
      return 0;
    if (const auto known = indexes.find(block); known != indexes.end())
      return known->second;
    const site call = site_at(BLOCK_SUPERCONTEXT(block), BLOCK_SOURCE_LOCATION(block));
    scopes.push_back({inlined_function(block), 0, call, 0});
    return indexes[block] = scopes.size() - 1;
  }

  std::vector<scope> scopes;
  std::unordered_map<tree, uint32_t> indexes;
};

class table_writer {
public:
  explicit table_writer(tree decl) : decl(decl), scopes(decl) {}

  void scan() {
    std::vector<rtx_insn *> block;
    for (rtx_insn *insn = get_insns(), *next; insn; insn = next) {
      next = NEXT_INSN(insn);
      const bool switches_section = is_note(insn, NOTE_INSN_SWITCH_TEXT_SECTIONS);
      if (is_instruction(insn) || is_probe(insn))
        block.push_back(insn);
      if (!next || switches_section || LABEL_P(insn) || JUMP_P(insn) || BARRIER_P(insn)) {
        add_block(block);
        block.clear();
      }
      if (!next || switches_section)
        end_part();
    }
  }

  void print() {
    assembly_data head;
    const std::string start = label_name(new_label_number()), end = label_name(new_label_number());
    core::buffer_u8(head.bytes(), core::PROBE_SECTION_VERSION);
    head.directive(".4byte " + end + "-" + start + "\n" + start + ":");
    core::buffer_u32(head.bytes(), core::symbol_hash(linkage_name(decl)));
    core::buffer_u8(head.bytes(), strstr(linkage_name(decl), ".part.") != nullptr);
    scopes.write(head.bytes());

    /* In the function's group, the record is discarded along with a duplicate definition. */
    if (tree group = DECL_COMDAT_GROUP(decl))
      fprintf(asm_out_file, "\t.pushsection %s,\"G\",%%progbits,%s,comdat\n", PROBES_SECTION,
              IDENTIFIER_POINTER(group));
    else
      fprintf(asm_out_file, "\t.pushsection %s,\"\",%%progbits\n", PROBES_SECTION);
    fprintf(asm_out_file, "%s%s%s:\n\t.popsection\n", head.flush().c_str(), events.flush().c_str(),
            end.c_str());
  }

private:
  /* A marker counts as often as the machine block that holds it, wherever in it. */
  void add_block(const std::vector<rtx_insn *> &block) {
    const auto first = std::find_if(block.begin(), block.end(), is_instruction);
    if (first == block.end())
      return;
    start_block(*first);
    core::buffer_uleb(events.bytes(), std::count_if(first, block.end(), is_instruction));
    for (rtx_insn *insn : block) {
      if (!is_instruction(insn)) {
        add_probe(marker_location(insn));
        continue;
      }
      last_instruction = insn;
      if (CALL_P(insn))
        add_call(insn);
      else if (JUMP_P(insn) && returnjump_p(insn))
        add_instruction(core::EVENT_RETURN, insn);
    }
  }

  void start_block(rtx_insn *first) {
    const std::string label = label_before(first);
    if (!last_instruction) {
      core::buffer_u8(events.bytes(), core::EVENT_START);
      events.directive(POINTER_SIZE == 64 ? ".8byte " + label : ".4byte " + label + ",0");
      last_label = label;
    }
    core::buffer_u8(events.bytes(), core::EVENT_BLOCK);
    step_to(label);
  }

  void end_part() {
    if (!last_instruction)
      return;
    core::buffer_u8(events.bytes(), core::EVENT_END);
    step_to(label_after(last_instruction));
    last_instruction = nullptr;
  }

  void add_probe(location_t location) {
    const probe_marker marker = read_marker(location);
    const uint32_t scope = scopes.add_probe(LOCATION_BLOCK(location), marker);
    if (scope == NO_INDEX)
      return;
    core::buffer_u8(events.bytes(), core::EVENT_PROBE);
    core::buffer_uleb(events.bytes(), scope);
    core::buffer_uleb(events.bytes(), marker.probe);
  }

  void add_call(rtx_insn *insn) {
    add_instruction(SIBLING_CALL_P(insn) ? core::EVENT_TAIL_CALL : core::EVENT_CALL, insn);
    const location_t location = INSN_LOCATION(insn);
    write_site(events.bytes(), scopes.site_at(LOCATION_BLOCK(location), location));
    core::buffer_u32(events.bytes(), callee_hash(insn));
  }

  void add_instruction(core::probe_event event, rtx_insn *insn) {
    core::buffer_u8(events.bytes(), event);
    step_to(label_before(insn));
    step_to(label_after(insn));
  }

  void step_to(const std::string &label) {
    events.directive(".uleb128 " + label + "-" + last_label);
    last_label = label;
  }

  tree decl;
  scope_table scopes;
  assembly_data events;
  std::string last_label;
  rtx_insn *last_instruction = nullptr; /* Of the part that is open. */
};

template <typename Predicate> bool any_insn(Predicate holds) {
  for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn))
    if (holds(insn))
      return true;
  return false;
}

/* Leave the debug information as it would be without probes: where GCC has no statement markers of
   its own, it must go back to finding statements by their lines. */
void remove_markers(function *fun) {
  const bool has_own = any_insn([](const rtx_insn *insn) {
    return is_marker(insn, NOTE_INSN_BEGIN_STMT) && !is_probe(insn);
  });
  for (rtx_insn *insn = get_insns(), *next; insn; insn = next) {
    next = NEXT_INSN(insn);
    if (is_probe(insn) || (!has_own && is_marker(insn, NOTE_INSN_INLINE_ENTRY)))
      delete_insn(insn);
  }
  fun->debug_nonbind_markers &= has_own;
}

/* Take the markers out of FUN's final instructions, and write its record. */
void write_probe_table(function *fun) {
  if (any_insn(is_probe)) {
    table_writer writer(fun->decl);
    writer.scan();
    writer.print();
  }
  remove_markers(fun);
}

} // namespace

void set_up_probes(bool wanted) {
  if (!wanted && !at_link_time())
    return;
  if (wanted)
    on_unit_described(mark_unit);
  if (at_link_time() && !markers_are_per_function)
    on_event(PLUGIN_START_UNIT, [](void *) { debug_nonbind_markers_p = true; });
  /* Without this, clones made at link time, or for Fortran, would lose their markers. */
  lang_hooks.emits_begin_stmt = true;
  /* No instruction is added, moved or removed after this. */
  add_function_pass(RTL_PASS, "csspgo_probes", {PASS_POS_INSERT_BEFORE, "final"},
                    [](function *fun) {
                      write_probe_table(fun);
                      return 0U;
                    });
}

} // namespace csspgo
