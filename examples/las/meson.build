example_las = executable('las', 'las.c', embed_kernel.process('las.cl'),
  c_args: strict_args, dependencies: [example_dep, libm])
