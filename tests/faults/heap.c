/* Every call of heap.h, under every fault. A call that fails must succeed when it is made again. */
#include "inject.h"

#include <clpool/clpool.h>

TestSuite(heap_faults, .init = opencl_open, .fini = opencl_close);

#define INSIST(call)    \
    do {                \
        if (!TRY(call)) \
            OK(call);   \
    } while (0)

enum { CAPACITY = 65536, PUSHES = 64 };

static clp_pool *pool;
static clp_heap *heap;
static cl_command_queue other_queue;
static cl_kernel pusher;

static void create(void)
{
    cl_int status = CL_SUCCESS;
    pool = clp_pool_create(cl_env.context, NULL, NULL);
    INSIST((heap = clp_heap_create(pool, CAPACITY, &status), status));
}

static void destroy(void)
{
    INSIST(clp_heap_destroy(heap, other_queue));
    clp_stats stats;
    clp_pool_get_stats(pool, &stats);
    cr_assert_eq(stats.requested, 0);
    clp_pool_destroy(pool);
}

static void *map(cl_map_flags flags)
{
    cl_int status = CL_SUCCESS;
    void *base = NULL;
    INSIST((base = clp_heap_map(heap, cl_env.queue, flags, &status), status));
    return base;
}

static void assert_blocks(uint64_t count)
{
    clp_heap_stats stats;
    INSIST(clp_heap_get_stats(heap, cl_env.queue, &stats));
    cr_assert_eq(stats.blocks, count);
}

static bool count_block(void *count, clp_ref ref, size_t size)
{
    *(size_t *)count += ref && size;
    return true;
}

static void host_workload(void)
{
    create();
    cl_int status = CL_SUCCESS;
    clp_ref small = 0, large = 0;
    void *base = map(CL_MAP_WRITE);
    cr_assert(TRY((small = clp_heap_alloc(heap, 4, 4, &status), status)));
    cr_assert(TRY((large = clp_heap_alloc(heap, CAPACITY / 2, 4, &status), status)));
    *(clp_ref *)CLP_DEREF(base, small) = large;
    INSIST(clp_heap_unmap(heap, other_queue));
    INSIST(clp_heap_grow(heap, cl_env.queue, 4 * CAPACITY));

    size_t count = 0;
    INSIST(clp_heap_walk(heap, cl_env.queue, count_block, &count));
    cr_assert_eq(count, 2);
    base = map(CL_MAP_READ | CL_MAP_WRITE);
    cr_assert(TRY(clp_heap_free(heap, *(clp_ref *)CLP_DEREF(base, small))));
    INSIST(clp_heap_unmap(heap, cl_env.queue));
    INSIST(clp_heap_check(heap, cl_env.queue));
    assert_blocks(1);
    destroy();
}

static void first_bind_workload(void)
{
    create();
    INSIST(clp_heap_bind(heap, cl_env.queue, pusher, 0));
    destroy();
}

/* On a heap that outlasts the sweep, which spares building its kernels in every run. */
static void kernel_workload(void)
{
    void *base = map(CL_MAP_WRITE);
    clp_ref ref = clp_heap_alloc(heap, 4, 4, NULL);
    *(clp_ref *)CLP_DEREF(base, ref) = 0;
    OK(clSetKernelArg(pusher, 1, sizeof ref, &ref));
    INSIST(clp_heap_unmap(heap, cl_env.queue));
    INSIST(clp_heap_bind(heap, other_queue, pusher, 0));
    launch(other_queue, pusher, PUSHES);
    assert_blocks(1 + PUSHES);

    base = map(CL_MAP_READ | CL_MAP_WRITE);
    while (ref) {
        const clp_ref next = *(clp_ref *)CLP_DEREF(base, ref);
        OK(clp_heap_free(heap, ref));
        ref = next;
    }
    INSIST(clp_heap_unmap(heap, cl_env.queue));
    assert_blocks(0);
}

static void open_queue_and_kernel(void)
{
    other_queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_program program = clp_program_build(cl_env.context,
                                           "#include <clpool/heap.h>\n"
                                           "kernel void run(global void *heap, clp_ref head) {\n"
                                           "    const clp_ref node = CLP_ALLOC(heap, 4, 4);\n"
                                           "    global clp_ref *const first = CLP_DEREF(heap, "
                                           "head), *const next = CLP_DEREF(heap, node);\n"
                                           "    *next = atomic_xchg(first, node);\n"
                                           "}",
                                           NULL, NULL, NULL);
    pusher = clCreateKernel(program, "run", NULL);
    clReleaseProgram(program);
}

Test(heap_faults, the_hosts_calls_survive_every_fault, .init = open_queue_and_kernel)
{
    cr_assert_gt(sweep(host_workload), 100);
}

Test(heap_faults, the_first_binding_survives_every_fault, .init = open_queue_and_kernel)
{
    cr_assert_gt(sweep(first_bind_workload), 40);
}

Test(heap_faults, a_heap_that_kernels_use_survives_every_fault, .init = open_queue_and_kernel)
{
    create();
    cr_assert_gt(sweep(kernel_workload), 100);
    destroy();
}
