heap_fixture_dep = declare_dependency(
  link_with: static_library('fixture', 'fixture.c', dependencies: test_support_dep),
  dependencies: test_support_dep)

test_runs += {
  'name': 'heap',
  'program': executable('test-heap', 'host.c', 'kernels.c', 'mistakes.c', 'stress.c', 'traffic.c',
    link_args: '-Wl,--wrap=clEnqueueReadBuffer,--wrap=clEnqueueWriteBuffer',
    dependencies: heap_fixture_dep),
  'on': everywhere,
}

if have_cpp
  test_runs += {
    'name': 'cpp-heap',
    'program': executable('test-cpp-heap', 'refs.cpp', dependencies: heap_fixture_dep),
    'on': everywhere,
  }
endif
