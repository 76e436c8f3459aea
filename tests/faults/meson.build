# The linker sends the library's calls to these functions through inject.c.
wrapped = [
  'malloc', 'calloc', 'aligned_alloc', 'realloc', 'strdup', 'free',
  'clBuildProgram', 'clCreateBuffer', 'clCreateCommandQueue', 'clCreateKernel',
  'clCreateProgramWithSource', 'clCreateSubBuffer', 'clCreateUserEvent', 'clEnqueueFillBuffer',
  'clEnqueueMarkerWithWaitList', 'clEnqueueNDRangeKernel', 'clEnqueueReadBuffer', 'clEnqueueSVMMap',
  'clEnqueueSVMMemcpy', 'clEnqueueSVMUnmap', 'clEnqueueWriteBuffer', 'clFinish', 'clFlush',
  'clGetCommandQueueInfo', 'clGetContextInfo', 'clGetDeviceIDs', 'clGetDeviceInfo', 'clGetEventInfo',
  'clGetKernelInfo', 'clGetMemObjectInfo', 'clGetPlatformIDs', 'clGetPlatformInfo',
  'clGetProgramBuildInfo', 'clReleaseCommandQueue', 'clReleaseContext', 'clReleaseEvent',
  'clReleaseKernel', 'clReleaseMemObject', 'clReleaseProgram', 'clRetainCommandQueue',
  'clRetainContext', 'clRetainEvent', 'clRetainProgram',
  'clSVMAlloc', 'clSVMFree', 'clSetKernelArg',
  'clSetKernelExecInfo', 'clWaitForEvents', 'clEnqueueBarrierWithWaitList', 'clEnqueueCopyBuffer',
  'clEnqueueMapBuffer', 'clEnqueueUnmapMemObject', 'clSetMemObjectDestructorCallback',
  'clp_loader_function', 'clGetKernelWorkGroupInfo']

test_runs += {
  'name': 'faults',
  'program': executable('test-faults', 'heap.c', 'inject.c', 'others.c', 'pool.c',
    link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
    dependencies: pool_fixture_dep),
  'on': ['pocl'],
}
