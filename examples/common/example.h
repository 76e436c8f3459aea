/* The set-up that the examples share. Whatever fails here ends the program with a message. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <clpool/pool.h>
#include <clpool/program.h>

/* The example's .cl file, which the build puts into the program. */
extern const char kernel_source[];

typedef struct example {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue; /* in order, with profiling */
} example;

/* Opens the device that CLPOOL_DEVICE names, else the first GPU, else the first one. */
example example_open(void);
void example_close(const example *cl);

clp_pool *example_pool(const example *cl, const clp_pool_config *config);
cl_mem example_buffer(const example *cl, clp_pool *pool, size_t size);
clp_layout *example_layout(const char *name, clp_layout_kind kind, const clp_field *fields,
                           size_t count);

/* Builds kernel_source. */
cl_program example_build(const example *cl, const clp_program_config *config);
cl_kernel example_kernel(cl_program program, const char *name);

/* Runs at least `items` work-items, waits, and returns the seconds that they took on the device. */
double example_run(const example *cl, cl_kernel kernel, size_t items);

/* A file's bytes, followed by zeros up to a multiple of 4. The caller frees them. */
unsigned char *example_read(const char *path, size_t *size);

/* A buffer from the pool with a copy of `bytes`. A kernel may load whole words, so `size` is
 * rounded up to a multiple of 4, as example_read allows for. */
cl_mem example_upload(const example *cl, clp_pool *pool, const void *bytes, size_t size);

/* Prints the message and exits with status 2. */
#ifndef _WIN32 /* where gcc would check for Microsoft's printf, which mingw replaces */
__attribute__((format(printf, 1, 2)))
#endif
__attribute__((noreturn)) void
fail(const char *format, ...);

/* For the status of a clpool call, which has a message, and of an OpenCL call, which has none. */
void check(cl_int status);
void check_cl(cl_int status, const char *call);
#define CHECK_CL(call) check_cl(call, #call)

#endif
