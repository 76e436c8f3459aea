/* A layer that counts the memory which is asked of the driver, and can pretend to run out. With
 * SPY_OPENCL_1_1 set, devices claim that version, and a marker with a wait list, which it lacks,
 * aborts. SPY_DEVICE_TYPE makes them a "cpu" or a "gpu". */
#ifndef TESTS_LAYER_SPY_H
#define TESTS_LAYER_SPY_H

#include <stddef.h>

/* The library exports one, named `spy`. */
typedef struct spy_state {
    _Atomic size_t allocations; /* ever made */
    _Atomic size_t bytes;       /* not yet freed */
    _Atomic size_t markers;     /* ever enqueued with an event */
    _Atomic size_t capacity;    /* allocations beyond this many bytes fail; 0 for no limit */
    _Atomic size_t fill_needs;  /* a fill fails unless this many bytes of the capacity are free */
    _Atomic int refuses_markers;
    _Atomic int hides_completion;   /* complete events say that they are only submitted */
    _Atomic int context_references; /* retains, less releases */
    _Atomic int queue_references;
    _Atomic size_t flushes, waits;
    void *_Atomic dead_queue; /* calls on it are counted, as are queries for an event's queue */
    _Atomic size_t dead_queue_uses;
    void *_Atomic wants_marker; /* a cl_event, which gets a reference to the next marker */
    void (*before_svm_free)(void);
} spy_state;

#endif
