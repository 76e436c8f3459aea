bench_programs += executable('bench-pack', 'pack.c',
  c_args: strict_args, dependencies: bench_harness_dep)
