bench_programs += executable('bench-plan', 'plan.c',
  c_args: strict_args, dependencies: bench_harness_dep)
