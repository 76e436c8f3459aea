bench_harness_dep = declare_dependency(
  link_with: static_library('harness', 'harness/harness.c', 'harness/workload.c',
    c_args: strict_args, include_directories: private_include, dependencies: [clpool_dep, libm]),
  include_directories: [include_directories('.'), private_include],
  dependencies: [clpool_dep, libm])

# Each suite is a program named bench-SUITE, and adds itself to this list.
bench_programs = []
foreach suite : ['peers', 'access', 'pack', 'host', 'driver', 'layer', 'heap', 'plan', 'transfers']
  subdir(suite)
endforeach
