# Prints a program, valid as C (with longjmp) and as C++ (with exceptions), that counts for itself how
# often each of its places runs in each calling context.  At each place it calls an empty inline
# function, so the profile must say the same.  A function calls only later ones, which makes a set of
# bits enough for a context.
function pick(n) {
  state = (state * 16807) % 2147483647
  return state % n
}

function place(  k) {
  k = pick(PLACES)
  return "at" k "(), tally[path][" k "]++;"
}

function statements(f, depth, in_loop,  text, n) {
  for (n = 1 + pick(3); n > 0; n--)
    text = text statement(f, depth, in_loop) "\n"
  return text
}

function block(f, depth, in_loop) {
  return "{\n" statements(f, depth + 1, in_loop) "}"
}

function later(f) {
  return "f" (f + 1 + pick(FUNCTIONS - f - 1))
}

function statement(f, depth, in_loop,  kind, name) {
  kind = pick(depth > 2 ? 8 : 15)
  name = "v" ++names
  if (kind == 0 && in_loop) return "if (roll(3)) " (pick(2) ? "break;" : "continue;")
  if (kind == 1) return "if (!roll(9)) " (pick(3) ? "return;" : "goto out;")
  if (kind == 2 && pick(2)) return "if (!roll(25)) ESCAPE;"
  if ((kind == 3 || kind == 4) && f < FUNCTIONS - 1) return later(f) "(path);"
  if (kind == 5 && f < FUNCTIONS - 1) return "(roll(2) ? " later(f) " : " later(f) ")(path);"
  if (kind == 8) return "if (roll(2) && roll(3)) " block(f, depth, in_loop)
  if (kind == 9) return "if (roll(2) || roll(2)) " block(f, depth, in_loop) " else " block(f, depth, in_loop)
  if (kind == 10) return "for (int " name " = roll(4); " name "--;) " block(f, depth, 1)
  if (kind == 11) return "do " block(f, depth, 1) " while (!roll(3));"
  if (kind == 12)
    return "switch (roll(5)) { case 0: " block(f, depth, in_loop) " case 1: " block(f, depth, in_loop) \
           " break; case 3: " place() " }"
  if (kind == 13) return "{ GUARD;\n" statements(f, depth + 1, in_loop) "}"
  if (kind == 14 && f < FUNCTIONS - 1 && f % 3 == 0) return "CATCH(" later(f) "(path), " place() ")"
  return place()
}

BEGIN {
  FUNCTIONS = 8; PLACES = 12; state = seed * 7919 + 1
  print "#include <setjmp.h>\n#include <stdio.h>"
  print "#define UNCOUNTED __attribute__((no_profile_instrument_function))"
  print "#ifdef __cplusplus"
  print "#define ESCAPE throw 1"
  print "#define CATCH(call, ...) try { call; } catch (int) { __VA_ARGS__ }"
  print "#define GUARD struct guard { UNCOUNTED ~guard() { asm(\"\"); } } guard"
  print "#else"
  print "static jmp_buf *catcher;"
  print "#define ESCAPE longjmp(*catcher, 1)"
  print "#define CATCH(call, ...) { jmp_buf here, *outer = catcher; catcher = &here; \\"
  print "  if (!setjmp(here)) call; else { __VA_ARGS__ } catcher = outer; }"
  print "#define GUARD"
  print "#endif"
  print "static unsigned long tally[1 << " FUNCTIONS "][" PLACES "], dice;"
  print "UNCOUNTED static int roll(int n) { return ((dice = dice * 6364136223846793005 + 1) >> 33) % n; }"
  for (k = 0; k < PLACES; k++)
    print "static inline void at" k "(void) asm(\"at" k "\");\nstatic inline void at" k "(void) {}"
  for (f = FUNCTIONS - 1; f >= 0; f--) {
    print "static void f" f "(int) asm(\"f" f "\");"
    print (f % 3 == 0 ? "" : f > 4 ? "__attribute__((always_inline)) inline" : "inline"), "static void f" f "(int outer) {"
    print "const int path = outer | 1 << " f ";"
    print statements(f, 0, 0) (f < FUNCTIONS - 1 ? "f" (f + 1) "(path);" : "")
    print "out: " place() "\n}"
  }
  print "int main(void) {"
  print "  for (volatile int i = 0; i < 300; i = i + 1) CATCH(f0(0), ;)"
  print "  for (int path = 0; path < 1 << " FUNCTIONS "; path++)"
  print "    for (int k = 0; k < " PLACES "; k++) if (tally[path][k]) {"
  print "      printf(\"main\");"
  print "      for (int f = 0; f < " FUNCTIONS "; f++) if (path >> f & 1) printf(\"/f%d\", f);"
  print "      printf(\"/at%d %lu\\n\", k, tally[path][k]);"
  print "    }\n}"
}
