#!/usr/bin/env bash
# Usage: scripts/test-old-clang.sh
# Compiles the device headers with clang 8, which stands in for NVIDIA's compiler where there is no
# GPU: both refuse things that later ones take. It installs that from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$PWD/build-old-clang
if [[ ! -x $prefix/bin/clang ]]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "test-old-clang.sh: it needs micromamba, mamba or conda on PATH" >&2
        exit 1
    }
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge clang=8
fi
scripts/build.sh build -- tests/access/records.h

for checks in -UCLP_CHECKED -DCLP_CHECKED; do
    "$prefix/bin/clang" -xcl -cl-std=CL1.2 -target nvptx64-nvidia-nvcl \
        -Xclang -finclude-default-header -fsyntax-only -Werror \
        -Iinclude -Itests/access/data -Ibuild/tests/access "$checks" - <<'KERNEL'
#include <clpool/heap.h>

#include "awkward.h"
#include "chain.h"
#include "known.h"

kernel void use(global uchar *p, global void *heap, local uchar *near)
{
    CLP_STAGE(Tight, stage, 64);
    CLP_GROUP_SET_RECORD(Tight, p, 0, 64, stage, CLP_GET_RECORD(Tight, p, 99));
    *CLP_ADDRESS(Natural, key, near, 0) = awkward(p);
    CLP_FREE(heap, CLP_ALLOC(heap, 12, 4));
}
KERNEL
done
echo "The device headers compile with clang 8."
