#!/usr/bin/env bash
# Usage: scripts/setup.sh examples|install|tests|bench|python|windows|arm|ci...
# Installs what these need and is missing, on Debian and Ubuntu. Elsewhere it lists what is needed.
set -euo pipefail

build=(python3 gcc libc6-dev meson ninja-build pkg-config ocl-icd-opencl-dev opencl-c-headers)
command=(libjansson-dev libcsv-dev libclang-dev)
tests=(clang g++ git cmake groff-base binutils libcriterion-dev libjemalloc-dev opencl-clhpp-headers
    libboost-dev pocl-opencl-icd mesa-opencl-icd oclgrind assimp-testmodels clblast-tests)
bench=(g++ libjemalloc-dev libmimalloc-dev python3-pyopencl python3-cffi)
python=(git python3-{dev,venv,pip,build,mesonpy,cffi,pyopencl,mako,pytest} patchelf pocl-opencl-icd
    mesa-opencl-icd)
windows=(clang g{cc,++}-mingw-w64-x86-64-win32 wine wine64 opencl-clhpp-headers pocl-opencl-icd)
arm=(clang binutils-aarch64-linux-gnu lib{c6-dev,gcc-12-dev}-arm64-cross qemu-user)
ci=(clang-format clang-tidy libclang-rt-dev abigail-tools gcovr shellcheck mypy black flake8)

wanted=()
for purpose in "${@:-examples}"; do
    case $purpose in
    examples) wanted+=("${build[@]}") ;;
    install) wanted+=("${build[@]}" "${command[@]}" libjemalloc-dev) ;;
    tests) wanted+=("${build[@]}" "${command[@]}" "${tests[@]}") ;;
    bench) wanted+=("${build[@]}" "${command[@]}" "${bench[@]}") ;;
    python) wanted+=("${build[@]}" "${python[@]}") ;;
    windows) wanted+=("${build[@]}" "${windows[@]}") ;;
    arm) wanted+=("${build[@]}" "${arm[@]}") ;;
    ci) wanted+=("${ci[@]}" "${bench[@]}" gcc-multilib mingw-w64-x86-64-dev) ;;
    *)
        echo "setup.sh: '$purpose' is none of examples, install, tests, bench, python, windows, arm and ci" >&2
        exit 2
        ;;
    esac
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. You need an OpenCL driver or PoCL," >&2
    echo "and the equivalents of: ${wanted[*]}" >&2
    exit 0
fi

install() {
    local missing=() package sudo=()
    for package in $(printf '%s\n' "$@" | sort -u); do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || {
            echo "setup.sh: that needs root, and there is no sudo" >&2
            exit 1
        }
        sudo=(sudo)
    fi
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# A driver can be installed and still have no device, so the loader is asked.
has_device() {
    local probe found=0
    probe=$(mktemp)
    cc -x c -o "$probe" - -lOpenCL <<'C' && "$probe" 2>/dev/null || found=1
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
int main(void)
{
    cl_platform_id platforms[32];
    cl_uint count = 0, devices = 0;
    clGetPlatformIDs(32, platforms, &count);
    for (cl_uint i = 0; i < count && i < 32 && !devices; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, 0, &devices);
    return !devices;
}
C
    rm -f "$probe"
    return "$found"
}

install "${wanted[@]}"
has_device || install pocl-opencl-icd
