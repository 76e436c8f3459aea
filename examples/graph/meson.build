example_graph = executable('graph', 'graph.c', embed_kernel.process('graph.cl'),
  c_args: strict_args, dependencies: example_dep)
