#include "fixture.h"

#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>

clp_pool *pool;
clp_heap *heap;
static cl_kernel replacer;
static block *tables[16];
static size_t table_count;

void heap_open(void)
{
    opencl_open();
    pool = clp_pool_create(cl_env.context, NULL, NULL);
    cr_assert_not_null(pool);
}

void heap_close(void)
{
    clp_heap_destroy(heap, NULL);
    clp_pool_destroy(pool);
    if (replacer)
        clReleaseKernel(replacer);
    while (table_count)
        free(tables[--table_count]);
    opencl_close();
}

void new_heap(size_t capacity)
{
    OK(clp_heap_destroy(heap, cl_env.queue));
    cl_int status = 1;
    heap = clp_heap_create(pool, capacity, &status);
    OK(status);
}

unsigned char *map(cl_map_flags flags)
{
    cl_int status = 1;
    unsigned char *const base = clp_heap_map(heap, cl_env.queue, flags, &status);
    OK(status);
    return base;
}

void unmap(void)
{
    OK(clp_heap_unmap(heap, cl_env.queue));
}

clp_heap_stats stats(void)
{
    clp_heap_stats result;
    OK(clp_heap_get_stats(heap, cl_env.queue, &result));
    return result;
}

size_t scale(void)
{
    clp_device_info info;
    OK(clp_device_query(cl_env.device, &info));
    return strstr(info.name, "Oclgrind") ? 1 : info.type & CL_DEVICE_TYPE_GPU ? 512 : 16;
}

cl_kernel heap_kernel(const char *source, const char *options)
{
    char text[4096], *log = NULL;
    snprintf(text, sizeof text, "#include <clpool/heap.h>\n%s", source);
    cl_program program = clp_program_build(cl_env.context, text,
                                           &(clp_program_config){.options = options}, &log, NULL);
    cr_assert(program && !(log && strstr(log, "warning")), "%s", log);
    free(log);
    cl_kernel kernel = clCreateKernel(program, "run", NULL);
    clReleaseProgram(program);
    return kernel;
}

void run_with(cl_kernel kernel, size_t items, void *data, size_t size)
{
    cl_mem buffer = clCreateBuffer(cl_env.context, CL_MEM_COPY_HOST_PTR, size, data, NULL);
    OK(clp_heap_bind(heap, cl_env.queue, kernel, 0));
    OK(clSetKernelArg(kernel, 1, sizeof buffer, &buffer));
    launch(cl_env.queue, kernel, items);
    OK(clEnqueueReadBuffer(cl_env.queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL));
    clReleaseMemObject(buffer);
}

block *blocks_of(size_t count, cl_uint size, cl_uint align)
{
    cr_assert_lt(table_count, sizeof tables / sizeof *tables);
    block *const blocks = tables[table_count++] = calloc(count, sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        blocks[i] = (block){.stamp = 7 * i, .next_size = size, .next_align = align, .replace = 1};
    return blocks;
}

void mark_to_free(block *blocks, size_t count, size_t period)
{
    for (size_t i = 0; i < count; i++) {
        blocks[i].replace = i % period == 0;
        blocks[i].next_size = 0;
    }
}

static size_t refusals(const block *blocks, size_t count)
{
    size_t refused = 0;
    for (size_t i = 0; i < count; i++)
        refused += blocks[i].replace && blocks[i].next_size && !blocks[i].ref;
    return refused;
}

/* Of a large block, kernels stamp both ends and some of the middle; a simulator is slow. */
#define EACH_STAMPED(size) \
    for (unsigned k = 0; k < (size); k += k < 48 || k + 150 > (size) ? 1 : 97)
#define TEXT(...) #__VA_ARGS__
#define EXPANDED(...) TEXT(__VA_ARGS__)
#define EACH_STAMPED_TEXT EXPANDED(EACH_STAMPED(b->size))

size_t replace_in_kernel(block *blocks, size_t count)
{
    static const char source[] =
        "typedef struct {\n"
        "    uint ref, size, align, stamp, next_size, next_align, replace, wrong;\n"
        "} block;\n"
        "kernel void run(global void *heap, global block *blocks) {\n"
        "    global block *b = blocks + get_global_id(0);\n"
        "    if (!b->replace) return;\n"
        "    global uchar *p = CLP_DEREF(heap, b->ref);\n"
        "    if (b->ref) " EACH_STAMPED_TEXT " b->wrong += p[k] != (uchar)(b->stamp + k);\n"
        "    CLP_FREE(heap, b->ref);\n"
        "    b->size = b->next_size, b->align = b->next_align, b->stamp++;\n"
        "    b->ref = b->size ? CLP_ALLOC(heap, b->size, b->align) : 0;\n"
        "    p = CLP_DEREF(heap, b->ref);\n"
        "    if (b->ref) " EACH_STAMPED_TEXT " p[k] = b->stamp + k;\n"
        "}\n";
    if (!replacer)
        replacer = heap_kernel(source, NULL);
    run_with(replacer, count, blocks, count * sizeof *blocks);
    return refusals(blocks, count);
}

static cl_uint changed_bytes(const unsigned char *base, const block *b)
{
    cl_uint wrong = 0;
    EACH_STAMPED(b->ref ? b->size : 0)
    {
        wrong += base[b->ref + k] != (unsigned char)(b->stamp + k);
    }
    return wrong;
}

size_t replace_on_host(block *blocks, size_t count)
{
    unsigned char *const base = map(CL_MAP_READ | CL_MAP_WRITE);
    for (block *b = blocks; b < blocks + count; b++) {
        if (!b->replace)
            continue;
        b->wrong += changed_bytes(base, b);
        OK(clp_heap_free(heap, b->ref));
        b->size = b->next_size, b->align = b->next_align, b->stamp++;
        b->ref = b->size ? clp_heap_alloc(heap, b->size, b->align, NULL) : 0;
        for (cl_uint k = 0; b->ref && k < b->size; k++)
            base[b->ref + k] = (unsigned char)(b->stamp + k);
    }
    OK(clp_heap_check(heap, NULL));
    unmap();
    return refusals(blocks, count);
}

static int by_ref(const void *a, const void *b)
{
    const clp_ref x = ((const block *)a)->ref, y = ((const block *)b)->ref;
    return (x > y) - (x < y);
}

typedef struct expected {
    const block *next, *end;
    uint64_t bytes, reached;
} expected;

static bool compare(void *user, clp_ref ref, size_t size)
{
    expected *const e = user;
    const block *const b = e->next++;
    if (b == e->end || b->ref != ref || ref < e->reached || ref % b->align ||
        size != (b->size + b->align - 1) / b->align * b->align)
        cr_assert_fail("the block of %zu bytes at %u is leaked, misplaced or overlaps", size, ref);
    e->reached = (uint64_t)ref + size;
    e->bytes += size;
    return true;
}

void assert_holds(const block *blocks, size_t count)
{
    const clp_heap_stats on_device = stats();
    const unsigned char *const base = map(CL_MAP_READ);
    block *const live = calloc(count + 1, sizeof *live);
    size_t n = 0, wrong = 0;
    for (size_t i = 0; i < count; i++) {
        wrong += blocks[i].wrong + changed_bytes(base, &blocks[i]);
        live[n] = blocks[i];
        n += blocks[i].ref != 0;
    }
    cr_assert_eq(wrong, 0, "%zu bytes were changed", wrong);
    qsort(live, n, sizeof *live, by_ref);
    expected e = {live, live + n, 0, 0};
    OK(clp_heap_walk(heap, NULL, compare, &e));
    cr_assert(e.next == e.end && e.reached <= on_device.capacity);
    free(live);

    const clp_heap_stats on_host = stats();
    cr_assert(on_host.blocks == n && on_host.used == e.bytes);
    cr_assert_arr_eq(&on_device, &on_host, sizeof on_host);
    OK(clp_heap_check(heap, NULL));
    unmap();
}
