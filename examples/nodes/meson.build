example_nodes = executable('nodes', 'nodes.c', embed_kernel.process('nodes.cl'),
  c_args: strict_args, dependencies: example_dep)
