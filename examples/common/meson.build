embed_kernel = generator(find_program('embed.sh'),
  arguments: '@INPUT@', output: '@PLAINNAME@.c', capture: true)

example_dep = declare_dependency(
  link_with: static_library('example', 'example.c', c_args: strict_args, dependencies: clpool_dep),
  include_directories: include_directories('.'),
  dependencies: clpool_dep)
