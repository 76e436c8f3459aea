# Built from the sources that need no OpenCL, with neither its headers nor its loader.
layout_tables = files('tables.c')
layout_tests = [files('fields.c', 'host.c', 'offsets.c', 'refusals.c'), layout_tables]
test_runs += {
  'name': 'layout',
  'program': executable('test-layout', layout_tests, core_sources,
    include_directories: [public_include, private_include],
    dependencies: [criterion, threads]),
}
