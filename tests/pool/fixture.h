/* A pool, and one way to use all kinds of memory. Where a test has opened no device, pools, queues
 * and events are simulated ones. */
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

/* A buffer is a slice at offset 0, and a pointer a slice of no buffer. */
typedef struct block {
    clp_kind kind;
    clp_slice at;
} block;

#define KINDS_UP_TO(last, kind)               \
    for (clp_kind kind = 0; (kind) <= (last); \
         (kind) += 1 + ((kind) == CLP_KIND_SLICE && clp_svm_get_grain(pool) == CLP_SVM_NONE))
#define FOR_EACH_KIND(kind) KINDS_UP_TO(CLP_KIND_PINNED, kind)

/* Those that can be allocated on a queue, and freed after events. */
#define FOR_EACH_DEVICE_KIND(kind) KINDS_UP_TO(CLP_KIND_SVM, kind)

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

/* Takes so much on `queue` that the pool must look for finished frees and grow, and fails if any of
 * it overlaps `busy`. */
void assert_withheld(clp_kind kind, cl_command_queue queue, clp_slice busy);

/* NULL if the device has no such queue. */
cl_command_queue open_queue(bool in_order);
void close_queue(cl_command_queue queue);

static inline clp_simulated_queue *simulated(cl_command_queue queue)
{
    return (clp_simulated_queue *)(void *)queue;
}

/* Holds back all later commands of a queue until the gate is opened. With no queue it is a user
 * event. A queue's gates are opened in order. */
cl_event close_gate(cl_command_queue queue);
void open_gate(cl_event gate);

/* An event for all that the queue holds now. */
cl_event new_marker(cl_command_queue queue);
void release_event(cl_event event);

cl_int event_state(cl_event event);

/* Runs `body` to its end on a new thread. */
void on_another_thread(void *(*body)(void *), void *argument);

#endif
