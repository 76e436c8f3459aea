example_bmp = executable('bmp', 'bmp.c', embed_kernel.process('bmp.cl'),
  c_args: strict_args, dependencies: example_dep)
