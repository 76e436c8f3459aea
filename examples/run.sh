#!/usr/bin/env bash
# Usage: examples/run.sh [NODES]
# Installs what is missing, then builds and runs the main example. CLPOOL_DEVICE picks the device.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh examples
echo "Building in build/"
scripts/build.sh build -- examples/nodes/nodes
exec build/examples/nodes/nodes "$@"
