bench_programs += executable('bench-driver', 'main.c', 'threads.c', c_args: strict_args,
  dependencies: bench_harness_dep)
