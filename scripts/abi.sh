#!/usr/bin/env bash
# Usage: scripts/abi.sh [--update]
# Compares the ABI of libclpool and libclpool-jemalloc with the baselines in abi/ARCHITECTURE, using
# libabigail. What is added passes; what is removed or changed fails. Only the types of the public
# headers count, and macros are not seen.
#
# --update rewrites the baselines: do that for each release, so that its additions are held too, and
# after giving a `spare` member a meaning. An architecture with no baseline is an error until then.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ $# -gt 1 || ${1---update} != --update ]]; then
    echo "usage: scripts/abi.sh [--update]" >&2
    exit 2
fi
if ! command -v abidw >/dev/null; then
    echo "libabigail is missing; on Debian and Ubuntu, install abigail-tools" >&2
    exit 2
fi
baselines=abi/$(uname -m)
if [[ $# == 0 && ! -d $baselines ]]; then
    echo "$baselines does not exist; check out the last release and run scripts/abi.sh --update" >&2
    exit 2
fi

# Always gcc, since compilers describe the same types in different words.
build="build-abi"
CC=gcc scripts/build.sh $build -Dbuildtype=debug -Djemalloc=enabled \
    -D{tests,cli,libclang,layer,examples,bench}=disabled

status=0
for library in $build/alloc/libclpool.so $build/alloc/jemalloc/libclpool-jemalloc.so; do
    name=$(basename "$library" .so)
    abidw --suppressions abi/private.abignore --exported-interfaces-only \
        --drop-undefined-syms --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed \
        --no-parameter-names --short-locs --type-id-style hash --out-file "$build/$name.abi" "$library"
    if (($#)); then
        install -D -m 644 "$build/$name.abi" "$baselines/$name.abi"
        echo "$name: baseline written"
    elif abidiff --no-default-suppression --no-added-syms "$baselines/$name.abi" "$build/$name.abi"; then
        echo "$name: compatible"
    else
        echo "$name: not compatible with $baselines/$name.abi" >&2
        status=1
    fi
done
exit $status
