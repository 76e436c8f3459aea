# Built from the sources that need no OpenCL, with neither its headers nor its loader.
test_runs += {
  'name': 'range',
  'program': executable('test-range', 'range.c', 'slab.c', 'tlsf.c', core_sources,
    include_directories: [public_include, private_include],
    dependencies: [criterion, threads]),
}
