#!/usr/bin/env bats
# The plugin's probe tables: they change no code, and survive optimisers, linkers and strip.
load sampling

# same_code COMPILER-ARGUMENT...: all that is loaded is the same with and without probes.
same_code() {
  with_plugin "$@" -Wl,--build-id=none -o plain
  with_plugin "$ARG-probes" "$@" -Wl,--build-id=none -o marked
  contains "$(readelf -SW marked)" .debug.csspgo_probes
  objcopy -O binary plain plain.bin
  objcopy -O binary marked marked.bin
  cmp plain.bin marked.bin
}

@test "probes change no code at any level, with or without -g" {
  for flags in -O0 -Og -O1 -O2 -Os "-O3 -g" "-O0 -g"; do
    # shellcheck disable=SC2086
    same_code $flags -shared -fPIC "$HERE/awkward.cc" -x c "$HERE/pieces.c"
  done
}

@test "probes change no code with -flto or a profile" {
  same_code -O2 -flto "$HERE/shapes.cc" "$HERE/shapes_other.cc"
  train calls.prof "$HERE/calls.c"
  same_code -O2 "$ARG-profile=calls.prof" "$HERE/calls.c"
}

@test "probes pass -fcompare-debug and leave the line table as it was" {
  with_plugin -O2 -fcompare-debug "$ARG-probes" -c "$HERE/awkward.cc"
  for flags in "-O2 -g" "-O2 -g1" "-O0 -g"; do
    # shellcheck disable=SC2086
    same_code $flags "$HERE/pieces.c"
    diff <(readelf --debug-dump=decodedline plain) <(readelf --debug-dump=decodedline marked)
  done
}

@test "the tables are not loaded, and the same for the same source" {
  with_plugin -O2 "$ARG-probes" -c "$HERE/calls.c" -o first.o
  with_plugin -O2 "$ARG-probes" -c "$HERE/calls.c" -o second.o
  cmp first.o second.o
  "$GCC" first.o -o program
  run -1 grep csspgo <(readelf -lW program)
}

@test "calls are counted by context as counters count them, at any level and with -flto" {
  expected=$(calls_made "$(counted "$HERE/pieces.c")")
  contains "$expected" " leaf:28"
  for flags in -O0 -O2 "-O3 -g" "-O2 -flto"; do
    # shellcheck disable=SC2086
    probed pieces $flags "$HERE/pieces.c"
    equals "$(calls_made "$(records pieces.txt)")" "$expected"
  done
}

@test "the pieces that GCC makes of a function count as that function" {
  probed pieces -fno-inline-functions-called-once "$HERE/pieces.c"
  for piece in split.part scale. main.cold; do
    contains "$(nm pieces)" "$piece"
  done
  equals "$(calls_made "$(records pieces.txt)")" "$(calls_made "$(counted "$HERE/pieces.c")")"
}

@test "shared and discarded functions are counted once by every linker" {
  needs_x86_64
  expected=$(calls_made "$(counted "$HERE/shapes.cc" "$HERE/shapes_other.cc")")
  contains "$expected" "_ZNK6square7cornersEv:20"
  with_plugin -O2 -fPIE -ffunction-sections "$ARG-probes" -c "$HERE/shapes.cc" "$HERE/shapes_other.cc"
  mkdir linkers
  ln -s "$(command -v ld.lld-22)" linkers/ld.lld
  for linker in bfd gold lld; do
    for flags in "-pie -Wl,--gc-sections" "-no-pie -Wl,--discard-all"; do
      # shellcheck disable=SC2086
      probed shapes -Blinkers -fuse-ld=$linker $flags shapes.o shapes_other.o -lstdc++
      equals "$(calls_made "$(records shapes.txt)")" "$expected"
    done
  done
}

@test "a shared library and its program are profiled together" {
  with_plugin -O2 -fPIC -shared "$ARG-probes" "$HERE/shapes_other.cc" -o libother.so
  probed shapes "$HERE/shapes.cc" -L. -lother -Wl,-rpath,"$PWD"
  all=$(records shapes.txt)
  contains "$(grep -F '@ _Z10other_unitRK5shapei]' <<<"$all")" ":20| 1: 20|"
  equals "$(records --binary shapes --binary libother.so shapes.txt)" "$all"
  contains "$(records --binary libother.so shapes.txt)" "[_Z10other_unitRK5shapei]:"
}

@test "the tables can be split off into a debug file" {
  probed calls -Wl,--build-id=none "$HERE/calls.c"
  expected=$(records calls.txt)
  objcopy --only-keep-debug --compress-debug-sections calls symbols
  strip calls
  fails_with "calls: has neither probes nor DWARF" --binary calls calls.txt
  equals "$(records --binary symbols --binary calls calls.txt)" "$expected"
  objcopy --add-gnu-debuglink=symbols calls
  equals "$(records calls.txt)" "$expected"
  rm calls
  mv symbols calls.debug
  equals "$(records --binary calls.debug calls.txt)" "$expected"
}

@test "the debug file of another build is refused, by its CRC if there is no build id" {
  probed calls -Wl,--build-id=none "$HERE/calls.c"
  expected=$(records calls.txt)
  objcopy --only-keep-debug calls calls.debug
  objcopy --strip-all --add-gnu-debuglink=calls.debug calls
  touch calls.txt
  equals "$(records --binary calls.debug calls.txt)" "$expected"
  # The same code under other names.
  with_plugin -O2 "$ARG-probes" -Wl,--build-id=none -Dlow=lower "$HERE/calls.c" breakpoint.o -o other
  objcopy --only-keep-debug other calls.debug
  fails_with "calls.debug is of another build: the CRC of the debug link differs" calls.txt
  fails_with "calls.debug is of another build: the CRC" --binary calls calls.txt
  fails_with "the CRC of the debug link differs" --binary calls --binary calls.debug calls.txt
  fails_with "whose debug link has another CRC" --binary calls.debug calls.txt
}

@test "a debug link is followed from behind a symbolic link, and past a file of its own name" {
  probed calls -Wl,--build-id "$HERE/calls.c"
  expected=$(records calls.txt)
  mkdir .debug bin
  objcopy --only-keep-debug calls .debug/calls
  objcopy --strip-all --add-gnu-debuglink=.debug/calls calls
  ln -s ../calls bin/current
  sed "s|$PWD/calls|/elsewhere/calls|" calls.txt >moved.txt
  equals "$(records --binary calls moved.txt)" "$expected"
  equals "$(records --binary bin/current moved.txt)" "$expected"
}

@test "a program optimised with a profile yields the same calls again" {
  train calls.prof "$HERE/calls.c"
  probed first "$HERE/calls.c"
  probed second "$ARG-profile=calls.prof" "$HERE/calls.c"
  equals "$(calls_made "$(records second.txt)")" "$(calls_made "$(records first.txt)")"
}

@test "-flto without the plugin on the link line is explained" {
  needs_x86_64
  with_plugin -O2 -flto "$ARG-probes" -c "$HERE/calls.c"
  "$GCC" -O2 -flto calls.o "$HERE/breakpoint.c" -o calls
  trace calls
  fails_with "-fplugin=csspgo.so must be on the link line" calls.txt
  with_plugin -O2 -flto calls.o "$HERE/breakpoint.c" -o calls
  trace calls
  contains "$(records calls.txt)" "[main:3 @ choose]:160:40|"
}

@test "with -flto, code keeps its probes when it is inlined into a unit that has none" {
  needs_x86_64
  echo 'volatile int sink; void step(int i) { if (i % 4) sink++; else sink--; }' >step.c
  echo 'void step(int); void run(void) { for (int i = 0; i < 40; i++) step(i); }' >run.c
  sed 's/^int main(.*/void run(void);\n& run();/' "$HERE/calls.c" >main.c
  with_plugin -O2 -flto "$ARG-probes" -c step.c
  "$GCC" -O2 -flto -c run.c main.c
  "$GCC" -c "$HERE/breakpoint.c"
  with_plugin -O2 -flto step.o run.o main.o breakpoint.o -o mixed
  run -1 grep -w step <(nm mixed)
  trace mixed
  contains "$(records mixed.txt)" "[step]"
}
