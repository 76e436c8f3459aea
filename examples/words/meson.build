example_words = executable('words', 'words.c', embed_kernel.process('words.cl'),
  c_args: strict_args, dependencies: example_dep)
