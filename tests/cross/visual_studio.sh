#!/usr/bin/env bash
# Usage: visual_studio.sh BUILD_FOLDER
# Tries the public headers as Visual Studio would see them, as nearly as clang can.
set -euo pipefail
build=$1
root=$(dirname "$0")/../..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mingw=x86_64-w64-mingw32
flags=(-I "$root/include" -I "$root/tests/access/data" -I "$build/tests/cross"
    -isystem "$build/opencl/include" -Wall -Wextra -Wpedantic -Werror -Wno-unused-function)

# Clang takes GNU's extensions in every mode, so after the system's headers each of their words
# becomes an error, and the compiler changes its name. Microsoft's windows.h has min and max.
as_visual_studio() {
    echo '#define CL_TARGET_OPENCL_VERSION 300'
    grep -hE '^#include <\w+(\.h)?>' "$root"/include/clpool/{*.h,access/*.h} "$@" | sort -u
    cat <<C
#include <windows.h>
#include <CL/cl.h>
#undef min
#undef max
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#pragma clang diagnostic ignored "-Wbuiltin-macro-redefined"
#undef __GNUC__
#undef __clang__
#undef __BYTE_ORDER__
#define _MSC_VER 1930
#pragma GCC poison __attribute__ __typeof__ typeof __asm__ __extension__ __int128 __restrict__
#pragma GCC poison $(grep -rohE '__builtin_\w+' "$root/include" | sort -u | xargs)
C
    for header in "$root"/include/clpool/*.h "$@"; do
        [[ $header == */jemalloc.h ]] || echo "#include <clpool/${header##*/}>"
    done
    printf '#include "%s"\n' known.h records.h
}

cxx=$($mingw-g++ -print-file-name=include)/c++
for traditional in 0 1; do
    compile=(clang "--target=$mingw" -fsyntax-only "-D_MSVC_TRADITIONAL=$traditional" "${flags[@]}")
    as_visual_studio | "${compile[@]}" -std=c11 -x c -
    as_visual_studio "$root"/include/clpool/{clpool,heap}.hpp |
        "${compile[@]}" -std=c++17 -isystem "$cxx" -isystem "$cxx/$mingw" -x c++ -
done

# With Microsoft's ABI, the README's program and the macros run against the DLL. The C library's
# headers are still mingw's, and they do not mix with clang's vector types in this mode.
microsoft() {
    clang --target=x86_64-pc-windows-msvc -std=c11 -O1 -U__SSE__ -U__SSE2__ -U__MMX__ \
        -mno-stack-arg-probe -idirafter "/usr/$mingw/include" "${flags[@]}" -c -x c - -o "$scratch/main.obj"
    $mingw-gcc -o "$scratch/main.exe" "$scratch/main.obj" "$build/alloc/libclpool.dll.a" \
        -L "$build/opencl" -lOpenCL
    WINEPATH=$build/alloc wine "$scratch/main.exe"
}
awk '/^```/ && inside { exit } inside; /^```c$/ { inside = 1 }' "$root/README.md" | microsoft | grep -w 42
$mingw-nm "$scratch/main.obj" | grep __imp_clp_pool_create
microsoft <<'C'
#include "known.h"
int main(void)
{
    static _Alignas(128) unsigned char bytes[8192];
    return check_all(bytes) != 0;
}
C
