# shellcheck shell=bash
# Work that is done once, however many runs ask for it at the same time.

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

# Of the names and contents of the files in a folder, wherever that folder is.
digest_folder() {
  (cd "$1" && find -L . -name '.?*' -prune -o -type f -print0 | sort -z | xargs -0r sha256sum) |
    sha256sum | cut -c1-16
}

key_of() {
  cat "$1/.key" 2>/dev/null || true
}

# once FOLDER KEY COMMAND...: run COMMAND in an empty FOLDER, unless it has succeeded there for KEY.
# What it prints goes to FOLDER/.log, whose end is shown if it fails.
once() {
  local folder=$1 key=$2
  shift 2
  mkdir -p "${folder%/*}"
  (
    flock 9
    [ "$(key_of "$folder")" != "$key" ] || exit 0
    rm -rf "$folder"
    mkdir "$folder"
    cd "$folder" || exit
    trap '[ $? -eq 0 ] || { tail -n 20 .log; echo "bench: failed in $folder"; } >&2' EXIT
    ("$@") >.log 2>&1 </dev/null 9>&-
    echo "$key" >.key
  ) 9>"$folder.lock"
}

# shared NAME KEY COMMAND...: the same for $WORK/NAME, as a link into the cache that all builds share.
shared() {
  local name=$1 key=$2 folder=$CACHE/$CASE/$1-$2
  shift 2
  once "$folder" "$key" "$@"
  mkdir -p "$WORK"
  ln -sfn "$folder" "$WORK/$name"
}
