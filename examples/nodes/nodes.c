/* Linked nodes of three types, each allocated on its own from a pool, and walked by a kernel.
 *
 * The job is done four ways. They share the data, the order of allocation and the kernel's logic.
 * The first three differ only in how a node is laid out, aligned and accessed. The last keeps its
 * nodes in a heap, where a link takes 4 bytes. */
#include "example.h"

#include <clpool/heap.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define END CL_ULONG_MAX /* the link in a list's last node; 0 would be a slice's offset */

/* A list is a Count, a Sample and a Total, twice over. */
enum { COUNT, SAMPLE, TOTAL, TYPES, NODES_IN_LIST = 2 * TYPES, DEFAULT_LISTS = 8640 };

/* Each type's fields. One more follows them: the link to the next node. */
typedef struct node_type {
    const char *name;
    size_t num_fields;
    clp_field fields[5];
} node_type;

static const node_type types[TYPES] = {
    {"Count", 1, {{.name = "count", .type = "uint"}}},
    {"Sample",
     4,
     {{.name = "level", .type = "uchar"},
      {.name = "flags", .type = "uchar"},
      {.name = "port", .type = "ushort"},
      {.name = "weights", .type = "float", .count = 4}}},
    {"Total", 2, {{.name = "id", .type = "uint"}, {.name = "total", .type = "ulong"}}},
};

typedef struct variant {
    const char *name;
    clp_layout_kind kind;
    const char *options; /* how the kernel declares its structs; "" if it uses the accessors */
    bool has_refs;

    clp_layout *layouts[TYPES];
    clp_pool *pool;
    cl_kernel kernel;
    size_t lists;
    cl_ulong *links; /* links[k * lists + i] leads to node k of list i */

    /* Without SVM the nodes are slices of one buffer, and the host works on a copy of that. */
    cl_mem slices;
    unsigned char *copy;
    size_t copy_size;

    clp_heap *heap;
    void *base; /* while the heap is mapped */

    cl_ulong bytes, reserved;
    double seconds;
} variant;

/* ---- Memory: a heap, SVM, or else slices ---- */

static void create_heap(variant *v, const example *cl)
{
    size_t bytes = 0;
    for (size_t k = 0; k < NODES_IN_LIST; k++)
        bytes += v->lists * clp_layout_describe(v->layouts[k % TYPES])->size;
    cl_int status = CL_SUCCESS;
    v->pool = example_pool(cl, NULL);
    v->heap = clp_heap_create(v->pool, bytes + bytes / 32 + 16384, &status);
    check(status);
}

static void create_pool(variant *v, const example *cl, clp_svm_grain grain)
{
    v->pool = example_pool(cl, &(clp_pool_config){.svm_grain = grain});
    if (clp_svm_get_grain(v->pool) != CLP_SVM_NONE)
        return;
    clp_pool_destroy(v->pool);
    v->copy_size = v->lists * NODES_IN_LIST * 32 + (1 << 20); /* ample for any variant */
    v->pool =
        example_pool(cl, &(clp_pool_config){.single_chunk = true, .chunk_size = v->copy_size});
    v->copy = calloc(v->copy_size, 1);
    if (!v->copy)
        fail("out of memory");
}

static cl_ulong allocate(variant *v, const clp_layout_info *record)
{
    cl_int status = CL_SUCCESS;
    if (v->heap) {
        const clp_ref ref = clp_heap_alloc(v->heap, record->size, record->align, &status);
        check(status);
        return ref;
    }
    /* The host will write the node itself, so there is no queue. */
    if (v->copy) {
        clp_slice slice;
        check(clp_slice_alloc(v->pool, NULL, record->size, record->align, &slice));
        v->slices = slice.buffer;
        return slice.offset;
    }
    void *const node = clp_svm_alloc(v->pool, NULL, record->size, record->align, &status);
    check(status);
    return (uintptr_t)node;
}

static void *follow(const variant *v, cl_ulong link)
{
    if (v->heap)
        return CLP_DEREF(v->base, link);
    return v->copy ? v->copy + link : (void *)(uintptr_t)link;
}

/* A heap, and the coarse-grained SVM of most GPUs, may be touched only between these two. */
static void begin_host_access(variant *v, const example *cl, cl_map_flags flags)
{
    cl_int status = CL_SUCCESS;
    if (v->heap)
        v->base = clp_heap_map(v->heap, cl->queue, flags, &status);
    else if (!v->copy)
        status = clp_svm_map(v->pool, cl->queue, flags);
    else if (flags == CL_MAP_READ)
        CHECK_CL(clEnqueueReadBuffer(cl->queue, v->slices, CL_TRUE, 0, v->copy_size, v->copy, 0,
                                     NULL, NULL));
    check(status);
}

static void end_host_access(const variant *v, const example *cl, cl_map_flags flags)
{
    if (v->heap)
        check(clp_heap_unmap(v->heap, cl->queue));
    else if (!v->copy)
        check(clp_svm_unmap(v->pool, cl->queue));
    else if (flags == CL_MAP_WRITE)
        CHECK_CL(clEnqueueWriteBuffer(cl->queue, v->slices, CL_TRUE, 0, v->copy_size, v->copy, 0,
                                      NULL, NULL));
}

/* ---- The nodes' contents ---- */

/* One pass over a list either writes its nodes, or compares them with what they should now hold. */
typedef struct pass {
    bool writes;
    const clp_layout *layout;
    void *node;
    size_t wrong;
} pass;

static void field(pass *p, const char *name, size_t element, const void *value, size_t size)
{
    cl_ulong stored = 0;
    if (p->writes) {
        check(clp_layout_set(p->layout, name, p->node, 0, element, value, size));
    } else {
        check(clp_layout_get(p->layout, name, p->node, 0, element, &stored, size));
        p->wrong += memcmp(&stored, value, size) != 0;
    }
}
#define FIELD(p, name, element, Type, value) \
    field(p, name, element, &(Type){(Type)(value)}, sizeof(Type))

static void visit_list(const variant *v, size_t list, pass *p)
{
    cl_ulong sum = 0;
    for (size_t k = 0; k < NODES_IN_LIST; k++) {
        const size_t index = k * v->lists + list;
        const cl_uint n = (cl_uint)(index + 1) * 2654435761U; /* any number that uses all bytes */
        p->layout = v->layouts[k % TYPES];
        p->node = follow(v, v->links[index]);
        const bool last = k + 1 == NODES_IN_LIST;
        if (v->heap)
            FIELD(p, "next", 0, clp_ref, last ? 0 : v->links[index + v->lists]);
        else
            FIELD(p, "next", 0, cl_ulong, last ? END : v->links[index + v->lists]);
        if (k % TYPES == COUNT) {
            FIELD(p, "count", 0, cl_uint, n);
            sum += n;
        } else if (k % TYPES == SAMPLE) {
            FIELD(p, "level", 0, cl_uchar, n % 251);
            FIELD(p, "flags", 0, cl_uchar, n % 241);
            FIELD(p, "port", 0, cl_ushort, n % 65521);
            sum += n % 251 + n % 241 + n % 65521;
            for (cl_uint j = 0; j < 4; j++) {
                FIELD(p, "weights", j, cl_float, n % (1000000 + j));
                sum += n % (1000000 + j);
            }
        } else {
            sum *= n;
            FIELD(p, "id", 0, cl_uint, n);
            FIELD(p, "total", 0, cl_ulong, p->writes ? 0 : sum); /* the kernel's part */
        }
    }
}

/* Returns how many fields are wrong. */
static size_t visit_lists(variant *v, const example *cl, cl_map_flags flags)
{
    pass p = {.writes = flags == CL_MAP_WRITE};
    begin_host_access(v, cl, flags);
    for (size_t list = 0; list < v->lists; list++)
        visit_list(v, list, &p);
    end_host_access(v, cl, flags);
    return p.wrong;
}

/* ---- One variant ---- */

static void create_layouts(variant *v)
{
    cl_int status = CL_SUCCESS;
    for (size_t t = 0; t < TYPES; t++) {
        node_type type = types[t];
        type.fields[type.num_fields++] =
            (clp_field){.name = "next", .type = v->has_refs ? "ref" : "ulong"};
        v->layouts[t] =
            clp_layout_create(type.name, v->kind, type.fields, type.num_fields, 0, &status);
        check(status);
    }
}

static void create_nodes(variant *v, const example *cl)
{
    v->links = calloc(v->lists * NODES_IN_LIST, sizeof *v->links);
    if (!v->links)
        fail("out of memory");
    if (v->heap) /* it allocates only while it is mapped */
        begin_host_access(v, cl, CL_MAP_WRITE);
    for (size_t i = 0; i < v->lists * NODES_IN_LIST; i++)
        v->links[i] = allocate(v, clp_layout_describe(v->layouts[i / v->lists % TYPES]));

    clp_stats stats;
    clp_pool_get_stats(v->pool, &stats);
    v->bytes = stats.requested + stats.padding;
    v->reserved = stats.reserved;
    if (v->heap) {
        clp_heap_stats in_heap;
        check(clp_heap_get_stats(v->heap, cl->queue, &in_heap));
        v->bytes = in_heap.used;
        end_host_access(v, cl, CL_MAP_WRITE);
    }
    visit_lists(v, cl, CL_MAP_WRITE);
}

static void create_kernel(variant *v, const example *cl)
{
    char options[128];
    snprintf(options, sizeof options, "%s %s", v->options,
             v->heap   ? "-DHEAP"
             : v->copy ? ""
                       : "-DSVM");
    const clp_program_config config = {.layouts = *v->options ? NULL : v->layouts,
                                       .num_layouts = *v->options ? 0 : TYPES,
                                       .options = options,
                                       .file_name = "nodes.cl"};
    cl_program program = example_build(cl, &config);
    v->kernel = example_kernel(program, "walk");
    clReleaseProgram(program);

    const cl_ulong lists = v->lists;
    cl_mem heads = example_upload(cl, v->pool, v->links, v->lists * sizeof *v->links);
    CHECK_CL(clSetKernelArg(v->kernel, 0, sizeof heads, &heads));
    CHECK_CL(clSetKernelArg(v->kernel, 1, sizeof lists, &lists));
    CHECK_CL(clSetKernelArg(v->kernel, 2, sizeof v->slices, &v->slices));
}

static double run(const variant *v, const example *cl)
{
    if (v->heap)
        check(clp_heap_bind(v->heap, cl->queue, v->kernel, 2));
    else if (!v->copy)
        check(clp_svm_bind(v->pool, v->kernel));
    return example_run(cl, v->kernel, v->lists);
}

static void destroy(variant *v)
{
    clReleaseKernel(v->kernel);
    clp_heap_destroy(v->heap, NULL);
    clp_pool_destroy(v->pool); /* and with it, every node */
    for (size_t t = 0; t < TYPES; t++)
        clp_layout_destroy(v->layouts[t]);
    free(v->links);
    free(v->copy);
}

/* ---- The comparison ---- */

/* Takes turns, so that noise falls on all alike, and keeps each one's best time. */
static void measure(variant *variants, size_t count, const example *cl)
{
    const time_t start = time(NULL);
    for (int round = 0; round < 2 || (round < 50 && time(NULL) - start < 2); round++)
        for (variant *v = variants; v < variants + count; v++) {
            const double seconds = run(v, cl);
            if (round == 0 || seconds < v->seconds)
                v->seconds = seconds;
        }
}

static bool report(variant *v, const variant *baseline, const example *cl)
{
    const size_t wrong = visit_lists(v, cl, CL_MAP_READ);
    cl_ulong data = 0;
    for (size_t t = 0; t < TYPES; t++) {
        const clp_layout_info *const record = clp_layout_describe(v->layouts[t]);
        for (size_t f = 0; f < record->num_fields; f++)
            data += v->lists * (NODES_IN_LIST / TYPES) * record->fields[f].size *
                    record->fields[f].count;
    }
    printf("%-24s %11llu %7.1f%% %11llu ", v->name, (unsigned long long)v->bytes,
           100.0 * (double)(v->bytes - data) / (double)data, (unsigned long long)v->reserved);
    if (v->seconds >= 1e-7) /* rusticl's profiling counters only count */
        printf("%10.1f %6.2fx", v->seconds * 1e6, baseline->seconds / v->seconds);
    else
        printf("%10s %7s", "untimed", "");
    printf(wrong ? "  %zu fields WRONG\n" : "  correct\n", wrong);
    return wrong == 0;
}

int main(int argc, char **argv)
{
    clp_svm_grain grain = CLP_SVM_FASTEST;
    size_t lists = DEFAULT_LISTS;
    for (int i = 1; i < argc; i++) {
        char *end = NULL;
        const long long nodes = strtoll(argv[i], &end, 10);
        if (!strcmp(argv[i], "--coarse"))
            grain = CLP_SVM_COARSE;
        else if (!*end && nodes >= 1 && nodes <= 100000000)
            lists = ((size_t)nodes + NODES_IN_LIST - 1) / NODES_IN_LIST;
        else
            fail("usage: nodes [--coarse] [NODES], with 1 to 100000000 nodes");
    }

    const example cl = example_open();
    variant variants[] = {
        {.name = "8-byte alignment", .kind = CLP_LAYOUT_NATURAL, .options = "-DPLAIN_STRUCTS"},
        {.name = "compiler's packed struct",
         .kind = CLP_LAYOUT_PACKED,
         .options = "-DPACKED_STRUCTS"},
        {.name = "clpool", .kind = CLP_LAYOUT_TIGHT, .options = ""},
        {.name = "clpool, 4-byte refs", .kind = CLP_LAYOUT_TIGHT, .options = "", .has_refs = true},
    };
    for (variant *v = variants; v < variants + LENGTH(variants); v++) {
        v->lists = lists;
        create_layouts(v);
        if (v->has_refs)
            create_heap(v, &cl);
        else
            create_pool(v, &cl, grain);
        create_nodes(v, &cl);
        create_kernel(v, &cl);
    }
    measure(variants, LENGTH(variants), &cl);

    grain = clp_svm_get_grain(variants[0].pool);
    printf("%zu nodes in %zu lists, one for each work-item, in %s or a heap\n\n",
           lists * NODES_IN_LIST, lists,
           grain == CLP_SVM_NONE     ? "slices"
           : grain == CLP_SVM_COARSE ? "coarse-grained SVM"
                                     : "fine-grained SVM");
    printf("%-24s %11s %8s %11s %10s %7s\n", "", "bytes", "padding", "reserved", "kernel us",
           "speed");
    bool correct = true;
    for (variant *v = variants; v < variants + LENGTH(variants); v++) {
        correct &= report(v, &variants[0], &cl);
        destroy(v);
    }
    example_close(&cl);
    return correct ? 0 : 1;
}
