#!/usr/bin/env bash
# Measures the branch coverage of alloc/ under the whole suite, and fails below 90%.
# Assertions are compiled out, since their failing branch must never be taken.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh tests ci
scripts/build.sh build-coverage -Db_coverage=true -Db_ndebug=true -Doptimization=0 \
    -Dc_args=-fprofile-update=atomic -Dbench=disabled
find build-coverage -name '*.gcda' -delete
status=0
meson test -C build-coverage --no-rebuild --print-errorlogs --timeout-multiplier 3 "$@" || status=$?
gcovr build-coverage --root . --filter alloc/ --branches --fail-under-branch 90 \
    --json build-coverage/coverage.json --txt
exit "$status"
