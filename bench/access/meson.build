bench_programs += executable('bench-access', 'main.c', 'contest.c', 'kernels.c',
  c_args: strict_args,
  dependencies: bench_harness_dep)
