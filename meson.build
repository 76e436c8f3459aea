project('clpool', 'c',
  version: '0.2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized',
                    'b_ndebug=if-release'])

cc = meson.get_compiler('c')
have_cpp = not meson.is_subproject() and add_languages('cpp', required: false, native: false)
if have_cpp
  # Not a default option: meson drops that if the compiler is installed after the first setup.
  add_project_arguments('-std=c++17', language: 'cpp')
endif

add_project_arguments('-D_GNU_SOURCE', '-DCL_TARGET_OPENCL_VERSION=300',
  '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS', language: 'c')

on_windows = host_machine.system() == 'windows'

# For all code but the tests. mingw's isfinite draws a warning for every double.
strict_args = cc.get_supported_arguments('-Wpedantic', '-Wconversion', '-Wsign-conversion',
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wcast-qual', '-Wwrite-strings',
  '-Wformat=2', '-Wundef', '-Wvla', on_windows ? '-Wno-float-conversion' : [])

# As a subproject, only the library is built unless more is asked for. Windows has the examples too.
want = {}
foreach name : ['tests', 'cli', 'libclang', 'jemalloc', 'layer', 'examples', 'bench']
  want += {name: get_option(name).disable_auto_if(meson.is_subproject()).require(
    not on_windows or name in ['tests', 'examples'], error_message: 'it is not ported to Windows')}
endforeach

opencl = dependency('OpenCL')
threads = dependency('threads')
libm = cc.find_library('m', required: false)
libdl = cc.find_library('dl', required: false)
system = on_windows ? [] : [threads, libdl]
jansson = dependency('jansson', required: want['cli'])
jemalloc = dependency('jemalloc', version: '>= 5.3', required: want['jemalloc'])
criterion = dependency('criterion', required: meson.is_cross_build() ? false : want['tests'])

public_include = include_directories('include')
private_include = include_directories('alloc')
fs = import('fs')

subdir('alloc')
subdir(get_option('python') ? 'python' : 'cmake')
if want['examples'].allowed()
  subdir('examples')
endif
if want['bench'].allowed()
  subdir('bench')
endif
if meson.is_cross_build() and want['tests'].enabled()
  subdir('tests/cross')
elif criterion.found() and want['tests'].allowed()
  subdir('tests')
endif
