// A std::vector that a kernel updates in place, and a pooled buffer used as a cl::Buffer.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <clpool/clpool.h>
#include <clpool/clpool.hpp>

extern "C" {
#include "example.h"
}

#include <cstdio>
#include <numeric>
#include <vector>

constexpr std::size_t count = 1024;

// Fine-grained SVM needs no maps. With them, this runs on coarse grain too.
static float doubled_sum(clp_pool *pool, const cl::CommandQueue &queue, cl::Kernel kernel)
{
    check(clp_svm_map(pool, queue(), CL_MAP_READ | CL_MAP_WRITE));
    std::vector<float, clp::allocator<float>> values(count, pool);
    std::iota(values.begin(), values.end(), 1.0F);
    check(clp_svm_unmap(pool, queue()));

    {
        const clp::buffer factors(pool, queue(), count * sizeof(float));
        queue.enqueueFillBuffer(factors.cl_buffer(), 2.0F, 0, factors.size());
        kernel.setArg(0, values.data());
        kernel.setArg(1, factors.cl_buffer());
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, count);
    } // freed in the queue's order, so there is no need to wait for the kernel

    check(clp_svm_map(pool, queue(), CL_MAP_READ | CL_MAP_WRITE));
    return std::accumulate(values.begin(), values.end(), 0.0F);
}

int main()
try {
    const example setup = example_open();
    clp_pool *const pool = example_pool(&setup, nullptr);
    const cl::Program program(example_build(&setup, nullptr));
    const float sum =
        doubled_sum(pool, cl::CommandQueue(setup.queue, true), cl::Kernel(program, "scale"));
    std::printf("twice the numbers from 1 to %zu add up to %.0f\n", count,
                static_cast<double>(sum));

    check(clp_svm_unmap(pool, setup.queue));
    CHECK_CL(clFinish(setup.queue));
    clp_pool_destroy(pool);
    example_close(&setup);
    return sum == count * (count + 1) ? 0 : 1;
} catch (const std::exception &error) {
    fail("%s", error.what());
}
