bench_programs += executable('bench-access', 'main.c', 'bits.c', 'contest.c', 'convert.c',
  'kernels.c', 'setup.c',
  c_args: strict_args,
  dependencies: bench_harness_dep)
