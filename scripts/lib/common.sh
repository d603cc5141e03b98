# shellcheck shell=bash disable=SC2034
# What every script starts with.
set -euo pipefail
shopt -s inherit_errexit

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/millrace

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the running script, and exits with the given status.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&$(($1 == 0 ? 1 : 2))
  exit "$1"
}

help_if_asked() {
  case ${1:-} in -h | --help) usage 0 ;; esac
}

checksum() { # FILE...
  cat "$@" | sha256sum | cut -c1-12
}

# FOLDER COMMAND...: unless that succeeded before, empties the folder and runs the command to fill it.
fill_once() {
  local folder=$1
  [[ ! -e $folder/.done ]] || return 0
  mkdir -p "$(dirname "$folder")"
  (
    flock 9
    [[ ! -e $folder/.done ]] || exit 0
    rm -rf "$folder"
    mkdir "$folder"
    "${@:2}" >&2
    touch "$folder/.done"
  ) 9> "$folder.lock"
}
