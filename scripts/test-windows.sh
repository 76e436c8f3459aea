#!/usr/bin/env bash
# Usage: scripts/test-windows.sh [ARGUMENT OF meson test]...
# Installs what is missing, and builds the library and the examples for 64-bit Windows. Under Wine it
# then runs the main example and the tests that need no SVM, with their kernels on PoCL.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh windows
export WINEPREFIX=$PWD/build-windows/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe='
mkdir -p "$WINEPREFIX"

# One server lasts for the whole run. Its programs must not keep our output open.
trap 'wineserver --kill' EXIT
if ! { wineserver --persistent && tests/on.sh pocl wineboot; } >build-windows/wine.log 2>&1 </dev/null; then
    cat build-windows/wine.log >&2
    exit 1
fi

scripts/cross/build.sh windows -Dwerror=true -Ddebug=false -D{tests,examples}=enabled
tests/on.sh pocl meson test -C build-windows --no-rebuild --print-errorlogs "$@"

# Not through meson, which would put mingw's linker in the place of the one that PoCL runs.
WINEPATH=$PWD/build-windows/alloc tests/on.sh pocl wine build-windows/examples/nodes/nodes.exe
