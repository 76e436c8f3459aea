#!/usr/bin/env bash
# Usage: scripts/fuzz.sh [SECONDS [TARGET]...]
# Builds the targets of tests/fuzz (trace, layout, pool) with libFuzzer, AddressSanitizer and
# UndefinedBehaviorSanitizer, and runs each for SECONDS, going on from what earlier runs learnt.
# With no argument it makes a short run from a fixed seed, which is the same every time.
#
# A finding is saved in build-fuzz/findings. To see it again, pass it to build-fuzz/tests/fuzz/fuzz-*.
# Once it is fixed, move it to tests/fuzz/data/TARGET, named for what it shows: the tests replay it.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1-}
if [[ $# -gt 0 && ! $seconds =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: scripts/fuzz.sh [SECONDS [TARGET]...]" >&2
    exit 2
fi
targets=("${@:2}")
((${#targets[@]})) || targets=(trace layout pool)
declare -A short_runs=([trace]=100000 [layout]=10000 [pool]=3000)
build="build-fuzz"

# Tracing comparisons would take half the time. String and memory comparisons are still seen.
flags="-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp -fno-sanitize-recover=all"
CC=clang CXX=clang++ scripts/build.sh $build -Doptimization=1 -Db_sanitize=address,undefined \
    -Db_lundef=false -Dc_args="$flags" \
    -D{tests,cli}=enabled -D{libclang,jemalloc,layer,examples,bench}=disabled \
    -- "${targets[@]/#/tests/fuzz/fuzz-}"
mkdir -p $build/findings

# Random addresses change the course of a run. Some containers do not let them be turned off.
launcher=(setarch --addr-no-randomize)
"${launcher[@]}" true 2>/dev/null || launcher=(env)

status=0
for target in "${targets[@]}"; do
    if [[ $seconds ]]; then
        corpus=$build/corpus/$target
        options=(-max_total_time="$seconds")
    else
        corpus=$build/corpus/short
        options=(-seed=1 -runs="${short_runs[$target]}" -reload=0)
        rm -rf "$corpus"
    fi
    mkdir -p "$corpus"
    log=$build/$target.log
    if "${launcher[@]}" "$build/tests/fuzz/fuzz-$target" "${options[@]}" -max_len=2048 -timeout=30 \
        -artifact_prefix="$build/findings/$target-" "$corpus" "tests/fuzz/data/$target" 2>"$log"; then
        echo "$target: no finding; $(sed -nE 's/^#([0-9]+)\s+DONE +cov: ([0-9]+).*/\1 inputs reached \2 edges/p' "$log")"
    else
        grep -v '^#[0-9]' "$log" | tail -n 60 >&2
        status=1
    fi
done
exit $status
