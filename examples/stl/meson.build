example_stl = executable('stl', 'stl.c', embed_kernel.process('stl.cl'),
  c_args: strict_args, dependencies: example_dep)
