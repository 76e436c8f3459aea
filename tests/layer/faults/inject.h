/* A layer beneath ours that fails the nth call to the driver, or our nth host allocation, and
 * counts what is not given back. */
#ifndef TESTS_LAYER_FAULTS_INJECT_H
#define TESTS_LAYER_FAULTS_INJECT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum victim { NOBODY, HOST, DRIVER } victim;

typedef struct fault_plan {
    victim fails;
    size_t nth;
    bool persistent; /* all later ones fail too */
    size_t seen, injected;
} fault_plan;

extern fault_plan faults;
extern _Thread_local bool faults_armed;
extern _Atomic long live_allocations, live_references;

#endif
