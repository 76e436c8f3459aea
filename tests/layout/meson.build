# Built from the sources that need no OpenCL, with neither its headers nor its loader.
layout_tables = files('tables.c')
layout_tests = [files('host.c', 'offsets.c', 'refusals.c'), layout_tables]
test_runs += {
  'name': 'layout',
  'program': executable('test-layout', layout_tests, core_sources,
    include_directories: [public_include, private_include],
    dependencies: [criterion, threads]),
}

# The same tests, and so the same offsets, where pointers and size_t have 32 bits.
if cc.links('#include <errno.h>\nint main(void) { return 0; }', args: '-m32', name: '32-bit')
  test_runs += {
    'name': 'layout-32-bit',
    'program': executable('test-layout-32', 'bare/main.c', layout_tests, core_sources,
      c_args: '-m32',
      link_args: '-m32',
      override_options: ['b_sanitize=none', 'b_coverage=false'],
      include_directories: ['bare', public_include, private_include],
      dependencies: threads),
  }
elif host_machine.cpu_family() == 'x86_64'
  warning('layouts are not tested as 32-bit; that needs gcc-multilib')
endif
