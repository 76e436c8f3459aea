#!/usr/bin/env bash
# Usage: tests/manual/examples.sh CLPOOL
# Compiles each block of the manual that is marked c, cpp or opencl. Host code that begins with a
# directive or a comment is a whole file. Any other is the body of a function, and may use what
# data/given.h declares. The Python examples run in tests/python.
set -euo pipefail
sources=$(cd "$(dirname "$0")/../.." && pwd)
data=$sources/tests/manual/data
clpool=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$clpool" generate "$data/records.cl" --struct Node --struct Particle --layout tight >particle_access.h

awk '
    /^```/ && file { if (body) print "}" >file; close(file); file = "" }
    file && FNR == first {
        body = file !~ /\.cl$/ && $0 !~ /^(#|\/\*)/
        if (body) print "#include <given.h>\nvoid example(void) {" >file
        printf "#line %d \"%s\"\n", FNR, FILENAME >file
    }
    file { print >file }
    /^```(c|cpp|opencl)$/ { file = ++count "." ($0 ~ /opencl/ ? "cl" : substr($0, 4)); first = FNR + 1 }
' "$sources/README.md" "$sources"/docs/*.md

flags=(-fsyntax-only -Wall -Werror -Wno-unused -I. -I"$data" -I"$sources/include")
clang -std=c11 "${flags[@]}" ./*.c
clang++ -std=c++17 "${flags[@]}" ./*.cpp
clang -cl-std=CL1.2 -target spir64 -include particle_access.h "${flags[@]}" ./*.cl
blocks=(./*.{c,cpp,cl})
echo "The manual's ${#blocks[@]} examples compile."
