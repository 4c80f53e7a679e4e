#include "plugin/common/section.h"

namespace csspgo {

void emit_section(const char *name, GBytes *bytes) {
  constexpr size_t bytes_per_line = 32;
  size_t size;
  const auto *data = static_cast<const uint8_t *>(g_bytes_get_data(bytes, &size));

  /* "R" retains the section even in an object with no live code, which -flto can make. */
  std::string text = std::string(".pushsection ") + name + ",\"R\",%progbits";
  for (size_t i = 0; i < size; i++)
    text += (i % bytes_per_line ? "," : "\n\t.byte ") + std::to_string(data[i]);
  text += "\n\t.popsection";

  /* Text printed straight to the assembler file would be lost under -flto. */
  symtab->finalize_toplevel_asm(build_string(text.size() + 1, text.c_str()));
}

} // namespace csspgo
