layer_inject = shared_library('layer-inject', 'inject.c',
  dependencies: opencl.partial_dependency(compile_args: true, includes: true))

# The layer's own objects, whose host allocations the linker sends through inject.c.
layer_objects = []
foreach file : layer_files
  if file != 'pools.c'
    layer_objects += layer.extract_objects(file)
  endif
endforeach
layer_fallible = shared_module('layer-fallible', 'restart.c',
  objects: layer_objects,
  dependencies: clpool_private_dep,
  link_with: layer_inject,
  gnu_symbol_visibility: 'hidden',
  link_args: [layer_link_args,
              '-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=realloc,--wrap=free'])

layer_faults = executable('test-layer-faults', 'sweep.c', 'workloads.c', '../fixture.c',
  link_with: layer_inject,
  dependencies: [test_support_dep, libdl])
foreach name, part : {
  'layer-faults': {'on': ['pocl'], 'args': []},
  'layer-faults-buffers': {'on': ['rusticl'], 'args': ['--filter', 'faults/*']},
}
  test_runs += {
    'name': name,
    'program': layer_faults,
    'args': part['args'],
    'on': part['on'],
    'env': layer_env + {
      'INJECT': layer_inject.full_path(),
      'LAYER': layer_fallible.full_path(),
    },
    'depends': [layer_fallible, layer_spy],
  }
endforeach
