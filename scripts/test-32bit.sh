#!/usr/bin/env bash
# Usage: scripts/test-32bit.sh
# Builds and runs the tests of ranges, layouts and packing as 32-bit programs. It needs only a
# compiler that takes -m32 (gcc-multilib): these parts use no OpenCL, and tests/support/plain stands
# in for Criterion, of which a 64-bit system has no 32-bit build.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
compile=("${CC:-cc}" -m32 -std=c11 -O1 -pthread -D_GNU_SOURCE -Wall -Wextra -Werror -Wno-psabi
    -I"$root/include" -I"$root/alloc" -I"$root/tests/support/plain")

if ! "${compile[@]}" -x c -o "$scratch/probe" - <<'C' || ! "$scratch/probe"; then
#include <errno.h>
int main(void) { return sizeof(void *) != 4; }
C
    echo "cannot build and run a 32-bit program; on Debian and Ubuntu, install gcc-multilib" >&2
    exit 2
fi

# With a 32-bit size_t, these warnings find where a 64-bit offset would be cut short.
for source in alloc/{base,range,pack,layout}/*.c alloc/base/os/posix.c; do
    "${compile[@]}" -Wconversion -Wformat=2 -c "$source" -o "$scratch/${source//\//-}.o"
done

status=0
run() {
    local name=$1
    shift
    "${compile[@]}" -Wno-sign-compare -o "$scratch/test" "$@" tests/support/plain/runner.c "$scratch"/*.o
    echo -n "$name, 32-bit: "
    "$scratch/test" || status=1
}
run range tests/range/*.c
run layout tests/layout/*.c
run pack tests/pack/pack.c
run plan tests/plan/plan.c
exit $status
