# The allocators that clpool is measured against. None is required: the mallocs are looked for when
# a benchmark runs, and VMA on the C++ compiler's include path (CPPFLAGS, for one).
peer_sources = files('mallocs.c')
peer_args = []

if have_cpp
  cpp = meson.get_compiler('cpp')
  if cpp.has_header('vulkan/vulkan.h') and (cpp.has_header('vk_mem_alloc.h') or
                                            cpp.has_header('vma/vk_mem_alloc.h'))
    peer_sources += files('vma.cpp')
    peer_args += '-DBENCH_HAVE_VMA'
  endif
endif

bench_peers_dep = declare_dependency(
  link_with: static_library('peers', peer_sources,
    c_args: strict_args, cpp_args: peer_args, dependencies: [bench_harness_dep, libdl]),
  compile_args: peer_args,
  dependencies: libdl)
