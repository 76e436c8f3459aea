if not is_variable('layer')
  subdir_done()
endif

layer_play = executable('layer-play',
  'play/commands.c', 'play/main.c', 'play/objects.c', 'play/stage.c', 'play/svm.c',
  dependencies: clpool_private_dep)
layer_spy = shared_module('layer-spy', 'spy.c',
  dependencies: [opencl.partial_dependency(compile_args: true, includes: true), threads])
layer_env = {
  'LAYER': layer.full_path(),
  'SPY': layer_spy.full_path(),
  'PLAY': layer_play.full_path(),
}

layer_tests = {}
foreach name, part : {
  'layer': {'sources': ['fixture.c', 'drivers.c', 'limits.c', 'reuse.c', 'unusual.c', 'zero.c'],
            'on': everywhere},
  'layer-concurrent': {'sources': ['fixture.c', 'concurrent.c'], 'on': ['pocl', 'rusticl']},
  'layer-svm': {'sources': ['fixture.c', 'svm.c'], 'on': ['pocl']},
  'layer-differential': {'sources': ['differential.c'], 'on': everywhere},
}
  layer_tests += {
    name: executable('test-' + name, part['sources'], dependencies: [test_support_dep, libdl]),
  }
  test_runs += {
    'name': name,
    'program': layer_tests[name],
    'on': part['on'],
    'env': layer_env,
    'depends': [layer, layer_spy, layer_play],
  }
endforeach

subdir('faults')

if jansson.found()
  layer_sample = executable('layer-sample', 'sample.c', dependencies: clpool_private_dep)
  test_runs += {
    'name': 'run-command',
    'program': executable('test-run-command', 'command.c', 'sources.c',
                          dependencies: [test_support_dep, libdl]),
    'on': everywhere,
    'env': layer_env + {
      'CLPOOL': cli.full_path(),
      'SAMPLE': layer_sample.full_path(),
      'BINDIR': get_option('bindir'),
      'LIBDIR': get_option('libdir'),
    },
    'depends': [cli, layer, layer_sample],
  }
  test_runs += {
    'name': 'layer-real-program',
    'program': files('programs.sh'),
    'args': [cli, 'xdot'],
    'on': ['pocl'],
    'depends': layer,
  }
endif
