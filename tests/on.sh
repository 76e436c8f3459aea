#!/usr/bin/env bash
# Usage: tests/on.sh IMPLEMENTATION PROGRAM [ARGUMENT]...
# Runs a program so that it sees one OpenCL implementation and no other:
#   pocl, rusticl   as installed
#   oclgrind        any diagnostic fails the run
#   host            none at all
# CLPOOL_TEST_ON, if set, replaces pocl with the implementation whose ICD library it names.
set -euo pipefail

implementation=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/vendors"
export OCL_ICD_VENDORS=$scratch/vendors
unset CLPOOL_DEVICE CLPOOL_RECORD OCL_ICD_FILENAMES OPENCL_LAYERS

# Registers the first of the given libraries, or .icd files, that exists.
register() {
    local path
    for path in "$@"; do
        [[ -e $path ]] || continue
        if [[ $path == *.icd ]]; then cat "$path"; else echo "$path"; fi >"$OCL_ICD_VENDORS/only.icd"
        return
    done
    echo "$implementation is not installed; run scripts/setup.sh tests" >&2
    exit 1
}

case $implementation in
host) ;;
pocl)
    if [[ -n ${CLPOOL_TEST_ON-} ]]; then
        echo "$CLPOOL_TEST_ON" >"$OCL_ICD_VENDORS/only.icd"
    else
        register /etc/OpenCL/vendors/pocl.icd
    fi
    ;;
rusticl)
    register /etc/OpenCL/vendors/rusticl.icd
    export RUSTICL_ENABLE=llvmpipe
    ;;
oclgrind)
    register /usr/{,local/}lib{,64,/*}/{,oclgrind/}liboclgrind-rt-icd.so
    ;;
*)
    echo "unknown implementation: $implementation" >&2
    exit 2
    ;;
esac

if [[ $implementation != oclgrind ]]; then
    "$@"
    exit
fi

# Oclgrind truncates its log whenever a context opens it, so it gets a pipe, which keeps everything.
mkfifo "$scratch/pipe"
cat "$scratch/pipe" >"$scratch/diagnostics" &
exec 9>"$scratch/pipe"
status=0
OCLGRIND_LOG=$scratch/pipe "$@" 9>&- || status=$?
exec 9>&-
wait
if [[ -s $scratch/diagnostics ]]; then
    echo "Oclgrind reported:" >&2
    head -n 100 "$scratch/diagnostics" >&2
    exit 1
fi
exit "$status"
