#!/usr/bin/env bash
# Usage: scripts/lint.sh [PATH]...
# Checks the format and lint of all code, tests included, or only of the given paths.
# It needs a configured build folder: $BUILD, by default build.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD:-build}
paths=("${@:-.}")

# The files among those paths whose names end in one of the given ways.
files() {
    git ls-files --cached --others --exclude-standard -- "${paths[@]}" | grep -E "\.($1)\$" || true
}

files 'c|h|cl|cpp|hpp' | { grep -v /data/ || true; } | xargs -r clang-format --dry-run --Werror
files sh | xargs -r shellcheck
files py | xargs -r black --quiet --check --diff --line-length 100
files py | xargs -r flake8 --max-line-length 100 --extend-ignore E203,W503
files py | { grep -v ^tests/ || true; } | xargs -r mypy --strict --ignore-missing-imports
files 'c|cpp' | { grep -v /data/ || true; } |
    xargs -r -n 4 -P "$(nproc)" clang-tidy -p "$build" --quiet \
        --extra-arg=-Wno-unknown-warning-option 2> >(grep -v 'warnings\? generated' >&2)
