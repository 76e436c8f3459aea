example_arrays = executable('arrays', 'arrays.c', embed_kernel.process('arrays.cl'),
  c_args: strict_args, dependencies: example_dep)
