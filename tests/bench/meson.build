# Python cannot load a library that was built with a sanitizer, and the peers replace malloc.
if (want['bench'].allowed() and is_variable('trace_reader_sources') and
    get_option('b_sanitize') == 'none')
  bench_suites = []
  foreach program : bench_programs
    bench_suites += fs.name(program.full_path())
  endforeach
  test_runs += {
    'name': 'bench',
    'program': executable('test-bench', 'quick.c', dependencies: [test_support_dep, jansson]),
    'on': ['pocl'],
    'env': {
      'BENCH_RUN': meson.project_source_root() / 'bench/run.sh',
      'BENCH_BUILD': meson.project_build_root(),
      'BENCH_PROGRAMS': ' '.join(bench_suites),
    },
    'depends': [bench_programs, cli, libclpool.get_shared_lib()],
  }
endif
