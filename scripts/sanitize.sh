#!/usr/bin/env bash
# Usage: scripts/sanitize.sh address|thread
# Runs the library's tests under AddressSanitizer and UBSan, or under ThreadSanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1-} in
address)
    sanitizers=address,undefined
    tests=(range pack layout access-host pool pool-order pool-svm pool-simulated pool-failed-events faults
        heap cpp-heap malloc plan trace-reader overhead)
    # Drivers leak. The fault sweep counts our own allocations instead.
    export ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
    ;;
thread)
    sanitizers=thread
    tests=(pool-simulated pool-order heap malloc)
    # The driver is not instrumented, so what it does among its own threads cannot be judged.
    export TSAN_OPTIONS=halt_on_error=1:suppressions=$PWD/tests/support/tsan.supp
    ;;
*)
    echo "usage: scripts/sanitize.sh address|thread" >&2
    exit 2
    ;;
esac

folder=build-$1
scripts/build.sh "$folder" -Db_sanitize=$sanitizers -Db_lundef=false -Doptimization=1 \
    -D{libclang,jemalloc,layer,examples,bench}=disabled -- build.ninja
meson test -C "$folder" --print-errorlogs --timeout-multiplier 3 --suite host --suite pocl "${tests[@]}"
