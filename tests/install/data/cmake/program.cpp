#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <clpool/clpool.hpp>

#include <CL/opencl.hpp>
#include <iostream>

int main()
{
    const cl::Context context(CL_DEVICE_TYPE_ALL);
    const cl::CommandQueue queue(context);
    cl::Program program(context, "kernel void set(global int *n) { *n = 42; }", true);
    cl::Kernel set(program, "set");

    const clp::pool pool(context());
    const clp::buffer number(pool, queue(), sizeof(int));
    int result = 0;
    set.setArg(0, number);
    queue.enqueueNDRangeKernel(set, cl::NullRange, 1);
    queue.enqueueReadBuffer(number.cl_buffer(), CL_TRUE, 0, sizeof result, &result);
    std::cout << result << '\n';
}
