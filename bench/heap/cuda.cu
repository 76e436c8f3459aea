// CUDA's malloc and free, on the work of main.c.

static __global__ void take(unsigned **blocks, const unsigned char *sizes)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    blocks[i] = (unsigned *)malloc(sizes[i]);
    if (!blocks[i])
        __trap();
    *blocks[i] = i;
}

static __global__ void give(unsigned **blocks)
{
    free(blocks[blockIdx.x * blockDim.x + threadIdx.x]);
}

// Times one round of each. `count` is a multiple of 256, and the same in every call.
extern "C" bool cuda_round(const unsigned char *sizes, unsigned count, double *take_seconds,
                           double *give_seconds)
{
    static unsigned **blocks;
    static unsigned char *device_sizes;
    static cudaEvent_t events[3];
    if (!blocks) {
        cudaDeviceSetLimit(cudaLimitMallocHeapSize, 512 << 20); // it is slower when fuller
        cudaMalloc(&blocks, count * sizeof *blocks);
        cudaMalloc(&device_sizes, count);
        for (cudaEvent_t &event : events)
            cudaEventCreate(&event);
    }
    cudaMemcpy(device_sizes, sizes, count, cudaMemcpyHostToDevice);
    cudaEventRecord(events[0]);
    take<<<count / 256, 256>>>(blocks, device_sizes);
    cudaEventRecord(events[1]);
    give<<<count / 256, 256>>>(blocks);
    cudaEventRecord(events[2]);
    cudaDeviceSynchronize();

    float take_ms = 0, give_ms = 0;
    cudaEventElapsedTime(&take_ms, events[0], events[1]);
    cudaEventElapsedTime(&give_ms, events[1], events[2]);
    *take_seconds = take_ms / 1e3;
    *give_seconds = give_ms / 1e3;
    return cudaGetLastError() == cudaSuccess;
}
