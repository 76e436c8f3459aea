opencl_sources += files(
  'api/arena.c', 'api/buffer.c', 'api/config.c', 'api/malloc.c', 'api/pinned.c', 'api/pool.c',
  'api/slice.c', 'api/svm.c',
  'allocate.c', 'collect.c', 'free.c', 'inspect.c', 'locate.c', 'mapping.c', 'owned.c', 'resize.c',
  'shortage.c',
  'thread/cache.c', 'thread/class.c', 'thread/directory.c', 'thread/shard.c', 'thread/slabs.c',
  'thread/slot.c',
  'order/fence.c', 'order/lane.c', 'order/order.c', 'order/poll.c', 'order/waiter.c',
  'store/block.c', 'store/chunk.c', 'store/growth.c', 'store/handle.c', 'store/hole.c',
  'store/store.c',
  'backend/opencl.c', 'backend/simulated.c',
  'debug/debug.c', 'debug/recorder.c')
