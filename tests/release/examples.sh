#!/usr/bin/env bash
# Usage: tests/release/examples.sh LIBCLPOOL LIBCLPOOL_JEMALLOC
# Runs the examples of release 0.1.0 on these shared libraries. They are compiled once with that
# release's headers, which gives the code of its binaries, and once with today's.
set -euo pipefail
sources=$(cd "$(dirname "$0")/../.." && pwd)
release=4a30a5d
models=/usr/share/assimp/models
libraries=("$(realpath "$1")" "$(realpath "$2")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

if ! git -C "$sources" cat-file -e "$release^{commit}"; then
    echo "These sources lack the history with release 0.1.0, so its examples cannot be tried." >&2
    if [[ -n ${CI-} ]]; then exit 1; fi
    exit 77 # which meson reports as skipped
fi
git -C "$sources" archive "$release" examples include | tar -x
export LD_LIBRARY_PATH=${libraries[0]%/*}:${libraries[1]%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# Builds examples/SOURCE as ./example, with $headers and any further libraries.
build() {
    local kernel=examples/${1%.*}.cl compiler=${CC:-cc}
    local flags=(-D_GNU_SOURCE -DCL_USE_DEPRECATED_OPENCL_1_2_APIS -I"$headers" -Iexamples/common)
    if [[ $1 == *.cpp ]]; then compiler="${CXX:-c++} -std=c++17"; fi
    if [[ -e $kernel ]]; then examples/common/embed.sh "$kernel" >kernel.c; fi
    "${CC:-cc}" -c "${flags[@]}" kernel.c examples/common/example.c
    $compiler "${flags[@]}" "examples/$1" kernel.o example.o "${libraries[0]}" "${@:2}" -lOpenCL -o example
}

# Runs it, and looks for words that it printed with the library of 0.1.0.
prints() {
    if ! ./example "${@:2}" >output 2>&1 || ! grep -qF "$1" output; then
        echo "FAIL: with $headers, it failed or did not print '$1': $(cat output)" >&2
        exit 1
    fi
    echo "ok: $1"
}

for headers in include "$sources/include"; do
    build nodes/nodes.c
    prints "  correct"
    build arrays/arrays.c
    prints "1001 of 1001 scores are correct"
    build stl/stl.c
    prints "surface area: 56.947" "$models/STL/Spider_binary.stl"
    build bmp/bmp.c
    prints "blurred into out.bmp" "$models/LWO/LWO2/white.bmp" out.bmp
    build custom/span.c
    prints "215839 bytes, in records of 13"
    build custom/json.c -ljansson
    prints '6 in "read by a kernel in place"'
    build custom/vectors.cpp
    prints "add up to 1049600"
    build custom/mallocx.c "${libraries[1]}" -ljemalloc
    prints "100 of 100 lists"
done

for soname in libclpool.so.0 libclpool-jemalloc.so.0; do
    if [[ $(readelf -d "${libraries[@]}") != *"soname: [$soname]"* ]]; then
        echo "FAIL: the binaries of 0.1.0 load $soname, and no library has that name" >&2
        exit 1
    fi
done
