#include "fixture.h"

#include <sys/mman.h>
#include <unistd.h>

clp_pool *pool;
static bool mapped;

/* A block that keeps the untouchable pool's one chunk in place, and that chunk's whole pages. */
static struct {
    void *anchor, *start;
    size_t size;
} untouchable;

void pool_map(void)
{
    OK(clp_svm_map(pool, cl_env.queue, CL_MAP_READ | CL_MAP_WRITE));
    mapped = true;
}

void pool_unmap(void)
{
    OK(clp_svm_unmap(pool, cl_env.queue));
    OK(clFinish(cl_env.queue));
    mapped = false;
}

void pool_open_with(const clp_pool_config *config)
{
    opencl_open();
    cl_int status = CL_SUCCESS;
    pool = clp_pool_create(cl_env.context, config, &status);
    OK(status);
    if (clp_svm_get_grain(pool) != CLP_SVM_NONE)
        pool_map();
}

void pool_open(clp_svm_grain grain, size_t limit)
{
    pool_open_with(&(clp_pool_config){.svm_grain = grain, .limit = limit});
}

void pool_close(void)
{
    if (untouchable.anchor) {
        mprotect(untouchable.start, untouchable.size, PROT_READ | PROT_WRITE);
        OK(clp_svm_free(pool, NULL, untouchable.anchor));
    }
    if (mapped)
        pool_unmap();
    cr_assert_eq(pool_stats().requested, 0, "blocks were left in the pool");
    OK(clp_pool_check(pool));
    clp_pool_destroy(pool);
    opencl_close();
}

clp_stats pool_stats(void)
{
    clp_stats stats;
    clp_pool_get_stats(pool, &stats);
    return stats;
}

typedef struct search {
    uintptr_t start, end;
    bool found;
} search;

static bool find_block(void *user, const clp_walk_entry *entry)
{
    search *const wanted = user;
    const uintptr_t start = (uintptr_t)entry->pointer;
    wanted->found =
        !entry->is_chunk && start <= wanted->start && wanted->end <= start + entry->size;
    return !wanted->found;
}

bool in_pool(const void *pointer, size_t size)
{
    search wanted = {(uintptr_t)pointer, (uintptr_t)pointer + size, false};
    OK(clp_pool_walk(pool, find_block, &wanted));
    return wanted.found;
}

static bool protect_chunk(void *user, const clp_walk_entry *chunk)
{
    (void)user;
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), start = (uintptr_t)chunk->pointer;
    untouchable.start = (void *)((start + page - 1) / page * page);
    untouchable.size = (start + chunk->size) / page * page - (uintptr_t)untouchable.start;
    cr_assert_eq(mprotect(untouchable.start, untouchable.size, PROT_NONE), 0);
    return false;
}

void pool_open_untouchable(void)
{
    pool_open_with(&(clp_pool_config){
        .svm_grain = CLP_SVM_COARSE, .single_chunk = true, .chunk_size = 32 * MIB});
    /* It also covers the chunk's first, partial page. */
    untouchable.anchor = clp_svm_alloc(pool, NULL, 64 * KIB, 0, NULL);
    cr_assert_not_null(untouchable.anchor);
    pool_unmap();
    OK(clp_pool_walk(pool, protect_chunk, NULL));
    cr_assert_gt(untouchable.size, 31 * MIB);
}

void kernel_increments(cl_uint *numbers, size_t count)
{
    cl_kernel kernel =
        new_kernel("kernel void up(global uint *n) { n[get_global_id(0)]++; }", "up", "");
    pool_unmap();
    OK(clSetKernelArgSVMPointer(kernel, 0, numbers));
    launch(cl_env.queue, kernel, count);
    pool_map();
    clReleaseKernel(kernel);
}

static unsigned char stamp_byte(size_t position, unsigned seed)
{
    return (unsigned char)((position + seed) % 251 + 1);
}

void stamp(void *block, size_t size, unsigned seed)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)block)[i] = stamp_byte(i, seed);
}

bool is_stamped(const void *block, size_t size, unsigned seed)
{
    for (size_t i = 0; i < size; i++) {
        if (((const unsigned char *)block)[i] != stamp_byte(i, seed))
            return false;
    }
    return true;
}

bool is_zero(const void *block, size_t size)
{
    const unsigned char *const bytes = block;
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}
