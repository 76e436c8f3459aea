/* A device for tests. Criterion runs each test in a process of its own, so one global will do. */
#ifndef TESTS_SUPPORT_OPENCL_H
#define TESTS_SUPPORT_OPENCL_H

#include <clpool/device.h>

#include <criterion/criterion.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct test_opencl {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue; /* in order */
} test_opencl;

extern test_opencl cl_env;

/* For a suite's .init and .fini. With no device the test fails; it is never skipped. */
void opencl_open(void);
void opencl_close(void);

cl_command_queue new_queue(cl_command_queue_properties properties);

/* Compiles plain OpenCL C, and fails with the build log. */
cl_kernel new_kernel(const char *source, const char *name, const char *options);

/* Enqueues `items` work-items. */
void launch(cl_command_queue queue, cl_kernel kernel, size_t items);

/* Fails the test unless the status is CL_SUCCESS. */
#define OK(status) assert_status((status), CL_SUCCESS, "", #status, __FILE__, __LINE__)

/* Fails the test unless the status is `expected` and clp_last_error() contains `words`. */
#define FAILS(status, expected, words) \
    assert_status((status), (expected), (words), #status, __FILE__, __LINE__)

void assert_status(cl_int status, cl_int expected, const char *words, const char *what,
                   const char *file, int line);

#ifdef __cplusplus
}
#endif

#endif
