if jansson.found()
  test_runs += {
    'name': 'release-files',
    'program': executable('test-release-files', 'stored.c', dependencies: test_support_dep),
    'on': everywhere,
    'env': {
      'STORED': meson.current_source_dir() / 'data',
      'KERNEL_OPTIONS': '-I @0@/data -I @1@/include'.format(meson.current_source_dir(),
                                                            meson.project_source_root()),
      'CLPOOL': cli.full_path(),
    },
    'depends': cli,
  }
endif

# A plain program cannot load a library that was built with a sanitizer.
if jansson.found() and jemalloc.found() and get_option('b_sanitize') == 'none'
  test_runs += {
    'name': 'release-examples',
    'program': files('examples.sh'),
    'args': [libclpool.get_shared_lib(), libclpool_jemalloc.get_shared_lib()],
    'on': ['pocl'],
  }
endif
