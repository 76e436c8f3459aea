# One example for each way of swapping clpool into a program's own allocation.
custom_examples = {
  'span': executable('span', 'span.c', c_args: strict_args, dependencies: clpool_dep),
}

if not cc.has_function('clSVMAlloc', dependencies: opencl) # the others need SVM
  subdir_done()
endif

if jemalloc.found()
  custom_examples += {
    'mallocx': executable('mallocx', 'mallocx.c', embed_kernel.process('mallocx.cl'),
      c_args: strict_args, dependencies: [example_dep, clpool_jemalloc_dep]),
  }
endif

if jansson.found()
  custom_examples += {
    'json': executable('json', 'json.c', embed_kernel.process('json.cl'),
      c_args: strict_args, dependencies: [example_dep, jansson]),
  }
endif

if have_cpp and meson.get_compiler('cpp').has_header('CL/opencl.hpp', dependencies: opencl)
  custom_examples += {
    'vectors': executable('vectors', 'vectors.cpp', embed_kernel.process('vectors.cl'),
      cpp_args: ['-Wconversion', '-Wshadow'], dependencies: example_dep),
  }
endif
