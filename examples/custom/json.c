/* Jansson parses a JSON array of strings straight into SVM, through its allocator hook. A kernel
 * then counts the words in each string, where Jansson put it.
 *
 * Usage: json ['["some text", ...]'] */
#include "example.h"

#include <clpool/malloc.h>

#include <jansson.h>
#include <stdio.h>

typedef struct entry {
    const char *text;
    cl_uint words;
} entry;

/* Jansson's hook has no user-data pointer, hence a global and two wrappers. */
static clp_pool *pool;

static void *svm_malloc(size_t size)
{
    return clp_malloc(pool, size);
}

static void svm_free(void *pointer)
{
    clp_free(pool, pointer);
}

static entry *list_strings(const json_t *array)
{
    if (!json_is_array(array))
        fail("the JSON is not an array");
    entry *const entries = clp_calloc(pool, json_array_size(array), sizeof *entries);
    if (!entries)
        fail("%s", clp_last_error());
    for (size_t i = 0; i < json_array_size(array); i++) {
        entries[i].text = json_string_value(json_array_get(array, i));
        if (!entries[i].text)
            fail("element %zu is not a string", i);
    }
    return entries;
}

int main(int argc, char **argv)
{
    const char *const text =
        argc > 1 ? argv[1]
                 : "[\"parsed on the host\", \"read by a kernel in place\", \"uncopied\"]";
    const example cl = example_open();
    pool = example_pool(&cl, NULL);
    json_set_alloc_funcs(svm_malloc, svm_free);

    /* Fine-grained SVM needs no maps. With them, this runs on coarse grain too. */
    check(clp_svm_map(pool, cl.queue, CL_MAP_READ | CL_MAP_WRITE));
    json_error_t error;
    json_t *const array = json_loads(text, 0, &error);
    if (!array)
        fail("cannot parse the JSON: %s", error.text);
    entry *const entries = list_strings(array);
    const cl_uint count = (cl_uint)json_array_size(array);
    check(clp_svm_unmap(pool, cl.queue));

    cl_program program = example_build(&cl, NULL);
    cl_kernel kernel = example_kernel(program, "count_words");
    CHECK_CL(clSetKernelArgSVMPointer(kernel, 0, entries));
    CHECK_CL(clSetKernelArg(kernel, 1, sizeof count, &count));
    check(clp_svm_bind(pool, kernel)); /* it follows stored pointers */
    example_run(&cl, kernel, count ? count : 1);

    check(clp_svm_map(pool, cl.queue, CL_MAP_READ | CL_MAP_WRITE));
    for (size_t i = 0; i < count; i++)
        printf("words: %u in \"%s\"\n", entries[i].words, entries[i].text);
    check(clp_free(pool, entries));
    json_decref(array);
    check(clp_svm_unmap(pool, cl.queue));
    CHECK_CL(clFinish(cl.queue));

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clp_pool_destroy(pool);
    example_close(&cl);
    return 0;
}
