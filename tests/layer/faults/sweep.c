#include "sweep.h"

#include "inject.h"
#include "support/process.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void (*restart)(cl_context);
static size_t injected_before;

void sweep_open(void)
{
    char list[8192];
    snprintf(list, sizeof list, "%s:%s:%s", required_env("SPY"), required_env("INJECT"),
             required_env("LAYER"));
    setenv("OPENCL_LAYERS", list, 1);
    setenv("CLPOOL_LAYER_QUIET", "1", 1);
    opencl_open();
    void *const layer = dlopen(required_env("LAYER"), RTLD_NOW | RTLD_NOLOAD);
    cr_assert_not_null(layer, "the loader has loaded no layer");
    restart = (void (*)(cl_context))dlsym(layer, "layer_restart");
}

void arm(void)
{
    injected_before = faults.injected;
    faults_armed = true;
}

bool judge(cl_int status, const char *call)
{
    faults_armed = false;
    const bool is_shortage = status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
    if (status != CL_SUCCESS && (!is_shortage || faults.injected == injected_before))
        cr_assert_fail("with fault %zu of victim %d, %s gave %d", faults.nth, faults.fails, call,
                       status);
    return status == CL_SUCCESS;
}

/* A driver's thread may run a callback that frees a little later. */
static void assert_back_to(long references, long allocations)
{
    for (int i = 0; i < 20000; i++, nap()) {
        restart(cl_env.context);
        if (live_references == references && live_allocations == allocations)
            return;
    }
    cr_assert_fail("fault %zu of victim %d leaked %ld references and %ld allocations", faults.nth,
                   faults.fails, live_references - references, live_allocations - allocations);
}

void sweep(void (*workload)(void))
{
    /* The first run makes the tables, which last. */
    const long references = live_references;
    workload();
    EVENTUALLY((restart(cl_env.context), live_references == references));
    const long allocations = live_allocations;

    for (int mode = 0; mode < 4; mode++) {
        size_t nth = 0;
        do {
            faults = (fault_plan){.fails = HOST + mode / 2, .nth = ++nth, .persistent = mode % 2};
            workload();
            assert_back_to(references, allocations);
        } while (faults.injected);
        cr_assert_gt(nth, 3, "the faults do not reach the layer");
    }
}
