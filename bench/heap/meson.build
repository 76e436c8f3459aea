# CUDA's own malloc is a contender where its compiler is installed.
nvcc = find_program('nvcc', required: false)
cuda_malloc = []
if nvcc.found()
  cuda_malloc = custom_target('cuda-malloc', input: 'cuda.cu', output: 'libcuda-malloc.so',
    command: [nvcc, '-O2', '-shared', '-Xcompiler', '-fPIC', '-Xlinker', '-soname=libcuda-malloc.so',
              '-o', '@OUTPUT@', '@INPUT@'])
endif

bench_programs += executable('bench-heap', 'main.c',
  c_args: strict_args + (nvcc.found() ? ['-DHAVE_CUDA'] : []),
  link_with: cuda_malloc,
  dependencies: [bench_harness_dep, libdl])
