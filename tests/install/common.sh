# shellcheck shell=bash
# What the tests of installing share. It leaves them in an empty folder outside the sources, with:
#   repository/   the sources as they are now, committed to git, be they a checkout or a tarball
#   program.c     the README's program
set -euo pipefail
sources=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034 # for the tests
data=$sources/tests/install/data
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A git hook that runs the tests would otherwise point these commands at the user's repository.
unset DESTDIR "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 LC_ALL=C.UTF-8

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

quietly() {
    "$@" >"$scratch/log" 2>&1 || fail "$*"$'\n'"$(tail -n 60 "$scratch/log")"
}

# Runs a function, whose name says what it proves.
check() {
    "$1"
    echo "ok: ${1//_/ }"
}

prints_42() {
    quietly "$@"
    grep -qw 42 "$scratch/log" || fail "$* printed: $(cat "$scratch/log")"
}

quietly git init -b main repository
quietly git -C repository --work-tree="$sources" -c core.excludesFile="$sources/.git/info/exclude" add -A
quietly git -C repository -c user.name=test -c user.email=test@example.invalid commit -m Sources
quietly git -C repository reset --hard

awk '/^```/ && inside { exit } inside; /^```c$/ { inside = 1 }' repository/README.md >program.c
[[ -s program.c ]] || fail "README.md has no C program"
