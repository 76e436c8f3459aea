# Each part adds its files to one of these. The first list needs no OpenCL.
core_sources = files('base/error.c', 'base/lock.c', 'base/map.c', 'base/status.c',
                     on_windows ? 'base/os/windows.c' : 'base/os/posix.c')
opencl_sources = files('device/device.c', 'device/loader.c', 'device/quirks.c',
                       'device/select.c', 'device/suits.c')
foreach part : ['range', 'pack', 'layout', 'program', 'pool', 'heap']
  subdir(part)
endforeach

# Threads run our destructors when they exit, so the code must outlive a dlclose.
keep_loaded = cc.get_supported_link_arguments('-Wl,-z,nodelete')

# Both libraries are made of the same objects, so on Windows a list says what the DLL exports.
static_args = on_windows ? ['-DCLP_STATIC'] : []
exports = not on_windows ? {} : {'vs_module_defs': custom_target('exports',
  command: [find_program('python3'), files('exports.py'), '@OUTPUT@', '@DEPFILE@',
            meson.project_source_root() / 'include/clpool'],
  output: 'clpool.def', depfile: 'clpool.d')}

libclpool = both_libraries('clpool', core_sources, opencl_sources,
  # gcc packs neighbouring stores into vectors, which only lengthens the allocator's hot paths.
  c_args: strict_args + static_args + cc.get_supported_arguments('-fno-tree-slp-vectorize'),
  include_directories: [public_include, private_include],
  dependencies: [opencl, system],
  gnu_symbol_visibility: 'hidden',
  link_args: on_windows ? ['-static-libgcc'] : keep_loaded,
  version: meson.project_version(),
  install: not get_option('python'),
  kwargs: exports)

# The library as users link it.
static = get_option('default_library') == 'static'
clpool_dep = declare_dependency(
  link_with: static ? libclpool.get_static_lib() : libclpool.get_shared_lib(),
  compile_args: static ? static_args : [],
  include_directories: public_include,
  dependencies: [opencl, threads])
meson.override_dependency('clpool', clpool_dep)

# The library with its private functions, for the command, the layer and the tests.
clpool_private_dep = declare_dependency(
  link_with: libclpool.get_static_lib(),
  compile_args: static_args,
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

if on_windows
  subdir_done()
endif
subdir('jemalloc')
subdir('layer')
if jansson.found()
  subdir('cli')
endif
