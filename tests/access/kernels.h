/* Running a kernel over host arrays, for the tests of accessors and programs. */
#ifndef TESTS_ACCESS_KERNELS_H
#define TESTS_ACCESS_KERNELS_H

#include "support/opencl.h"

#include <clpool/program.h>

/* The build options that force each split. */
extern const char *const splits[3];

/* printf, into text that lasts until the test ends. */
__attribute__((format(printf, 1, 2))) const char *text_of(const char *format, ...);

/* The kernel named `run`, from clp_program_build. Fails the test with the log. */
cl_kernel build_run(const char *source, clp_layout *const *layouts, size_t num_layouts,
                    const char *options);

/* The same as a user without the library builds it: headers from disk, and plain clBuildProgram. */
cl_kernel build_from_disk(const char *source, const char *options);

typedef struct host_array {
    void *bytes;
    size_t size;
} host_array;

/* Passes a buffer of exactly each array's size, runs the kernel in groups of `group` (0: any),
 * copies the buffers back and releases the kernel. */
void run_over(cl_kernel kernel, size_t items, size_t group, const host_array *arrays, size_t count);

/* The same in several dimensions. `group` may be NULL. */
void run_over_range(cl_kernel kernel, cl_uint dimensions, const size_t *items, const size_t *group,
                    const host_array *arrays, size_t count);

#define ARRAY(a) ((host_array){(a), sizeof(a)})
#define RUN_OVER(kernel, items, group, ...)                           \
    run_over(kernel, items, group, (const host_array[]){__VA_ARGS__}, \
             sizeof((const host_array[]){__VA_ARGS__}) / sizeof(host_array))

#endif
