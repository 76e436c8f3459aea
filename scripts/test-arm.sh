#!/usr/bin/env bash
# Usage: scripts/test-arm.sh [ARGUMENT OF meson test]...
# Installs what is missing, builds the library for 64-bit Arm, and runs the tests that need no device
# under qemu-user.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh arm
scripts/cross/build.sh aarch64 -Dwerror=true -Dtests=enabled \
    -D{cli,libclang,jemalloc,layer,examples,bench}=disabled
LD_LIBRARY_PATH=$PWD/build-aarch64/opencl meson test -C build-aarch64 --no-rebuild --print-errorlogs "$@"
