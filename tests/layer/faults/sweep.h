/* Running a workload once for each host allocation and each driver call that can fail in it. */
#ifndef TESTS_LAYER_FAULTS_SWEEP_H
#define TESTS_LAYER_FAULTS_SWEEP_H

#include "../fixture.h"

#include <stdbool.h>

/* Opens cl_env behind the spy, the injector and the layer. */
void sweep_open(void);

/* Each fault comes once, and then for good. Each run must give back all that it took. */
void sweep(void (*workload)(void));

/* Only calls between these two can fail. A failure must come from a fault, and say so. */
void arm(void);
bool judge(cl_int status, const char *call);

/* A call that fails is made again without faults, so it must have lost nothing, and the workload
 * can check all its data in every run. */
#define TRY(call)                       \
    do {                                \
        if (arm(), !judge(call, #call)) \
            OK(call);                   \
    } while (0)

/* The same for a call that returns an object, and sets `status`. */
#define MAKE(object, call)                                                       \
    do {                                                                         \
        cl_int status = 1;                                                       \
        TRY(((object) = (call), (object) || status != CL_SUCCESS ? status : 1)); \
    } while (0)

/* For a call that cannot fail. */
#define SURELY(call) (arm(), (call), judge(CL_SUCCESS, #call))

#endif
