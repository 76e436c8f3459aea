fixture_dep = declare_dependency(
  link_with: static_library('fixture', 'fixture.c', dependencies: test_support_dep),
  dependencies: test_support_dep)

test_runs += {
  'name': 'malloc',
  'program': executable('test-malloc', 'malloc.c', dependencies: fixture_dep),
  'on': ['pocl'],
}

# The arena's library comes first, so that a test uses the same shared libclpool as it does.
arena_deps = jemalloc.found() ? [clpool_jemalloc_dep, fixture_dep] : [fixture_dep]
if jemalloc.found()
  foreach name : ['arena', 'arena_threads', 'arena_options']
    test_runs += {
      'name': 'jemalloc-' + name.replace('_', '-'),
      'program': executable('test-' + name.replace('_', '-'), name + '.c', dependencies: arena_deps),
      'on': ['pocl'],
    }
  endforeach
  test_runs += {
    'name': 'jemalloc-arena-faults',
    'program': executable('test-arena-faults', 'arena_faults.c',
      link_with: libclpool_jemalloc.get_static_lib(),
      link_args: ['-Wl,--wrap=malloc,--wrap=realloc,--wrap=mallocx', sanitized_new],
      dependencies: [clpool_dep, jemalloc, fixture_dep]),
    'on': ['pocl'],
  }
endif

test_runs += {
  'name': 'allocators-without-svm',
  'program': executable('test-no-svm', 'no_svm.c',
    c_args: jemalloc.found() ? ['-DHAVE_JEMALLOC'] : [], dependencies: arena_deps),
  'on': ['rusticl', 'oclgrind'],
}

languages = {'c': cc}
if have_cpp
  languages += {'c++': meson.get_compiler('cpp')}
  test_runs += {
    'name': 'cpp-containers',
    'program': executable('test-containers', 'containers.cpp', dependencies: fixture_dep),
    'on': ['pocl'],
  }
  test_runs += {
    'name': 'cpp-buffer',
    'program': executable('test-cpp-buffer', 'buffer.cpp', dependencies: fixture_dep),
    'on': everywhere,
  }
  if languages['c++'].has_header('boost/compute/core.hpp')
    test_runs += {
      'name': 'boost-compute',
      'program': executable('test-boost-compute', 'boost_compute.cpp', dependencies: fixture_dep),
      'on': ['pocl'],
    }
  endif
endif

header_args = []
foreach needed : [opencl, jemalloc]
  if needed.found()
    header_args += ['-idirafter',
                    needed.get_variable(pkgconfig: 'includedir', default_value: '/usr/include')]
  endif
endforeach
foreach language, compiler : languages
  test_runs += {
    'name': 'headers-as-' + language,
    'program': files('headers.sh'),
    'args': [language, meson.project_source_root() / 'include',
             jemalloc.found() ? 'none' : 'jemalloc.h', compiler.cmd_array(), header_args],
  }
endforeach

if is_variable('custom_examples')
  paths = []
  programs = []
  foreach name, program : custom_examples
    paths += '-DEXAMPLE_@0@="@1@"'.format(name.to_upper(), program.full_path())
    programs += program
  endforeach
  test_runs += {
    'name': 'custom-examples',
    'program': executable('test-custom-examples', 'examples.c',
                          c_args: paths, dependencies: test_support_dep),
    'on': ['pocl'],
    'depends': programs,
  }
endif
