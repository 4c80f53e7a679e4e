# shellcheck shell=bash
# What a case.sh may call.  Needs CACHE, BENCH (testsuite/bench) and HERE (the case's folder).
# shellcheck disable=SC2153
shopt -s inherit_errexit

die() {
  echo "bench: $*" >&2
  exit 1
}

needs() {
  command -v "$1" >/dev/null || die "$1 is missing; $2"
}

digest() {
  printf '%s\0' "$@" | sha256sum | cut -c1-16
}

# once FOLDER KEY COMMAND...: run COMMAND in an empty FOLDER, unless it has succeeded there for KEY.
# What it prints goes to FOLDER/.log, whose end is shown if it fails.
once() {
  local folder=$1 key=$2
  shift 2
  mkdir -p "${folder%/*}"
  (
    flock 9
    [ "$(cat "$folder/.key" 2>/dev/null)" != "$key" ] || exit 0
    rm -rf "$folder"
    mkdir "$folder"
    cd "$folder" || exit
    trap '[ $? -eq 0 ] || { tail -n 20 .log; echo "bench: failed in $folder"; } >&2' EXIT
    ("$@") >.log 2>&1 </dev/null 9>&-
    echo "$key" >.key
  ) 9>"$folder.lock"
}

# cached NAME COMMAND...: print a folder of the cache in which COMMAND has run.
cached() {
  local name=$1 key
  shift
  key=$(digest "$@")
  once "$CACHE/$name-$key" "$key" "$@"
  echo "$CACHE/$name-$key"
}

# untar_members TARBALL OPTION MEMBER...: unpack those, without the folder that holds them all.
untar_members() {
  local tarball=$1 option=$2
  shift 2
  tar -x "$option" -f "$tarball" --no-same-owner --strip-components=1 --wildcards \
    --no-wildcards-match-slash "${@/#/*/}"
}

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
  dpkg-deb --fsys-tarfile "$package" | tar -xO --wildcards "*/$tarball" | untar_members - --xz "$@"
}

# debian_sources NAME VERSION TARBALL MEMBER...: print a folder with those members of the tarball
# that a binary package such as gcc-12-source holds.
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

# private_apt FOLDER COMMAND...: run one of APT's with the lists in FOLDER, so that the system's stay
# as they are.
private_apt() {
  "$2" -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$1/parts" \
    -o Dir::State::lists="$1/lists" -o Dir::Cache="$1/cache" "${@:3}"
}

list_debian_sources() {
  local list
  needs apt-get "this case comes from Debian 12's source packages"
  mkdir -p parts lists/partial cache
  for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    [ ! -f "$list" ] ||
      sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$list" >"parts/${list##*/}"
  done
  private_apt "$PWD" apt-get update --error-on=any
}

# `apt-get source` takes no pattern.  The oldest match is the main archive's, which changes least.
download_debian_source() {
  local lists version
  lists=$(cached packages/source-lists list_debian_sources)
  for version in $(private_apt "$lists" apt-cache showsrc --only-source "$1" |
    sed -n 's/^Version: //p' | sort -V); do
    # shellcheck disable=SC2053 # It is a pattern.
    [[ $version == $2 ]] || continue
    private_apt "$lists" apt-get source --download-only --only-source "$1=$version" && return
  done
  die "cannot get the source of Debian's $1 $2; is this Debian 12?"
}

# debian_upstream NAME VERSION MEMBER...: print a folder with those members of the upstream tarball
# of a source package.  VERSION may end in *.
debian_upstream() {
  local package
  package=$(cached "packages/$1-source" download_debian_source "$1" "$2")
  cached "sources/$1" untar_members "$package"/*.orig.tar.*[z2] --auto-compress "${@:3}"
}

download_npm() {
  needs npm "this case comes from npm's packages"
  npm pack --ignore-scripts --silent "$1@$2" || die "cannot get npm's $1 $2"
  mv ./*.tgz package.tgz
}

# npm_sources NAME VERSION MEMBER...: print a folder with those members.  Nothing in it is run.
npm_sources() {
  local package
  package=$(cached "packages/$1-$2" download_npm "$1" "$2")
  cached "sources/$1" untar_members "$package/package.tgz" --gzip "${@:3}"
}

download_conda() {
  needs micromamba "this case comes from conda-forge"
  micromamba create --quiet --yes --no-deps --override-channels -c conda-forge -p "$PWD/prefix" \
    "$1==$2" || die "cannot get conda-forge's $1 $2"
}

# conda_prefix NAME VERSION: print the folder in which that package alone is installed.
conda_prefix() {
  once "$CACHE/packages/$1-$2" "$2" download_conda "$1" "$2"
  echo "$CACHE/packages/$1-$2/prefix"
}

# copy_conda_headers NAME VERSION FOLDER
copy_conda_headers() {
  local prefix
  prefix=$(conda_prefix "$1" "$2")
  cp -r "$prefix/include/." "$3"
}

add_driver() {
  cp "$HERE/$1" "$BENCH/cases/workload.h" old
  cp "$HERE/$1" "$BENCH/cases/workload.h" new
}

# cmake_release FOLDER OPTION...: configure for Ninja with the variant's tools, and with its flags in
# place of -O3.  CMake's own trial programs need LIBS too.
cmake_release() {
  cmake -G Ninja -S "$1" --no-warn-unused-cli -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_{C,CXX}_FLAGS_RELEASE=-DNDEBUG -DCMAKE_{C,CXX}_STANDARD_LIBRARIES="$LIBS" \
    -DCMAKE_TRY_COMPILE_PLATFORM_VARIABLES='CMAKE_C_STANDARD_LIBRARIES;CMAKE_CXX_STANDARD_LIBRARIES' \
    -DCMAKE_AR="$AR" -DCMAKE_RANLIB="$RANLIB" -DCMAKE_NM="$NM" "${@:2}"
}
