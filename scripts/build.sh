#!/usr/bin/env bash
# Usage: scripts/build.sh FOLDER [MESON OPTION]... [-- TARGET...]
# Configures a build folder, afresh if it exists so that new packages are found, and builds it.
# It prints nothing unless that fails.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$1
shift
options=()
while (($#)) && [[ $1 != -- ]]; do
    options+=("$1")
    shift
done
shift || true
[[ -e $folder/build.ninja ]] && options+=(--reconfigure)

if ! log=$(meson setup "${options[@]}" "$folder" 2>&1 && ninja -C "$folder" "$@" 2>&1); then
    tail -n 80 <<<"$log" >&2
    exit 1
fi
