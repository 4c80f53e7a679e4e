# shellcheck shell=bash disable=SC2034
ABOUT="Linux's scripts/kallsyms.c, from 6.1 to 6.12: a profile gains nothing, and must do no harm"
TRAINING=(--all-symbols training.map)
TIMING=(--all-symbols timing.map)
SHORT=(--all-symbols short.map)

prepare() {
  local old new
  old=$(debian_sources linux-source-6.1 '6.1.*' linux-source-6.1.tar.xz scripts/kallsyms.c)
  new=$(debian_sources linux-source-6.12 '6.12.*' linux-source-6.12.tar.xz scripts/kallsyms.c \
    scripts/include/xalloc.h)
  cp "$old/scripts/kallsyms.c" old
  cp "$new"/scripts/{kallsyms.c,include/xalloc.h} new
  awk -v seed=12345 -v count=60000 -f "$HERE/symbols.awk" >inputs/training.map
  awk -v seed=987654 -v count=110000 -f "$HERE/symbols.awk" >inputs/timing.map
  awk -v seed=987654 -v count=2000 -f "$HERE/symbols.awk" >inputs/short.map
}
