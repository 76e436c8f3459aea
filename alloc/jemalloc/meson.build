if not jemalloc.found()
  subdir_done()
endif

# Without the PLT, a free that looks its size up makes one jump fewer.
libclpool_jemalloc = both_libraries('clpool-jemalloc', 'arena.c', 'caches.c', 'extents.c',
  c_args: [strict_args, cc.get_supported_arguments('-fno-plt')],
  include_directories: private_include,
  dependencies: [clpool_dep, jemalloc],
  gnu_symbol_visibility: 'hidden',
  link_args: keep_loaded,
  version: meson.project_version(),
  install: true)

clpool_jemalloc_dep = declare_dependency(
  link_with: get_option('default_library') == 'static' ? libclpool_jemalloc.get_static_lib()
                                                       : libclpool_jemalloc.get_shared_lib(),
  dependencies: [clpool_dep, jemalloc])
meson.override_dependency('clpool-jemalloc', clpool_jemalloc_dep)

pkgconfig.generate(libclpool_jemalloc,
  description: 'A jemalloc arena in the shared virtual memory of a clpool pool',
  requires: ['clpool', jemalloc])
