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
