test_runs += {
  'name': 'pack',
  'program': executable('test-pack', 'pack.c', dependencies: test_support_dep),
}
test_runs += {
  'name': 'pack-arrays',
  'program': executable('test-pack-arrays', 'arrays.c', dependencies: test_support_dep),
  'on': everywhere,
}
