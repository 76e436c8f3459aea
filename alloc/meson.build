# Each part adds its files to one of these. The first list needs no OpenCL.
core_sources = files('base/error.c', 'base/lock.c', 'base/map.c', 'base/os.c', 'base/status.c')
opencl_sources = files('device/device.c', 'device/quirks.c', 'device/select.c',
                       'device/suits.c')
foreach part : ['range', 'pack', 'layout', 'program', 'pool', 'heap']
  subdir(part)
endforeach

# Threads run our destructors when they exit, so the code must outlive a dlclose.
keep_loaded = cc.get_supported_link_arguments('-Wl,-z,nodelete')

libclpool = both_libraries('clpool', core_sources, opencl_sources,
  # gcc packs neighbouring stores into vectors, which only lengthens the allocator's hot paths.
  c_args: strict_args + cc.get_supported_arguments('-fno-tree-slp-vectorize'),
  include_directories: [public_include, private_include],
  dependencies: [opencl, threads],
  gnu_symbol_visibility: 'hidden',
  link_args: keep_loaded,
  version: meson.project_version(),
  install: not get_option('python'))

# The library as users link it.
clpool_dep = declare_dependency(
  link_with: get_option('default_library') == 'static' ? libclpool.get_static_lib()
                                                       : libclpool.get_shared_lib(),
  include_directories: public_include,
  dependencies: [opencl, threads])
meson.override_dependency('clpool', clpool_dep)

# The library with its private functions, for the command, the layer and the tests.
clpool_private_dep = declare_dependency(
  link_with: libclpool.get_static_lib(),
  include_directories: [public_include, private_include],
  dependencies: [opencl, threads])

# The Python package holds the library, and nothing else goes into its wheel.
if get_option('python')
  subdir_done()
endif

install_subdir('../include/clpool', install_dir: get_option('includedir'))
pkgconfig = import('pkgconfig')
pkgconfig.generate(libclpool,
  description: 'Packed, pooled device memory for OpenCL',
  requires: opencl)

subdir('jemalloc')
subdir('layer')
if jansson.found()
  subdir('cli')
endif
