/* A pool, and one way to use all three kinds of memory. */
#ifndef TESTS_POOL_FIXTURE_H
#define TESTS_POOL_FIXTURE_H

#include "base/arith.h"
#include "pool/private.h"
#include "support/opencl.h"

enum { KIB = 1024, MIB = 1024 * 1024 };

extern clp_pool *pool;

/* For a suite's .init and .fini. Closing checks the pool's integrity. */
void pool_open(void);
void pool_close(void);

/* These replace the pool. */
void use_config(clp_pool_config config);
void use_simulated(clp_simulated_device device, clp_pool_config config);

clp_stats stats(void);

/* Trims until nothing is held, and fails if that never happens. */
void assert_drains(void);

/* A buffer is a slice at offset 0, and SVM a slice of no buffer. */
typedef struct block {
    clp_kind kind;
    clp_slice at;
} block;

#define LAST_KIND (clp_svm_get_grain(pool) == CLP_SVM_NONE ? CLP_KIND_SLICE : CLP_KIND_SVM)
#define FOR_EACH_KIND(kind) for (clp_kind kind = 0; (kind) <= LAST_KIND; (kind)++)

cl_int try_alloc(clp_kind kind, cl_command_queue queue, size_t size, size_t align, block *result);
cl_int try_free(cl_command_queue queue, block freed);
cl_int try_free_after(block freed, cl_uint count, const cl_event *events);

/* At alignment 4. These fail the test if they fail. */
block take(clp_kind kind, cl_command_queue queue, size_t size);
void give(cl_command_queue queue, block freed);

/* The chunk that a live block lies in, and its offset there. */
clp_slice locate(block live);
bool overlap(clp_slice a, clp_slice b);

/* Enqueues a fill. `done` may be NULL. */
void fill(cl_command_queue queue, block filled, uint8_t byte, cl_event *done);

/* Whether every byte is `byte`, once the queue has got there. */
bool holds(cl_command_queue queue, block read, uint8_t byte);

/* Holds back all later commands of a queue until the gate is opened. */
cl_event close_gate(cl_command_queue queue);
void open_gate(cl_event gate);

/* Opens it from another thread, after long enough for a call that did not wait to have returned. */
void open_gate_later(cl_event gate);

cl_int event_state(cl_event event);

#endif
