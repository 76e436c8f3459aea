if not is_variable('trace_reader_sources')
  subdir_done()
endif

test_runs += {
  'name': 'trace-reader',
  'program': executable('test-trace-reader', 'reader.c', trace_reader_sources,
                        dependencies: [test_support_dep, trace_reader_deps]),
}

overhead_run = {'env': {'CLPOOL': cli.full_path()}, 'depends': cli}
test_runs += overhead_run + {
  'name': 'overhead',
  'program': executable('test-overhead', 'advice.c', 'helpers.c', 'output.c', 'plan.c', 'ratios.c',
                        'replay.c', dependencies: [test_support_dep, jansson]),
}

# The command's own objects, whose host allocations the linker sends through fallible.c.
cli_fallible = executable('clpool-fallible', 'fallible.c',
  objects: cli.extract_all_objects(recursive: false),
  dependencies: cli_deps,
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=open_memstream')
test_runs += {
  'name': 'overhead-faults',
  'program': executable('test-overhead-faults', 'helpers.c', 'faults.c',
                        dependencies: [test_support_dep, jansson]),
  'env': {'CLPOOL': cli_fallible.full_path()},
  'depends': cli_fallible,
}
test_runs += overhead_run + {
  'name': 'overhead-recording',
  'program': executable('test-overhead-recording', 'helpers.c', 'recording.c',
                        dependencies: [test_support_dep, jansson]),
  'on': ['pocl', 'rusticl'],
}
