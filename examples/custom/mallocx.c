/* Linked lists from jemalloc's mallocx, which a kernel then walks. Only the flags are new. */
#include "example.h"

#include <clpool/jemalloc.h>

#include <stdio.h>

enum { LISTS = 100, NODES = 1000 };

typedef struct node {
    struct node *next;
    cl_ulong value;
} node;

typedef struct list {
    node *head;
    cl_ulong sum;
} list;

static void *allocate(size_t size, int flags)
{
    void *const block = mallocx(size, flags);
    if (!block)
        fail("%s", clp_last_error());
    return block;
}

/* List i holds i + 1 to i + NODES. */
static list *build_lists(int flags)
{
    list *const lists = allocate(LISTS * sizeof *lists, flags | MALLOCX_ZERO);
    for (cl_ulong i = 0; i < LISTS; i++) {
        for (cl_ulong value = i + 1; value <= i + NODES; value++) {
            node *const head = allocate(sizeof *head, flags);
            *head = (node){lists[i].head, value};
            lists[i].head = head;
        }
    }
    return lists;
}

int main(void)
{
    const example cl = example_open();
    clp_pool *const pool = example_pool(&cl, NULL);

    /* With fine-grained SVM, call clp_jemalloc_create and leave out the maps. */
    cl_int status = CL_SUCCESS;
    clp_jemalloc *const arena = clp_jemalloc_create_coarse(pool, &status);
    check(status);
    check(clp_svm_map(pool, cl.queue, CL_MAP_WRITE));
    list *const lists = build_lists(clp_jemalloc_thread_flags(arena));
    check(clp_svm_unmap(pool, cl.queue));

    cl_program program = example_build(&cl, NULL);
    cl_kernel kernel = example_kernel(program, "sum_lists");
    CHECK_CL(clSetKernelArgSVMPointer(kernel, 0, lists));
    CHECK_CL(clSetKernelArg(kernel, 1, sizeof(cl_uint), &(cl_uint){LISTS}));
    check(clp_svm_bind(pool, kernel)); /* it follows stored pointers */
    example_run(&cl, kernel, LISTS);

    int correct = 0;
    check(clp_svm_map(pool, cl.queue, CL_MAP_READ));
    for (cl_ulong i = 0; i < LISTS; i++)
        correct += lists[i].sum == i * NODES + NODES * (NODES + 1) / 2;
    check(clp_svm_unmap(pool, cl.queue));
    CHECK_CL(clFinish(cl.queue));
    printf("%d of %d lists from mallocx were summed correctly\n", correct, LISTS);

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clp_jemalloc_destroy(arena); /* frees the nodes too */
    clp_pool_destroy(pool);
    example_close(&cl);
    return correct == LISTS ? 0 : 1;
}
