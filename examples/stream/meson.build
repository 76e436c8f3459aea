example_stream = executable('stream', 'stream.c', embed_kernel.process('stream.cl'),
  c_args: strict_args, dependencies: example_dep)
