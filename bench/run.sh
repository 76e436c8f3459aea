#!/usr/bin/env bash
# The one benchmark command. This builds, unless --build names a folder, and run_all.py does the rest.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

# Debian's PyOpenCL is for the system's Python, which need not be the first on PATH.
python=${PYTHON:-/usr/bin/python3}
command -v "$python" >/dev/null || python=${PYTHON:-python3}

for argument in "$@"; do
    case $argument in
    --build | --build=* | -h | --help) exec "$python" -B "$root/bench/run_all.py" "$@" ;;
    esac
done

# A mistyped option should not cost a build.
if command -v "$python" >/dev/null; then
    "$python" -B "$root/bench/run_all.py" --check-options "$@"
fi

build=$root/build-bench
"$root/scripts/setup.sh" bench python >&2
echo "Building in $build" >&2
"$root/scripts/build.sh" "$build" --buildtype=release \
    -Dbench=enabled -Dtests=disabled -Dexamples=disabled -Dlibclang=disabled
"$python" -m pip install --quiet --no-index --no-deps --no-build-isolation --upgrade \
    --target "$build/site" "$root" >&2 || echo "The Python package could not be built." >&2
export PYTHONPATH=$build/site${PYTHONPATH:+:$PYTHONPATH}
exec "$python" -B "$root/bench/run_all.py" --build "$build" "$@"
