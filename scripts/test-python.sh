#!/usr/bin/env bash
# Usage: scripts/test-python.sh [ARGUMENT OF pytest]...
# Installs the Python package outside the checkout and tests it, in two ways at once: from a wheel
# beside Debian's PyOpenCL, and from a git URL beside conda-forge's. It installs what it needs.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
conda=$root/build-python/conda
"$root/scripts/setup.sh" python

if [[ ! -e $conda/complete ]]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "test-python.sh: conda-forge's PyOpenCL needs micromamba, mamba or conda on PATH" >&2
        exit 1
    }
    rm -rf "$conda"
    "$installer" create --yes --quiet --prefix "$conda" --override-channels --channel conda-forge \
        'python >= 3.12' 'pyopencl >= 2026' mako cffi meson-python pip pytest mypy
    touch "$conda/complete"
fi

# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"
repository=$scratch/repository
export PIP_NO_INDEX=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1

# Enters a new folder with a new environment, which sees the packages of the given Python.
enter() {
    scratch=$scratch/$1
    mkdir "$scratch" && cd "$scratch"
    "$2" -m venv --system-site-packages --without-pip venv
    export PATH=$scratch/venv/bin:${2%/*}:$PATH
}

pytest_on() {
    "$root/tests/on.sh" "$1" python -m pytest -q -p no:cacheprovider "$root/tests/python" "${@:2}"
}

from_a_wheel() (
    enter debian /usr/bin/python3
    quietly git clone "$repository" sources
    quietly python -m build --wheel --no-isolation --outdir wheels sources
    rm -rf sources
    quietly python -m pip install wheels/clpool-*.whl
    pytest_on pocl "$@"
    pytest_on rusticl -k 'not same_results and not manual and not svm' "$@"
)

from_a_git_url() (
    enter conda-forge "$conda/bin/python"
    quietly python -m pip install --no-build-isolation "git+file://$repository"
    pytest_on pocl "$@"
    python -m mypy --strict --cache-dir "$conda/mypy" "$root/python/clpool"
)

from_a_git_url "$@" >conda.log 2>&1 &
second=$!
echo "With Debian's PyOpenCL:"
from_a_wheel "$@" &
status=0
wait $! || status=1
wait "$second" || status=1
echo "With conda-forge's:"
cat conda.log
exit "$status"
