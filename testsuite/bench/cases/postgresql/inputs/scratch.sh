# shellcheck shell=bash
# Gives a private folder, SCRATCH, and a way to run PostgreSQL, which refuses to be root.

SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT

# unprivileged COMMAND...: the environment passes through, as a profile's collectors need.
unprivileged() {
  if [ "$EUID" -ne 0 ]; then
    "$@"
  else
    chown -R nobody: "$SCRATCH"
    setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
  fi
}
