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
    (cd "$(realpath -m "$build/alloc/libclpool.so").p" && nm -A -g pool_*.o) | awk '
        { split($1, file, ":") }
        $(NF - 1) == "U" { uses[file[1] " " $NF] }
        $(NF - 1) != "U" { home[$NF] = file[1] }
        END { for (use in uses) { split(use, u, " "); if (u[2] in home) print u[1], home[u[2]] } }'
}
pool_calls | tsort >/dev/null

if git grep -nE '\b((pthread|thrd|mtx|sched|clock)_\w+|\w*(sleep|getenv)|time|syscall|aligned_alloc|dlsym)\(|_Thread_local' \
    -- alloc/{base,device,heap,layout,pack,pool,program,range} ':!alloc/base/os*'; then
    echo "The library must reach the system through alloc/base/os.h." >&2
    exit 1
fi
files sh | xargs -r shellcheck
files py | xargs -r black --quiet --check --diff --line-length 100
files py | xargs -r flake8 --max-line-length 100 --extend-ignore E203,W503
files py | { grep -v ^tests/ || true; } | xargs -r mypy --strict --ignore-missing-imports
only_windows='os/windows\.c|cross/dll\.c'
files c | { grep -E "$only_windows" || true; } |
    xargs -r -I {} clang-tidy --quiet {} -- --target=x86_64-w64-mingw32 -Iinclude -Ialloc \
        -idirafter /usr/x86_64-w64-mingw32/include -idirafter /usr/include 2> >(grep -v 'warnings\? generated' >&2)
files 'c|cpp' | { grep -vE "/data/|$only_windows" || true; } |
    xargs -r -n 4 -P "$(nproc)" clang-tidy -p "$build" --quiet \
        --extra-arg=-Wno-unknown-warning-option 2> >(grep -v 'warnings\? generated' >&2)
