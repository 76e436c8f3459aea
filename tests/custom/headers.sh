#!/usr/bin/env bash
# Usage: headers.sh c|c++ INCLUDE_FOLDER LEAVE_OUT COMPILER [ARGUMENT]...
# Compiles each public header but Boost.Compute's alone, for every OpenCL target version; as C++, also
# all of them before and after CL/opencl.hpp.
# LEAVE_OUT names a header whose own dependency is missing, or is "none".
set -euo pipefail

language=$1 include=$2 leave_out=$3
shift 3
standard=c11
[[ $language == c ]] || standard=c++17
compiler=("$@" -x "$language" "-std=$standard" -I "$include" -fsyntax-only
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wcast-qual -Wundef -Werror)

# Compiles standard input. The first argument says what it is; the rest go to the compiler.
compile() {
    local what=$1
    shift
    "${compiler[@]}" "$@" - || {
        echo "$what does not compile as $standard with $*" >&2
        exit 1
    }
}

includes() {
    printf '#include <%s>\n' "$@"
}

headers=()
for path in "$include"/clpool/*.h "$include"/clpool/{clpool,heap}.hpp; do
    name=${path##*/}
    [[ $name == "$leave_out" || ($name == *.hpp && $language == c) ]] || headers+=("clpool/$name")
done

for version in 120 200 210 220 300; do
    target=-DCL_TARGET_OPENCL_VERSION=$version
    for header in "${headers[@]}"; do
        includes "$header" "$header" stddef.h | compile "$header" "$target"
    done
    [[ $language == c++ ]] || continue

    # The bindings choose the target themselves when it is not given.
    bindings=("-DCL_HPP_TARGET_OPENCL_VERSION=$version" "-DCL_HPP_MINIMUM_OPENCL_VERSION=$version")
    use='cl::Buffer share(const clp::buffer &b) { return b.cl_buffer(); }
         cl_int pass(cl::Kernel &k, const clp::buffer &b) { return k.setArg(0, b); }
         template class clp::allocator<int>;'
    { includes "${headers[@]}" CL/opencl.hpp && echo "$use"; } |
        compile "clpool before opencl.hpp" "${bindings[@]}"
    { includes CL/opencl.hpp "${headers[@]}" && echo "$use"; } |
        compile "clpool after opencl.hpp" "${bindings[@]}" "$target"
done

{ includes clpool/range.h && printf '#ifdef CL_SUCCESS\n#error it includes OpenCL\n#endif\n'; } |
    compile "clpool/range.h without OpenCL"
echo "${#headers[@]} headers compile as $standard"
