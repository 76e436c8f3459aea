fuzz_targets = {
  'layout': {'sources': ['layout.c', 'features.c', 'table.c']},
  # Counting the edges in the model's loops would take most of the time, and teach nothing.
  'pool': {'sources': ['blocks.c', 'commands.c', 'model.c', 'pool.c'],
           'c_args': '-fno-sanitize=fuzzer-no-link',
           'link_args': '-Wl,--wrap=clp_nap'},
}
if is_variable('trace_reader_sources')
  fuzz_targets += {'trace': {'sources': ['trace.c', trace_reader_sources],
                             'dependencies': trace_reader_deps}}
endif

tests_include_dep = declare_dependency(include_directories: '..')

# scripts/fuzz.sh makes a build with libFuzzer. Any other replays the inputs in data/.
foreach name, target : fuzz_targets
  dependencies = [clpool_private_dep, tests_include_dep, target.get('dependencies', [])]
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz-' + name, target['sources'],
      c_args: target.get('c_args', []),
      link_args: ['-fsanitize=fuzzer', target.get('link_args', [])],
      dependencies: dependencies)
  else
    test_runs += {
      'name': 'fuzz-' + name,
      'program': executable('test-fuzz-' + name, 'replay.c', target['sources'],
        c_args: '-DINPUTS="@0@"'.format(meson.current_source_dir() / 'data' / name),
        link_args: target.get('link_args', []),
        dependencies: [dependencies, criterion]),
    }
  endif
endforeach
