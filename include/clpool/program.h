/* Building kernels that use <clpool/access.h>, and asking a device what went wrong. Any thread may
 * make these calls. When one fails, clp_last_error() says why. */
#ifndef CLPOOL_PROGRAM_H
#define CLPOOL_PROGRAM_H

#include <clpool/device.h>
#include <clpool/layout.h>

/* Zero is the default for every member. */
typedef struct clp_program_config {
    clp_layout *const *layouts; /* the records that the source uses */
    size_t num_layouts;
    const char *options;   /* as for clBuildProgram, such as "-DCLP_CHECKED" */
    const char *file_name; /* what the log calls the source */

    /* Default: all of the context's. */
    const cl_device_id *devices;
    cl_uint num_devices;

    uint64_t spare[4];
} clp_program_config;

/* Builds `source` with <clpool/access.h> and the records' accessors already included, and with
 * unaligned accesses split as suits the devices. Nothing is read from disk: a line of the source
 * that includes that header is skipped. `config` may be NULL. The caller releases the program.
 *
 * Unless `log` is NULL, `*log` gets the compiler's messages, with the source's own line numbers, or
 * NULL if there are none. Release it with free(), whether or not the build succeeded.
 *
 * Returns NULL with CL_BUILD_PROGRAM_FAILURE, and the first error as the message; with
 * CL_INVALID_DEVICE for a big-endian device, or for pointer fields where a device's addresses are
 * not as wide as the host's; with CL_INVALID_VALUE; or with the driver's code. */
CLP_API cl_program clp_program_build(cl_context context, const char *source,
                                     const clp_program_config *config, char **log, cl_int *err);

/* Asks the compiler of the queue's device where it puts the fields of a struct, and waits for the
 * answer. The struct is `type`, such as "struct Node", as `source` declares it. If both are NULL it
 * is the plain struct that the layout corresponds to. OpenCL C has no bit-fields and no tails, so a
 * layout with either is refused.
 *
 * Fails with CLP_LAYOUT_MISMATCH, and a message that names the first field that differs, or as
 * clp_program_build does. */
#define CLP_LAYOUT_MISMATCH CL_INVALID_OPERATION
CLP_API cl_int clp_layout_check(const clp_layout *layout, cl_command_queue queue,
                                const char *source, const char *type);

/* An array of records on a device: in a buffer, in a slice, or in SVM. */
typedef struct clp_records {
    const clp_layout *layout;
    cl_mem buffer; /* with the next two, as in a clp_slice */
    size_t offset; /* a multiple of the layout's alignment */
    size_t size;   /* the bytes that may be used; 0 means all that there are */
    void *svm;     /* in place of `buffer` */
    uint64_t spare[2];
} clp_records;

/* Does what clp_layout_convert does, with a kernel in `queue`, and does not wait for it. Unless
 * `event` is NULL it gets the command's event, for the caller to release.
 *
 * The first call for two layouts and a device builds a program. The target's layout keeps its last
 * few programs, and so their contexts, until it is destroyed.
 *
 * Fails with CL_INVALID_VALUE, having enqueued nothing, for layouts that do not convert and for
 * arrays that are too small, misaligned or overlapping; or else as clp_program_build does. */
CLP_API cl_int clp_enqueue_convert(cl_command_queue queue, const clp_records *to,
                                   const clp_records *from, size_t count, cl_event *event);

typedef enum clp_fault_kind {
    CLP_FAULT_NONE,
    CLP_FAULT_ALIGNMENT, /* `address` is no multiple of `align`; the access was split instead */
    CLP_FAULT_BOUNDS,    /* `element` is not below `count`; the access was left out */
    CLP_FAULT_FREE,      /* CLP_FREE was given the ref in `address`, which is no live block */
    CLP_FAULT_REF        /* CLP_DEREF was given the ref in `address`, which is null or outside */
} clp_fault_kind;

/* The first broken promise in a kernel built with -DCLP_CHECKED. */
typedef struct clp_fault {
    clp_fault_kind kind;
    uint32_t line;
    uint64_t work_item[3]; /* its global id */
    uint64_t address;      /* the pointer that the macro was given: for a record, the base */
    uint64_t align;
    uint64_t element, count;
    char message[192]; /* all of that, in words */
    uint64_t spare[4];
} clp_fault;

/* An empty fault buffer, to be the argument for a kernel's CLP_FAULTS parameter. Release it with
 * clReleaseMemObject. Returns NULL on failure. */
CLP_API cl_mem clp_faults_create(cl_context context, cl_int *err);

/* Waits for the queue's commands, takes the first fault out of the buffer, and leaves it empty.
 * Finding a fault is no failure: look at `fault->kind`. */
CLP_API cl_int clp_faults_read(cl_command_queue queue, cl_mem faults, clp_fault *fault);

#endif
