#!/usr/bin/env bash
# Usage: tests/layer/programs.sh CLPOOL [PROGRAM]...
# Runs real programs with and without the layer. Their output must be the same, and the pool must
# have served them. The programs, by default all, need these Debian packages:
#   xdot xnrm2 xaxpy xgemv   clblast-tests
#   pyopencl                 python3-pyopencl
#   opencv                   python3-opencv
# PYTHON names the interpreter that has the last two.
set -euo pipefail

clpool=${1:?give the path of the clpool command}
shift
(($#)) || set -- xdot xnrm2 xaxpy xgemv pyopencl opencv
here=$(dirname "$0")
python=${PYTHON:-/usr/bin/python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    cat "$scratch/messages" >&2
    echo "$name: $1" >&2
    exit 1
}

for name; do
    case $name in
    pyopencl) program=("$python" "$here/programs/arrays.py") ;;
    opencv) program=("$python" "$here/programs/umat.py") ;;
    *) program=("clblast_test_$name") ;;
    esac
    "${program[@]}" >"$scratch/plain" 2>"$scratch/messages" || fail "fails without the layer"
    "$clpool" run -- "${program[@]}" >"$scratch/pooled" 2>"$scratch/messages" ||
        fail "fails with the layer"
    [[ -s $scratch/plain ]] || fail "printed nothing"
    diff "$scratch/plain" "$scratch/pooled" >&2 || fail "the results differ"
    summary=$(grep -E 'allocations, [1-9].* served' "$scratch/messages") || fail "nothing was pooled"
    echo "$name: the same results; ${summary#clpool: }"
done
