pool_fixture_dep = declare_dependency(
  link_with: static_library('fixture', 'fixture.c', dependencies: test_support_dep),
  dependencies: test_support_dep)

# Where a test loops over the kinds of memory, SVM is among them wherever the device has it.
pool_programs = {
  'pool': {'on': everywhere,
           'sources': ['arena.c', 'blocks.c', 'debug.c', 'limits.c', 'mistakes.c', 'owned.c',
                       'pinned.c', 'realloc.c', 'record.c']},
  # Oclgrind runs a queue's commands inside clFlush, so none can be held back there.
  'pool-order': {'on': ['pocl', 'rusticl'], 'sources': ['order.c', 'queues.c', 'stress.c'],
                 'c_args': '-DON_DRIVER'},
  'pool-failed-events': {'on': ['pocl'], 'sources': ['failed.c']},
  'pool-svm': {'on': ['pocl'], 'sources': ['map_block.c', 'svm.c']},
  'pool-no-svm': {'on': ['rusticl', 'oclgrind'], 'sources': ['no_svm.c']},
  'pool-two-devices': {'on': ['pocl'], 'sources': ['devices.c'],
                       'env': {'POCL_DEVICES': 'pthread pthread'}},
  'pool-simulated': {'on': ['host'],
                     'sources': ['check.c', 'costs.c', 'holding.c', 'map.c', 'order.c', 'shards.c',
                                 'simulated.c', 'slabs.c', 'threads.c', 'vendors.c', 'waiting.c']},
}
foreach name, program : pool_programs
  test_runs += program + {
    'name': name,
    'program': executable('test-' + name, program['sources'],
      c_args: program.get('c_args', []),
      dependencies: pool_fixture_dep),
  }
endforeach
