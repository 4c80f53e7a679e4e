# shellcheck shell=bash
# Building instrumented programs, and reading counts back from ./counts.txt.
load ../common

# build FILE [FLAG...]: save standard input as FILE and make ./app of it.
build() {
  cat >"$1"
  instrument "$@" -o app
}

instrument() {
  with_plugin -O2 -pthread -I"$ROOT/runtime" "$ARG-instrument" "$@" -L"$BUILD" -lcsspgo-rt
}

record() {
  profgen-lite record --keep-cold-contexts --format=text -o counts.txt -- "$@"
}

# What the last `run` printed, less what record says of how much ran.
other_output() {
  grep -v '^profgen-lite: \([0-9]* of [0-9]* functions ran\|warning: next to nothing ran\)' \
    <<<"${output?}" || true
}

# Prints "main/caller/callee HEAD" for each context, adding up those that differ only in call sites.
contexts() {
  awk '/^\[/ { head = $0; sub(/.*:/, "", head); path = substr($0, 2); sub(/\].*/, "", path)
               gsub(/:[0-9]+ @ /, "/", path); heads[path] += head }
       END { for (path in heads) if (heads[path]) printf "%s %.0f\n", path, heads[path] }' counts.txt |
    sort
}

# How often the function, or the end of a context, $1 was entered.
entries() {
  contexts | awk -v wanted="/$1 " 'index("/" $0, wanted) { sum += $2 } END { printf "%.0f\n", sum }'
}

# How often $1 was the target of a call.
calls_of() {
  awk -v wanted="$1" '/^ [0-9]/ { for (i = 3; i <= NF; i++)
                                    if (split($i, part, ":") && part[1] == wanted) sum += part[2] }
                      END { printf "%.0f\n", sum }' counts.txt
}

# entered FUNCTION COUNT [FUNCTION COUNT]...
entered() {
  while [ $# -gt 0 ]; do
    equals "$1 $(entries "$1")" "$1 $2" || return
    shift 2
  done
}

PRELUDE='
#define _GNU_SOURCE
#include <csspgo.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#define COUNTED(name) __attribute__((noipa)) void name(void) {}
#define REPEAT(n) for (long i = 0; i < (n); i++)
COUNTED(before) COUNTED(after) COUNTED(work)'

program() {
  { echo "$PRELUDE" && cat; } | build app.c "$@"
}

# call_tree DEPTH: functions from f0 up, with 2^DEPTH contexts of work below the last.
call_tree() {
  echo 'void f0(void) { work(); }'
  for i in $(seq "$1"); do echo "__attribute__((noipa)) void f$i(void) { f$((i - 1))(); f$((i - 1))(); }"; done
}
