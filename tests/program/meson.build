test_runs += {
  'name': 'program',
  'program': executable('test-program', 'build.c', 'check.c', 'faults.c', access_support,
    layout_tables, dependencies: test_support_dep),
  'on': everywhere,
}

test_runs += {
  'name': 'program-devices',
  'program': executable('test-program-devices', 'devices.c', access_support, layout_tables,
    link_args: '-Wl,--wrap=clGetDeviceInfo', dependencies: test_support_dep),
  'on': ['pocl'],
}
