#!/usr/bin/env bash
# The README's program, with clpool as a meson subproject from a git URL.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

the_program_runs_with_only_opencl_visible() {
    mkdir -p visible user/subprojects
    cp "$(pkg-config --variable=pcfiledir OpenCL)"/OpenCL*.pc visible
    cp program.c "$data/subproject/meson.build" user
    cat >user/subprojects/clpool.wrap <<WRAP
[wrap-git]
url = file://$scratch/repository
revision = main

[provide]
dependency_names = clpool
WRAP
    quietly env PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR="$scratch/visible" CMAKE=false CXX=false \
        meson setup --buildtype=plain user/build user
    cp log setup.log
    quietly ninja -C user/build
    prints_42 user/build/program
}

# libclang and libcsv have no pkg-config file, so they cannot be hidden; but nothing may ask for them.
nothing_optional_is_looked_for_or_built() {
    local found targets
    found=$(grep -iE '(jansson|jemalloc|criterion|csv|library clang|llvm-config).* found: ' setup.log || true)
    [[ -z $found ]] || fail "it looked for: $found"
    targets=$(meson introspect --targets user/build |
        python3 -c 'import json, sys; print(*sorted({t["name"] for t in json.load(sys.stdin) if t["type"] != "custom"}))')
    [[ $targets == "clpool program" ]] || fail "it built: $targets"
}

check the_program_runs_with_only_opencl_visible
check nothing_optional_is_looked_for_or_built
