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
  'program': executable('test-overhead', 'helpers.c', 'output.c', 'ratios.c', 'replay.c',
                        dependencies: [test_support_dep, jansson]),
}
test_runs += overhead_run + {
  'name': 'overhead-recording',
  'program': executable('test-overhead-recording', 'helpers.c', 'recording.c',
                        dependencies: [test_support_dep, jansson]),
  'on': ['pocl', 'rusticl'],
}
