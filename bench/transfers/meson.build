bench_programs += executable('bench-transfers', 'main.c', c_args: strict_args,
  dependencies: bench_harness_dep)
