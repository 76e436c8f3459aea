opencl_sources += [
  files('heap.c', 'mirror.c', 'span.c', 'sweeper.c'),
  custom_target('heap-header', command: embed,
    input: '../../include/clpool/heap.h', output: 'heap_header.c', depfile: 'heap_header.d'),
  custom_target('heap-sweep', command: embed,
    input: 'sweep.cl', output: 'heap_sweep.c', depfile: 'heap_sweep.d'),
]
