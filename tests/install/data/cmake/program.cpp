#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <clpool/clpool.hpp>

#include <CL/opencl.hpp>
#include <iostream>

int main()
{
    const cl::Context context(CL_DEVICE_TYPE_ALL);
    const cl::CommandQueue queue(context);
    cl::Program program(context, "kernel void set(global int *a, global int *b) { *a = *b = 21; }", true);
    cl::Kernel set(program, "set");

    const clp::pool pool(context());
    const clp::buffer pooled(pool, queue(), sizeof(int));
    const cl::Buffer owned = clp::owned_buffer(pool, queue(), sizeof(int));
    int a = 0, b = 0;
    set.setArg(0, pooled);
    set.setArg(1, owned);
    queue.enqueueNDRangeKernel(set, cl::NullRange, 1);
    queue.enqueueReadBuffer(pooled.cl_buffer(), CL_TRUE, 0, sizeof a, &a);
    queue.enqueueReadBuffer(owned, CL_TRUE, 0, sizeof b, &b);
    std::cout << a + b << '\n';
}
