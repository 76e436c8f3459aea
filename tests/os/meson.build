test_runs += {
  'name': 'os',
  'program': executable('test-os', 'threads.c', dependencies: test_support_dep),
}

old_loader = executable('test-old-loader', 'old_loader.c', dependencies: test_support_dep)
test_runs += {
  'name': 'old-loader',
  'program': files('old_loader.sh'),
  'args': [old_loader, libclpool.get_shared_lib(), jansson.found() ? cli : []],
  'on': ['pocl'],
}
