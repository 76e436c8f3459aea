/* Failing the nth host allocation or driver call, and counting what is not given back. */
#ifndef TESTS_FAULTS_INJECT_H
#define TESTS_FAULTS_INJECT_H

#include "support/opencl.h"

#include <stdbool.h>

/* Runs the workload with the first host allocation failing, then the second, and so on until one
 * run meets no failure; again with every later one failing too; and both again for driver calls.
 * Each run must give back all memory and OpenCL objects. Returns how many runs there were. */
size_t sweep(void (*workload)(void));

/* Only calls between these two can fail. */
void arm(void);
void disarm(void);

/* Makes one call of the library that yields a status, and tells whether it succeeded. It may fail
 * only if a fault was injected, and must then say why. */
#define TRY(call) (arm(), judge((call), #call))
bool judge(cl_int status, const char *call);

/* Ends the faults of this run. */
void heal(void);

/* How many driver calls have been made while armed. */
size_t driver_calls(void);

/* The pointers of the last clSetKernelExecInfo. */
extern void *bound[8];
extern size_t bound_count;

#endif
