#!/usr/bin/env bash
# Usage: tests/run.sh [ARGUMENT OF meson test]...
# Installs what is missing, then builds and runs the tests on PoCL, rusticl and Oclgrind.
# For example, `tests/run.sh --suite pocl` or `tests/run.sh pool`.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh tests
echo "Building in build/"
# Asked for by name, so that a missing part is an error and not a shorter run.
scripts/build.sh build -D{tests,cli,libclang,jemalloc,layer,examples,bench}=enabled
status=0
meson test -C build --no-rebuild --print-errorlogs "$@" || status=$?

# Meson counts programs. This counts the tests inside them.
sed -nE 's/.*Synthesis: Tested: [0-9]+ \| Passing: ([0-9]+) \| Failing: ([0-9]+).*/\1 \2/p' \
    build/meson-logs/testlog.txt |
    awk '{ passed += $1; failed += $2 } END { printf "%d passed, %d failed\n", passed, failed }'
exit "$status"
