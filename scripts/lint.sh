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

# Calls in the pool go downward only. tsort fails, and names the files, if they form a cycle.
pool_calls() {
    ninja -C "$build" alloc/libclpool.a >/dev/null
    (cd "$build"/alloc/libclpool.so*.p && nm -A -g pool_*.o) | awk '
        { split($1, file, ":") }
        $(NF - 1) == "U" { uses[file[1] " " $NF] }
        $(NF - 1) != "U" { home[$NF] = file[1] }
        END { for (use in uses) { split(use, u, " "); if (u[2] in home) print u[1], home[u[2]] } }'
}
pool_calls | tsort >/dev/null

files sh | xargs -r shellcheck
files py | xargs -r black --quiet --check --diff --line-length 100
files py | xargs -r flake8 --max-line-length 100 --extend-ignore E203,W503
files py | { grep -v ^tests/ || true; } | xargs -r mypy --strict --ignore-missing-imports
files 'c|cpp' | { grep -v /data/ || true; } |
    xargs -r -n 4 -P "$(nproc)" clang-tidy -p "$build" --quiet \
        --extra-arg=-Wno-unknown-warning-option 2> >(grep -v 'warnings\? generated' >&2)
