example_q4 = executable('q4', 'q4.c', embed_kernel.process('q4.cl'),
  c_args: strict_args, dependencies: [example_dep, libm])
