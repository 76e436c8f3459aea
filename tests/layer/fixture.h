/* A device behind the layer, with the spy between the two. */
#ifndef TESTS_LAYER_FIXTURE_H
#define TESTS_LAYER_FIXTURE_H

#include "spy.h"
#include "support/opencl.h"

#include <stdint.h>

enum { KIB = 1024, MIB = 1024 * KIB };

extern spy_state *spy;

/* Opens cl_env, and zeroes the spy's counts. The layer reads its settings now. */
void layer_open(void);
void layer_open_with_limit(const char *limit);

/* The same, with the spy between the program and the layer. */
void layer_open_under_spy(void);

/* Makes devices claim to be a "cpu" or a "gpu". Call it before layer_open. */
void spy_device_type(const char *type);

cl_mem new_buffer(size_t size);
void fill(cl_command_queue queue, cl_mem buffer, uint8_t byte, size_t size);
void assert_all(const void *bytes, uint8_t byte, size_t size);
void assert_filled(cl_mem buffer, uint8_t byte, size_t size);

/* Create, fill, finish, release. */
void use_temporary(size_t size);

/* Holds back the later commands of `queue`, until open_gate, which also waits for them. */
cl_event close_gate(cl_command_queue queue);
void open_gate(cl_event gate, cl_command_queue queue);

/* For what a driver's threads do a moment later. */
#define EVENTUALLY(condition)                                       \
    do {                                                            \
        for (int tries = 0; !(condition) && tries < 20000; tries++) \
            nap();                                                  \
        cr_assert(condition);                                       \
    } while (0)
void nap(void);

#endif
