/* Counts the words of a text file, in a hash map that kernels build. Nobody knows beforehand how
 * large that will be, so its heap starts small and grows. As for `wc`, blanks separate words. */
#include "example.h"

#include <clpool/heap.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 128 * 1024, LONGEST_WORD = 60000, TOP = 5 };

static const clp_field fields[] = {{.name = "next", .type = "ref"},
                                   {.name = "count", .type = "uint"},
                                   {.name = "length", .type = "ushort"},
                                   {.name = "text", .type = "uchar", .tail = true}};

/* The host's view of those fields, which the natural layout places as C does. */
typedef struct word {
    clp_ref next;
    cl_uint count;
    cl_ushort length;
    char text[];
} word;

typedef struct hash_map {
    clp_heap *heap;
    clp_ref heads; /* an array of `buckets` refs */
    cl_uint buckets;
} hash_map;

#define SET_ARG(kernel, index, value) \
    CHECK_CL(clSetKernelArg(kernel, index, sizeof(value), &(value)))

static hash_map create_map(const example *cl, clp_pool *pool, cl_uint buckets)
{
    cl_int status = CL_SUCCESS;
    const size_t size = buckets * sizeof(clp_ref);
    hash_map map = {clp_heap_create(pool, size + 16384, &status), 0, buckets};
    check(status);
    void *const base = clp_heap_map(map.heap, cl->queue, CL_MAP_WRITE, &status);
    check(status);
    map.heads = clp_heap_alloc(map.heap, size, sizeof(clp_ref), &status);
    check(status);
    memset(CLP_DEREF(base, map.heads), 0, size);
    check(clp_heap_unmap(map.heap, cl->queue));
    return map;
}

static clp_heap_stats run(const example *cl, const hash_map *map, cl_kernel kernel, size_t items)
{
    clp_heap_stats stats;
    SET_ARG(kernel, 1, map->heads);
    SET_ARG(kernel, 2, map->buckets);
    check(clp_heap_bind(map->heap, cl->queue, kernel, 0));
    example_run(cl, kernel, items);
    check(clp_heap_get_stats(map->heap, cl->queue, &stats));
    return stats;
}

/* Works in batches, so that each one reuses the nodes that the last has freed. */
static void fill_map(const example *cl, clp_pool *pool, const hash_map *map, const char *text,
                     cl_uint size)
{
    cl_int status = CL_SUCCESS;
    clp_layout *layout = clp_layout_create("Word", CLP_LAYOUT_NATURAL, fields, 4, 0, &status);
    check(status);
    cl_program program = example_build(
        cl, &(clp_program_config){.layouts = &layout, .num_layouts = 1, .file_name = "words.cl"});
    cl_kernel add = example_kernel(program, "add"), merge = example_kernel(program, "merge");
    cl_mem input = example_upload(cl, pool, text, size + 1);
    cl_mem added = clp_buffer_alloc(pool, cl->queue, size + 1, &status);
    check(status);
    CHECK_CL(clEnqueueFillBuffer(cl->queue, added, "", 1, 0, size + 1, 0, NULL, NULL));
    SET_ARG(add, 3, input);
    SET_ARG(add, 4, added);

    clp_heap_stats stats = {0};
    for (cl_uint first = 0, end = 0; first < size; first = end) {
        end = size - first < BATCH ? size : first + BATCH;
        SET_ARG(add, 5, first);
        SET_ARG(add, 6, end);
        for (uint64_t refused = stats.refused;
             (stats = run(cl, map, add, end - first)).refused > refused; refused = stats.refused)
            check(clp_heap_grow(map->heap, cl->queue, 2 * stats.capacity));
        stats = run(cl, map, merge, map->buckets);
    }
    printf("the map takes %llu bytes of a heap that grew to %llu, after %llu refusals\n",
           (unsigned long long)stats.used, (unsigned long long)stats.capacity,
           (unsigned long long)stats.refused);

    clReleaseKernel(add);
    clReleaseKernel(merge);
    clReleaseProgram(program);
    clp_layout_destroy(layout);
}

/* ---- The check: the host sorts the words, and compares them with the map ---- */

typedef struct entry {
    const char *text;
    size_t length, count;
} entry;

static int by_text(const void *left, const void *right)
{
    const entry *const a = left, *const b = right;
    const int order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static int by_count(const void *left, const void *right)
{
    const entry *const a = left, *const b = right;
    return a->count == b->count ? by_text(a, b) : a->count < b->count ? 1 : -1;
}

/* Returns how many different words there are. */
static size_t count_on_host(const char *text, entry *entries)
{
    size_t all = 0, different = 0;
    for (size_t length = 0; *text; text += length ? length : 1) {
        for (length = 0; (unsigned char)text[length] > ' ';)
            length++;
        if (length > LONGEST_WORD)
            fail("a word has %zu bytes, and the most is %d", length, LONGEST_WORD);
        if (length)
            entries[all++] = (entry){text, length, 1};
    }
    qsort(entries, all, sizeof *entries, by_text);
    for (size_t i = 0; i < all; i++) {
        if (different && by_text(&entries[different - 1], &entries[i]) == 0)
            entries[different - 1].count++;
        else
            entries[different++] = entries[i];
    }
    printf("%zu words, %zu of them different\n", all, different);
    return different;
}

static bool matches(const example *cl, const hash_map *map, const entry *entries, size_t count)
{
    cl_int status = CL_SUCCESS;
    const void *const base = clp_heap_map(map->heap, cl->queue, CL_MAP_READ, &status);
    check(status);
    const clp_ref *const heads = CLP_DEREF(base, map->heads);
    size_t right = 0;
    for (size_t bucket = 0; bucket < map->buckets; bucket++) {
        for (clp_ref ref = heads[bucket]; ref;) {
            const word *const w = CLP_DEREF(base, ref);
            const entry *const found =
                bsearch(&(entry){w->text, w->length, 0}, entries, count, sizeof *entries, by_text);
            right += found && found->count == w->count;
            ref = w->next;
        }
    }
    clp_heap_stats stats;
    check(clp_heap_get_stats(map->heap, cl->queue, &stats));
    check(clp_heap_unmap(map->heap, cl->queue));
    return right == count && stats.blocks == count + 1; /* the buckets are a block too */
}

int main(int argc, char **argv)
{
    if (argc != 2)
        fail("usage: words FILE");
    size_t size = 0;
    char *const text = (char *)example_read(argv[1], &size);
    if (memchr(text, 0, size))
        fail("%s has zero bytes, so it is binary or UTF-16; save it as UTF-8", argv[1]);
    if (size > INT32_MAX)
        fail("%s has 2 GiB or more", argv[1]);
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        memset(text, ' ', 3); /* a byte order mark is no part of the first word */
    entry *const entries = malloc((size / 2 + 1) * sizeof *entries);
    if (!entries)
        fail("out of memory");
    const size_t count = count_on_host(text, entries);

    const example cl = example_open();
    clp_pool *const pool = example_pool(&cl, NULL);
    const hash_map map = create_map(&cl, pool, (cl_uint)size / 32 + 1);
    fill_map(&cl, pool, &map, text, (cl_uint)size);
    const bool correct = matches(&cl, &map, entries, count);

    qsort(entries, count, sizeof *entries, by_count);
    for (const entry *e = entries; e < entries + (count < TOP ? count : TOP); e++)
        printf("%8zu %.*s\n", e->count, (int)e->length, e->text);
    puts(correct ? "the device's map has the same counts" : "the device's map is WRONG");

    clp_heap_destroy(map.heap, cl.queue);
    clp_pool_destroy(pool);
    example_close(&cl);
    free(entries);
    free(text);
    return correct ? 0 : 1;
}
