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

# Clang's sanitizers replace a C program's free but not its `new`, which the driver would then get
# from jemalloc.
sanitized_new = []
if get_option('b_sanitize') != 'none' and cc.get_id() == 'clang'
  sanitized_new = ['-fsanitize-link-c++-runtime', '-lstdc++']
endif

clpool_jemalloc_dep = declare_dependency(
  link_with: get_option('default_library') == 'static' ? libclpool_jemalloc.get_static_lib()
                                                       : libclpool_jemalloc.get_shared_lib(),
  link_args: sanitized_new,
  dependencies: [clpool_dep, jemalloc])
meson.override_dependency('clpool-jemalloc', clpool_jemalloc_dep)

pkgconfig.generate(libclpool_jemalloc,
  description: 'A jemalloc arena in the shared virtual memory of a clpool pool',
  requires: ['clpool', jemalloc])
