#!/usr/bin/env bash
# Usage: tests/install/install.sh VERSION [jemalloc|layer|cli|libclang]...
# Installs the library and those optional parts from a `meson dist` tarball, and uses the result.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
version=$1
parts=" ${*:2} "
prefix=$scratch/prefix
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

has() { [[ $parts == *" $1 "* ]]; }
exports() { nm -D --defined-only --format=just-symbols "$1" | sort; }
with_libraries() { LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$@"; }

libraries=(clpool)
if has jemalloc; then libraries+=(clpool-jemalloc); fi

# Compiles SOURCE to ./program with the flags of PACKAGE, for shared or static linking.
build() {
    local source=$1 package=$2 linking=$3 flags
    if [[ $linking == static ]]; then
        flags=$(pkg-config --static --cflags --libs "$package" | sed -E 's/-l(clpool[-a-z]*)/-l:lib\1.a/g')
    else
        flags=$(pkg-config --cflags --libs "$package")
    fi
    # shellcheck disable=SC2086 # one word for each flag
    quietly "${CC:-cc}" -Wall -Werror "$source" $flags -o program
}

the_tarball_installs() {
    local part options=("-D"{tests,examples,bench,jemalloc,layer,cli,libclang}"=disabled")
    quietly meson setup "${options[@]}" dist repository
    quietly meson dist -C dist --no-tests --formats gztar
    tar -xf "dist/meson-dist/clpool-$version.tar.gz"
    for part in $parts; do options=("${options[@]/#-D$part=*/-D$part=enabled}"); done
    quietly meson setup --buildtype=plain --prefix="$prefix" --libdir=lib "${options[@]}" build "clpool-$version"
    quietly meson install -C build
    rm -rf build dist repository "clpool-$version" # nothing may lean on these
}

exactly_the_expected_files_are_installed() {
    local name
    {
        (cd "$sources" && find include -name '*.h' -o -name '*.hpp')
        for name in "${libraries[@]}"; do
            printf '%s\n' "lib/lib$name".{a,so,"so.${version%%.*}","so.$version"} "lib/pkgconfig/$name.pc"
        done
        printf '%s\n' lib/cmake/clpool/clpool{Config,ConfigVersion,Generate}.cmake
        if has layer; then echo lib/libclpool-layer.so; fi
        if has cli; then printf '%s\n' bin/clpool share/man/man1/clpool.1; fi
        if has libclang; then echo bin/clpool-layout; fi
    } | sort >expected
    find "$prefix" ! -type d -printf '%P\n' | sort | diff expected - || fail "other files are installed"
}

the_versions_agree() {
    local name macros
    for name in "${libraries[@]}"; do
        [[ $(pkg-config --modversion "$name") == "$version" ]] || fail "$name.pc has another version"
        [[ $(readelf -d "$prefix/lib/lib$name.so") == *"soname: [lib$name.so.${version%%.*}]"* ]] ||
            fail "lib$name has another soname"
    done
    macros=$(sed -nE 's/^#define CLP_VERSION_(MAJOR|MINOR|PATCH) //p' "$prefix/include/clpool/base.h" | paste -sd .)
    [[ $macros == "$version" ]] || fail "base.h says $macros"
    if has cli; then
        [[ $("$prefix/bin/clpool" --version) == "clpool $version" ]] || fail "clpool has another version"
    fi
}

only_our_names_are_exported() {
    local name
    for name in "${libraries[@]}"; do
        exports "$prefix/lib/lib$name.so" >>exported
        nm --extern-only --defined-only --format=just-symbols "$prefix/lib/lib$name.a" >>archived
    done
    if grep -v '^clp_' exported archived; then fail "these names may clash with a program's"; fi
    if has layer; then
        [[ $(exports "$prefix/lib/libclpool-layer.so" | xargs) == \
            "clDeinitLayer clGetLayerInfo clInitLayer clInitLayerWithProperties" ]] ||
            fail "the layer exports: $(exports "$prefix/lib/libclpool-layer.so")"
    fi
}

every_declared_function_is_exported() {
    local absent
    absent=$(sed -nE 's/^CLP_API [^(]*\b(clp_\w+)\(.*/\1/p' "$prefix"/include/clpool/*.h | grep -vxFf exported || true)
    if ! has jemalloc; then absent=$(grep -v ^clp_jemalloc_ <<<"$absent" || true); fi
    [[ -z $absent ]] || fail "not exported: $absent"
}

the_library_needs_only_libc_and_the_loader() {
    readelf -d "$prefix/lib/libclpool.so" | sed -nE 's/.*NEEDED.*\[(.*)\]/\1/p' >needed
    grep -q ^libOpenCL needed || fail "it does not link the loader"
    if grep -vE '^(libOpenCL\.|libc\.|libpthread\.|ld-)' needed; then fail "it needs more"; fi
}

the_program_runs_on_the_static_library() {
    build program.c clpool static
    [[ $(readelf -d program) != *libclpool* ]] || fail "it needs the shared library"
    prints_42 ./program
}

the_program_runs_on_the_shared_library() {
    build program.c clpool shared
    [[ $(with_libraries ldd program) == *"$prefix/lib/libclpool.so"* ]] || fail "it does not load ours"
    with_libraries prints_42 ./program
}

cmake_builds_c_and_cpp_programs_from_a_moved_prefix() {
    cp -a "$prefix" "copied here"
    cp -r "$data/cmake" user
    cp program.c user
    quietly cmake -G Ninja -S user -B user/build -DCMAKE_PREFIX_PATH="$scratch/copied here" -Dversion="$version"
    quietly cmake --build user/build --target shared static cpp
    if grep -F "$prefix/" user/build/build.ninja; then fail "it uses the first prefix"; fi
    [[ $(ldd user/build/shared) == *"copied here/lib/libclpool.so"* ]] || fail "it does not load ours"
    [[ $(readelf -d user/build/static) != *libclpool* ]] || fail "it needs the shared library"
    for program in shared static cpp; do prints_42 "user/build/$program"; done
    if cmake -S user -B user/later -DCMAKE_PREFIX_PATH="$prefix" -Dversion=999 >log 2>&1; then
        fail "it passes for a later version"
    fi
}

cmake_generates_a_header_again_when_an_included_file_changes() {
    local build=(cmake --build user/build --target generated)
    quietly "${build[@]}"
    prints_42 user/build/generated
    quietly "${build[@]}"
    if grep Building log; then fail "it compiled with nothing changed"; fi
    echo '#define LENGTH mistake' >user/length.h
    if "${build[@]}" >log 2>&1 || ! grep -q mistake log; then fail "it hid a mistake: $(cat log)"; fi
    echo '#define LENGTH 1' >user/length.h
    quietly "${build[@]}"
    [[ $(user/build/generated) == 9 ]] || fail "the header is stale"
}

a_program_links_the_jemalloc_library() {
    build "$data/arena.c" clpool-jemalloc shared
    with_libraries quietly ./program
    build "$data/arena.c" clpool-jemalloc static
    quietly ./program
}

the_command_generates_a_header_that_compiles() {
    echo 'typedef struct { uchar tag; ulong key; } Item;' >item.cl
    "$prefix/bin/clpool" generate item.cl --struct Item --layout packed >item.c
    echo 'int main(void) { return CLP_SIZEOF(Item) != 9; }' >>item.c
    build item.c clpool static
    quietly ./program
}

the_man_page_is_clean_and_names_every_option() {
    local command word
    groff -man -ww -Tascii -P-cbou "$prefix/share/man/man1/clpool.1" >page 2>warnings
    [[ ! -s warnings ]] || fail "$(cat warnings)"
    for command in $("$prefix/bin/clpool" --help | sed -nE 's/^  ([a-z]+) .*/\1/p'); do
        sed -nE "/^   clpool $command\$/,/^(   )?[a-zA-Z]/p" page >section
        [[ -s section ]] || fail "the man page lacks clpool $command"
        # A command that was left out of the build has no options to show.
        for word in $("$prefix/bin/clpool" "$command" --help | grep -E '^ +-' | grep -oE ' (--[a-z-]+|-[A-Z])\b'); do
            grep -qwe "$word" section || fail "the man page lacks $word of clpool $command"
        done
    done
}

the_command_finds_its_layer_even_after_a_move() {
    local home
    build program.c clpool static
    for home in "$prefix" "$scratch/moved here"; do
        [[ -e $home ]] || mv "$prefix" "$home"
        [[ $("$home/bin/clpool" run printenv OPENCL_LAYERS 2>log) == "$home/lib/libclpool-layer.so" ]] ||
            fail "it did not choose the layer in $home: $(cat log)"
        rm -f trace.csv
        prints_42 "$home/bin/clpool" run --record trace.csv ./program
        (($(wc -l <trace.csv) > 1)) || fail "the layer recorded nothing: $(cat log)"
    done
}

check the_tarball_installs
check exactly_the_expected_files_are_installed
check the_versions_agree
check only_our_names_are_exported
check every_declared_function_is_exported
check the_library_needs_only_libc_and_the_loader
check the_program_runs_on_the_static_library
check the_program_runs_on_the_shared_library
check cmake_builds_c_and_cpp_programs_from_a_moved_prefix
if has libclang; then check cmake_generates_a_header_again_when_an_included_file_changes; fi
if has jemalloc; then check a_program_links_the_jemalloc_library; fi
if has libclang; then check the_command_generates_a_header_that_compiles; fi
if has cli; then check the_man_page_is_clean_and_names_every_option; fi
if has cli && has layer; then check the_command_finds_its_layer_even_after_a_move; fi
