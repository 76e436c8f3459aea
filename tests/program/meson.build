test_runs += {
  'name': 'program',
  'program': executable('test-program', 'build.c', 'check.c', 'convert.c', 'faults.c',
    access_support, layout_tables, dependencies: [test_support_dep, libdl]),
  'on': everywhere,
}

test_runs += {
  'name': 'program-devices',
  'program': executable('test-program-devices', 'devices.c', access_support, layout_tables,
    link_args: '-Wl,--wrap=clGetDeviceInfo,--wrap=clGetPlatformInfo',
    dependencies: [test_support_dep, libdl]),
  'on': ['pocl'],
}
