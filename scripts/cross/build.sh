#!/usr/bin/env bash
# Usage: scripts/cross/build.sh windows|aarch64 [MESON OPTION]...
# Cross-builds in build-windows or build-aarch64. The other system's OpenCL loader is not needed:
# the link is made against a list of the functions of OpenCL 1.2, from this machine's headers.
set -euo pipefail
cd "$(dirname "$0")/../.."
system=${1-}
if [[ $system != windows && $system != aarch64 ]]; then
    echo "usage: scripts/cross/build.sh windows|aarch64 [MESON OPTION]..." >&2
    exit 2
fi
shift
sdk=$PWD/build-$system/opencl
mkdir -p "$sdk/include"

# The headers get a folder of their own, away from those of this machine's C library.
ln -sfn "$(pkg-config --variable=includedir OpenCL)/CL" "$sdk/include/CL"
cat >"$sdk/OpenCL.pc" <<'PC'
Name: OpenCL
Description: OpenCL's headers, and the names of its functions
Version: 1.2
Cflags: -isystem ${pcfiledir}/include
Libs: -L${pcfiledir} -lOpenCL
PC

functions() {
    cc -E -P -DCL_TARGET_OPENCL_VERSION="$1" "$sdk/include/CL/cl.h" | grep -oE '^cl[A-Z]\w+' | sort -u
}

# Tests name newer functions too, in branches that only a device with SVM takes.
if [[ ! -e $sdk/newer ]]; then
    functions 120 >"$sdk/old"
    functions 300 | comm -13 "$sdk/old" - >"$sdk/newer"
    for names in old newer; do
        library=$sdk/libOpenCL${names#old}
        if [[ $system == windows ]]; then
            { echo EXPORTS && cat "$sdk/$names"; } >"$sdk/$names.def"
            x86_64-w64-mingw32-dlltool -d "$sdk/$names.def" -D OpenCL.dll -l "$library.a"
        else
            sed 's/.*/void &(void) { __builtin_trap(); }/' "$sdk/$names" |
                clang --target=aarch64-linux-gnu -shared -x c - -o "$library.so"
        fi
    done
fi

LD_LIBRARY_PATH=$sdk PKG_CONFIG_LIBDIR=$sdk scripts/build.sh "build-$system" --cross-file "scripts/cross/$system.ini" "$@"
