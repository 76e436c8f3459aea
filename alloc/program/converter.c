/* The programs that a layout keeps for conversions to it. One lock guards all layouts' lists, and
 * is never held during a build. */
#include "program/converter.h"

#include "base/os.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT = 16 };

typedef struct entry {
    cl_program program; /* it retains the context, so no other can come to have that handle */
    cl_context context;
    cl_device_id device;
    size_t from; /* the layout's serial number */
} entry;

struct clp_programs {
    entry entries[KEPT]; /* the latest to be used is first */
};

static clp_mutex lock = CLP_MUTEX_INITIALIZER;

static void release_programs(struct clp_programs *programs)
{
    for (size_t k = 0; k < KEPT && programs->entries[k].program; k++)
        clReleaseProgram(programs->entries[k].program);
    free(programs);
}

/* Returns the entry that was at `k`. */
static entry put_first(struct clp_programs *programs, size_t k, entry first)
{
    const entry old = programs->entries[k];
    memmove(&programs->entries[1], &programs->entries[0], k * sizeof first);
    programs->entries[0] = first;
    return old;
}

/* A program that the caller releases, or NULL. */
static cl_program find(const clp_layout *to, entry wanted)
{
    cl_program found = NULL;
    clp_mutex_lock(&lock);
    for (size_t k = 0; to->programs && k < KEPT && !found; k++) {
        const entry e = to->programs->entries[k];
        if (e.context == wanted.context && e.device == wanted.device && e.from == wanted.from) {
            put_first(to->programs, k, e);
            found = clRetainProgram(e.program) == CL_SUCCESS ? e.program : NULL;
        }
    }
    clp_mutex_unlock(&lock);
    return found;
}

/* With no memory for the list, the program is just built again next time. */
static void keep(const clp_layout *to, entry built)
{
    clp_layout *const owner = (clp_layout *)(uintptr_t)to; // NOLINT(performance-no-int-to-ptr)
    cl_program dropped = NULL;
    clp_mutex_lock(&lock);
    if (!owner->programs) {
        owner->programs = calloc(1, sizeof *owner->programs);
        owner->release_programs = release_programs;
    }
    if (owner->programs && clRetainProgram(built.program) == CL_SUCCESS)
        dropped = put_first(owner->programs, KEPT - 1, built).program;
    clp_mutex_unlock(&lock);
    if (dropped)
        clReleaseProgram(dropped);
}

static cl_int build(const clp_layout *to, const clp_layout *from, entry *e)
{
    char *source = NULL;
    cl_int status = clp_converter_source(to, from, &source);
    if (status != CL_SUCCESS)
        return status;
    const clp_program_config config = {.devices = &e->device, .num_devices = 1, .options = "-w"};
    e->program = clp_program_build(e->context, source, &config, NULL, &status);
    free(source);
    if (e->program)
        keep(to, *e);
    return status;
}

/* Each call gets a kernel of its own. So threads share no arguments, and no argument is first SVM
 * and then a buffer, which NVIDIA's driver refuses. */
cl_int clp_converter_kernel(const clp_layout *to, const clp_layout *from, cl_context context,
                            cl_device_id device, cl_kernel *kernel)
{
    entry e = {NULL, context, device, from->serial};
    e.program = find(to, e);
    cl_int status = e.program ? CL_SUCCESS : build(to, from, &e);
    if (status != CL_SUCCESS)
        return status;
    *kernel = clCreateKernel(e.program, "clp_convert", &status);
    clReleaseProgram(e.program);
    return clp_driver(status, "clCreateKernel");
}
