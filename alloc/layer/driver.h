/* The way down to the driver, and the layer's lock.
 *
 * The program's own calls go down through `below`, with the lock free. The pool, and the layer for
 * objects of its own, call the ordinary cl* names, which driver.c and forward.c define (and queue.c
 * clGetEventInfo). They go down the same way, unseen by the layers above, and keep a ledger of all
 * that the program must not notice.
 *
 * One lock guards every record in the layer. A release or a wait may block or run the program's
 * callbacks, which may call the layer, so those are put off until the lock is free. */
#ifndef CLP_LAYER_DRIVER_H
#define CLP_LAYER_DRIVER_H

#include <CL/cl_icd.h>

#include <stdbool.h>
#include <stdint.h>

/* The next layer, or the loader. */
extern cl_icd_dispatch below;

void layer_lock(void);
void layer_unlock(void);

/* All the rest need the lock. */

typedef enum held_kind {
    HELD_BUFFER,
    HELD_SUB_BUFFER,
    HELD_SVM,
    HELD_MARKER,
    HELD_KINDS
} held_kind;

/* The bytes of all chunks, and how many chunks were ever taken. */
uint64_t driver_bytes(void);
uint64_t driver_allocations(void);

/* Each pending free has at least one. */
uint64_t driver_marker_references(void);

bool driver_holds(const void *handle);

/* Adds up the weights of what is held in `owner`, a context or a queue. It visits everything. */
cl_uint driver_weigh(const void *owner, const cl_uint weights[HELD_KINDS]);

/* These take effect at layer_unlock. */
void driver_flush(cl_command_queue queue);
void driver_wait(cl_event marker);

/* What the driver answers to a query for the reference count; 0 if it fails. These need no lock. */
cl_uint driver_context_references(cl_context context);
cl_uint driver_queue_references(cl_command_queue queue);
cl_uint driver_memory_references(cl_mem memory);

/* When a block was last used by a command, on a clock that counts commands, and in which queue. */
typedef struct last_use {
    uint64_t time;
    uint64_t queue; /* a queue's number; 0 for none */
} last_use;

/* Where the ledger keeps the last command before one of its markers. */
last_use *driver_marker_covers(cl_event marker);

#endif
