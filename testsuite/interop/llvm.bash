# shellcheck shell=bash
# Running LLVM's tools beside ours.
source "$(dirname "${BASH_SOURCE[0]}")/../common.bash"

VALID=$SHARED/llvm-profiles/valid
export VALID

llvm_merge() {
  llvm-profdata-22 merge --sample "$@"
}

# canonical FILE [OPTION...]: FILE as LLVM prints it.
canonical() {
  llvm_merge --text -o - "$@"
}

# convert FORMAT INPUT OUTPUT [OPTION...]
convert() {
  profgen-lite merge --format="$1" "$2" -o "$3" "${@:4}"
}

# Our summary of a file, and LLVM's, in the same form.  LLVM 22 prints no maximum block count.
our_summary() {
  profgen-lite show --summary "$1" |
    awk '/^(Functions|Maximum function|Blocks|Total)/ { print $NF } /reached/ { print $5, $NF }'
}

llvm_summary() {
  llvm-profdata-22 show --sample --detailed-summary "$1" |
    awk '/^(Total functions|Maximum function|Total number|Total count)/ { print $NF }
      / account for / { for (i = 1; i < NF; i++) if ($i == ">=") print $1, $(i + 1) }'
}
