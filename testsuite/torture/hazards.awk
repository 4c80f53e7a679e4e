# Prints a C program, chosen by `seed`, whose functions mix attributes, buffers, inline assembly and
# paths that only seem faulty, under a recursion and a cycle of tail calls.  Each is too large for
# GCC's own inliner and stores to a mark of its own, which tells where its code has gone.  The first
# line has the flags to build with.  Given an argument, it prints the stack that each level took.
function pick(n) {
  state = (state * 16807) % 2147483647
  return state % n
}

function one_of(choices,  all) {
  return all[1 + pick(split(choices, all, "|"))]
}

function attributes(  chosen) {
  if (pick(3))
    return ""
  chosen = one_of("hot|no_stack_protector|stack_protect|zero_call_used_regs(\"all-gpr\")|" \
    "section(\"special\")|no_sanitize_address|optimize(\"no-stack-protector\")|cf_check")
  return chosen ? "__attribute__((" chosen ")) " : ""
}

function buffer(  size) {
  size = one_of("||||8|8|40|120|240|400|5000|width")
  if (!size)
    return ""
  return "  char text[" size "];\n  memcpy(text, pattern, length);\n  x += first(text);\n"
}

function call(f) {
  return "f" (f + 1 + pick(FUNCTIONS - f - 1))
}

function helper(f,  i) {
  printf "%s%sunsigned f%d(char *to, unsigned x) {\n%s", pick(2) ? "static " : "", attributes(), f, buffer()
  for (i = 0; i < 48; i++)
    printf "  x += noise * %d >> 3;\n", 3 + 2 * pick(50)
  printf "  mark%d = x;\n", f
  print one_of("||||  asm volatile(\"1: nop\");|  asm volatile(\"only_in_f" f ": nop\");")
  print one_of("|  if (wide) memcpy(to, pattern, 64);|  if (wide) to[20] = 1;|  if (wide) return free(to), 0;")
  if (f + 1 < FUNCTIONS && pick(2))
    printf "  x ^= %s(to, x);\n", call(f)
  print "  return x + first(to);\n}"
}

BEGIN {
  state = seed % 2147483646 + 1
  for (i = 0; i < 5; i++)
    pick(2)
  FUNCTIONS = 6
  printf "// %s %s %s %s %s %s\n", one_of("|-fstack-protector-strong|-fstack-protector-strong|-fstack-protector-explicit"),
    one_of("|-D_FORTIFY_SOURCE=2"), one_of("|-fcf-protection"), one_of("|-fstack-clash-protection"),
    one_of("|||-fsanitize=address|-fsanitize=undefined"), one_of("|||-fstack-reuse=none")
  print "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>"
  print "#define OPAQUE __attribute__((noipa, no_sanitize_address))"
  print "volatile unsigned noise;\nint wide, width = 8, length = 8;\nchar pattern[64] = \"p\", *volatile roomy = pattern;"
  print "static char *lowest;"
  print "OPAQUE unsigned first(const char *text) { return *text; }"
  print "OPAQUE unsigned bottom(unsigned x) { lowest = __builtin_frame_address(0); return x; }"
  for (f = FUNCTIONS; f--;) {
    printf "volatile unsigned mark%d;\n", f
    helper(f)
  }
  print "unsigned ebb(long steps, unsigned x);"
  for (i = 0; i < 2; i++)
    printf "__attribute__((noinline)) %sunsigned %s(long steps, unsigned x) {\n" \
      "  return steps ? %s(steps - 1, %s(roomy, x)) : bottom(x);\n}\n",
      attributes(), i ? "ebb" : "flow", i ? "flow" : "ebb", call(-1)
  printf "__attribute__((noinline)) %sunsigned descend(long depth, unsigned x) {\n" \
    "  if (!depth)\n    return bottom(x);\n  x = %s(roomy, x);\n" \
    "  noise = descend(depth - 1, x) %% 2;\n  return x;\n}\n", attributes(), call(-1)
  printf "__attribute__((noinline)) %sunsigned each(unsigned x) {\n  char small[8] = \"\";\n", attributes()
  for (f = 0; f < 2 * FUNCTIONS; f++)
    printf "  x += f%d(%s, x);\n", f % FUNCTIONS, f < FUNCTIONS ? "small" : "roomy"
  print "  return x;\n}"
  print "OPAQUE long level_size(unsigned walk(long, unsigned)) {\n  walk(1000, 1);\n  char *before = lowest;"
  print "  walk(1100, 1);\n  return (before - lowest) / 100;\n}"
  print "int main(int argc, char **argv) {\n  unsigned x = !argv;"
  print "  if (argc > 1)\n    return printf(\"%ld %ld\\n\", level_size(flow), level_size(descend)) < 0;"
  print "  for (int i = 0; i < 300; i++)\n    x += flow(30, x) + descend(30, x) + each(x) + each(i);"
  print "  printf(\"%u\\n\", x);\n}"
}
