test_runs += {
  'name': 'pack',
  'program': executable('test-pack', 'pack.c', dependencies: test_support_dep),
}
