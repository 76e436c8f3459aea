opencl_sources += files(
  'alloc.c', 'arena.c', 'backend_opencl.c', 'backend_simulated.c', 'buffer.c', 'cache.c', 'chunk.c',
  'class.c', 'collect.c', 'config.c', 'fence.c', 'free.c', 'guard.c', 'handle.c', 'heap.c', 'index.c',
  'inspect.c', 'lane.c', 'locate.c', 'malloc.c', 'pool.c', 'debug/recorder.c', 'resize.c', 'shard.c',
  'slice.c', 'slot.c', 'small.c', 'suits.c', 'svm.c', 'table.c')
