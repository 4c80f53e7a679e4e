# shellcheck shell=bash
# Turns a case's folder into old/, new/ and inputs/.  A case.sh may call the helpers here.
# shellcheck disable=SC2034,SC2153 # The files of the harness share their variables.

download_debian() {
  needs apt-get "this case comes from Debian 12's packages"
  apt-get download "$1=$2" || die "cannot get Debian's $1 $2; is this Debian 12, after apt-get update?"
  mv ./*.deb package.deb
}

# debian_package NAME VERSION: print the path of the .deb.  VERSION may end in *.
debian_package() {
  once "$CACHE/packages/$1-$(digest "$2")" "$2" download_debian "$@"
  echo "$CACHE/packages/$1-$(digest "$2")/package.deb"
}

unpack_package() {
  dpkg-deb --extract "$1" "$2"
}

extract_tarball() {
  local package=$1 tarball=$2
  shift 2
  dpkg-deb --fsys-tarfile "$package" | tar -xO --wildcards "*/$tarball" |
    tar -xJ --strip-components=1 --wildcards --no-wildcards-match-slash "${@/#/*/}"
}

# debian_sources NAME VERSION TARBALL MEMBER...: print a folder with those members of the tarball
# that a source package holds.
debian_sources() {
  local package key
  package=$(debian_package "$1" "$2")
  key=$(digest "$@")
  once "$CACHE/sources/$1-$key" "$key" extract_tarball "$package" "${@:3}"
  echo "$CACHE/sources/$1-$key"
}

gcc_sources() {
  debian_sources "gcc-${1%%.*}-source" "$1-*" "gcc-$1-dfsg.tar.xz" \
    include libcpp libiberty 'config.*' depcomp install-sh missing
}

gdb_sources() {
  debian_sources gdb-source "$1-*" gdb.tar.xz include libiberty
}

download_conda() {
  needs micromamba "this case comes from conda-forge"
  micromamba create --quiet --yes --no-deps --override-channels -c conda-forge -p "$PWD/prefix" \
    "$1==$2" || die "cannot get conda-forge's $1 $2"
}

# copy_conda_headers NAME VERSION FOLDER
copy_conda_headers() {
  once "$CACHE/packages/$1-$2" "$2" download_conda "$1" "$2"
  cp -r "$CACHE/packages/$1-$2/prefix/include/." "$3"
}

add_driver() {
  cp "$HERE/$1" "$BENCH/cases/workload.h" old
  cp "$HERE/$1" "$BENCH/cases/workload.h" new
}

# What a case without a `prepare` of its own gets.
prepare() {
  cp -rL "$OLD/." old
  cp -rL "$NEW/." new
  [ ! -d "$HERE/inputs" ] || cp -rL "$HERE/inputs/." inputs
}

# load_case FOLDER
load_case() {
  HERE=$1 CASE=${1##*/} WORK=$OUT/${1##*/}
  ABOUT="" WITH_SYSTEM="" OLD=old NEW=new SOURCES=() FLAGS=() LIBS=() TRAINING=() TIMING=() SHORT=()
  # shellcheck source=/dev/null
  source "$HERE/case.sh"
  [ ${#SHORT[@]} -gt 0 ] || SHORT=("${TIMING[@]}")
  [[ $OLD == /* ]] || OLD=$HERE/$OLD
  [[ $NEW == /* ]] || NEW=$HERE/$NEW
}

fill_case() {
  local part
  echo "$CASE: preparing the sources" >&3
  mkdir old new inputs
  prepare
  for part in old new inputs; do digest_folder "$part" >"$part.digest"; done
  find . -mindepth 1 -maxdepth 1 -type d ! -name old ! -name new ! -name inputs -exec rm -r {} +
}

prepare_case() {
  local folder parts=("$(cat "$BENCH/cases/workload.h")")
  for folder in "$HERE" "$OLD" "$NEW"; do
    [ ! -d "$folder" ] || parts+=("$(digest_folder "$folder")")
  done
  shared case "$(digest "${parts[@]}")" fill_case
}
