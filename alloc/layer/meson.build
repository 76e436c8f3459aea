if not cc.has_header('CL/cl_layer.h', dependencies: opencl, required: want['layer'])
  subdir_done()
endif

layer_files = ['context.c', 'derived.c', 'driver.c', 'enqueue.c', 'entry.c', 'event.c', 'kernel.c',
  'memory.c', 'pools.c', 'queue.c', 'report.c', 'sources.c', 'svm.c', 'table.c',
  'tally.c', 'zero.c']
layer_link_args = [keep_loaded, cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL')]

# It never calls the loader, and takes only parts without OpenCL calls from the static library.
# Nothing of that is exported, since the program may use libclpool too.
layer = shared_library('clpool-layer', layer_files,
  c_args: strict_args,
  dependencies: clpool_private_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: layer_link_args,
  install: true)

layer_tally_sources = files('tally.c')
