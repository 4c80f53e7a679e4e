# Prints a program of hot switches, fills of memory and rare calls.  Needs seed.

function pick(choices) {
  return (seed = seed * 69621 % 2147483647) % choices
}

function print_switch(name,    type, cases, i, value, low, favourite) {
  type = types[1 + pick(6)]
  value = type ~ /unsigned/ ? pick(3) : -pick(20)
  printf "OPAQUE long %s(unsigned turn) {\n  %s key = turn %% 97 - 20;\n", name, type
  printf "  switch (turn %% %d ? favourite_%s : key) {\n", 2 + pick(30), name
  for (cases = 2 + pick(14); i++ < cases; value += 1 + (pick(4) ? 0 : pick(5))) {
    low = value
    value += pick(3) ? 0 : pick(3)
    if (!pick(i))
      favourite = low + pick(value - low + 1)
    printf "  case %d ... %d: turn = mix(turn, %d);%s\n", low, value, pick(4), pick(4) ? " break;" : ""
  }
  printf "  default: turn++;\n  }\n  return turn;\n}\n"
  globals = globals sprintf("%s favourite_%s = %d;\n", type, name, favourite)
}

function print_fill(name) {
  printf "OPAQUE long %s(unsigned turn) {\n  static unsigned char bytes[400];\n", name
  printf "  bytes[turn %% 400] += turn;\n"
  printf "  __builtin_memset(bytes + turn %% 9, %d, %d);\n", pick(2) * 7, 60 + pick(240)
  printf "  return bytes[turn * 7 %% 400];\n}\n"
}

function any_value() {
  return "v" pick(values)
}

function print_rare_calls(name,    i, label) {
  values = 2 + pick(14)
  printf "OPAQUE long %s(unsigned turn) {\n  double real = turn;\n", name
  for (i = 0; i < values; i++)
    printf "  unsigned %s v%d = turn * %d;\n", pick(3) ? "long" : "char", i, 1 + pick(9)
  printf "  for (int i = 0; i < %d; i++) {\n    real += i;\n", 1 + pick(12)
  for (label = 0; label < 5; label++) {
    printf "  l%d:\n", label
    for (i = pick(5); i >= 0; i--)
      printf "    %s += %s ^ %s >> 1;\n", any_value(), any_value(), any_value()
    printf "    if ((turn + i) %% %d == 1) {\n      %s += mix(%s, i);\n", 2 + pick(400) * pick(20), any_value(), any_value()
    if (pick(2))
      printf "      if (%s & 1) %s;\n", any_value(), pick(2) ? "goto l" label + 1 + pick(5 - label) : "break"
    printf "      %s ^= mix(%s, 1);\n    }\n", any_value(), any_value()
  }
  printf "  l5:;\n  }\n  return (long)real"
  for (i = 0; i < values; i++)
    if (pick(4))
      printf " + v%d", i
  print ";\n}"
}

BEGIN {
  split("signed char,unsigned char,short,int,unsigned,long", types, ",")
  print "#define OPAQUE __attribute__((noipa))\n#include \"favourites.h\""
  print "OPAQUE unsigned mix(unsigned value, int salt) { return value * 5 + salt; }"
  for (n = 0; n < 12; n++) {
    print_switch("switch" n)
    print_fill("fill" n)
    print_rare_calls("rare" n)
    calls = calls sprintf("    sum = sum * 3 + rare%d(turn);\n", n)
    calls = calls sprintf("    sum = (sum * 3 + switch%d(turn)) * 3 + fill%d(turn);\n", n, n)
  }
  printf "%s", globals >"favourites.h"
  print "int main(void) {\n  unsigned long sum = 0;\n  for (unsigned turn = 0; turn < 5000; turn++) {"
  print calls "  }\n  __builtin_printf(\"%lu\\n\", sum);\n}"
}
