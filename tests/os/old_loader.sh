#!/usr/bin/env bash
# Usage: old_loader.sh TESTS LIBRARY [COMMAND]
# Runs the tests, the README's program and the command with an OpenCL 1.2 loader. That is a copy of
# the real one, in which every newer function and symbol version has lost its name.
set -euo pipefail
tests=$1 library=$(realpath "$2") command=${3-}
root=$(dirname "$0")/../..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

loader=$(ldd "$library" | awk '$1 == "libOpenCL.so.1" { print $3 }')
nm -D --defined-only "$loader" | grep -E 'OPENCL_[23]' | grep -oE '(cl\w+|OPENCL_[0-9.]+)' | sort -u |
    sed -E 's|.(.*)|s/&\\x00/_\1\\x00/g|' >"$scratch/renames"
LC_ALL=C sed -f "$scratch/renames" "$loader" >"$scratch/libOpenCL.so.1"

awk '/^```/ && inside { exit } inside; /^```c$/ { inside = 1 }' "$root/README.md" >"$scratch/readme.c"
cc -o "$scratch/readme" -I "$root/include" "$scratch/readme.c" "$library" -lOpenCL

export LD_LIBRARY_PATH=$scratch:${library%/*} LD_BIND_NOW=1
"$tests"
"$scratch/readme" | grep -w 42
[[ -z $command ]] || "$command" devices | grep 'none, since the OpenCL loader (version 1.2)'
