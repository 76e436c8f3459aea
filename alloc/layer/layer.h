/* An OpenCL loader layer that keeps the buffers and SVM which a program releases, and gives them
 * out again for requests of the same context, flags and size.
 *
 * Such an allocation is a block. The program gets the driver's own handle, so it works in every
 * call. The layer counts the program's references itself, and notes which queue last used the
 * block. After its last release a block is spare, and passes through these states:
 *
 *   parked   it may still be in use, and has no marker yet
 *   waiting  it may still be in use, until some markers complete
 *   idle     it is on a free list
 *
 * The program's calls go down through `below` with the lock free. One lock guards every record, and
 * all functions here need it unless they say otherwise. Each *_hook function enters its file's
 * calls in the dispatch table. */
#ifndef CLP_LAYER_LAYER_H
#define CLP_LAYER_LAYER_H

#include "base/list.h"
#include "layer/table.h"
#include "layer/tally.h"

#include <CL/cl_icd.h>

/* What one object of each kind adds to a reference count. It differs between drivers. */
typedef struct weights {
    cl_uint block[MEMORY_KINDS], event; /* in the count of their context */
    cl_uint event_in_queue;
} weights;

/* It ends when the program has no reference to the context or to one of its queues, and is freed
 * with its last block. */
typedef struct context_record {
    table_entry entry;
    cl_uint references, queues; /* the program's */
    bool abandoned;             /* `references` has been 0 */
    bool ended;
    struct pool *pools;
    size_t blocks;
    cl_uint hidden; /* how much of the driver's reference count is the layer's doing */

    /* Whether kernels keep their arguments alive, as rusticl's do, though nothing requires it. */
    enum { ARGUMENTS_UNKNOWN, ARGUMENTS_BORROWED, ARGUMENTS_KEPT } arguments;

    /* What probe_context found. */
    bool can_pool;    /* if not, the layer only counts, and adds no command */
    bool weak_finish; /* clFinish does not wait for commands that were flushed earlier */
    bool on_cpu;
    uint64_t memory;    /* of the smallest device */
    uint64_t alignment; /* of sub-buffers, on the strictest device */
    cl_device_id strictest;
    weights weights;

    cl_command_queue zeroing; /* the layer's own, if it zeroes reused memory */
    cl_event zeroed;          /* its last command, until that is known to be complete */
    clp_link unfinished;
} context_record;

/* When a block was last used by a command, on a clock that counts commands, and in which queue. */
typedef struct last_use {
    uint64_t time;
    uint64_t queue; /* a queue's number, or 0 for none */
} last_use;

#define SEVERAL_QUEUES UINT64_MAX

/* A cl_mem or an SVM allocation, whether a block or not. */
typedef struct memory_record {
    table_entry entry;
    memory_kind kind;
    cl_context context;
    cl_mem_flags flags;
    uint64_t size;
    outcome outcome;              /* OUTCOME_GREW while it may yet become a block */
    context_record *owner;        /* NULL unless it is a block */
    struct memory_record *parent; /* of a sub-buffer, or of an image of other memory */
    cl_uint references;           /* the program's */
    cl_uint dependants;           /* children, and kernels that keep it */
    cl_uint generation;           /* of the process that counted it; see report.c */

    /* Of a block, with all that is derived from it. */
    last_use use;
    cl_uint maps;
    bool single_use; /* its handle must be destroyed, not issued again */
    bool exposed;    /* the driver may have taken references to it since it was issued */

    /* Of a block, for pools.c. */
    struct pool *pool;
    bool spare;
    cl_uint waits;       /* markers */
    clp_link link;       /* among all that are parked, or all that are idle */
    clp_link in_pool;    /* among the idle of its pool */
    clp_link twins;      /* a ring of the pool's idle blocks of this size */
    table_entry by_size; /* the newest of them has this in the pool's table */
} memory_record;

/* ---- driver.c: the way down, and the lock --------------------------------------------------- */

/* The next layer, or the loader. */
extern cl_icd_dispatch below;

/* A thread may take the lock again, since some drivers run callbacks inside the layer's calls. */
void layer_lock(void);
void layer_unlock(void);

/* These calls may block, or run the program's callbacks, so layer_unlock makes them. */
typedef enum chore_kind {
    CHORE_FLUSH,
    CHORE_WAIT,
    CHORE_RELEASE_EVENT,
    CHORE_RELEASE_QUEUE,
    CHORE_RELEASE_BUFFER,
    CHORE_FREE_SVM,
    CHORE_RELEASE_CONTEXT
} chore_kind;

/* Only CHORE_FREE_SVM needs the context. */
void driver_put_off(chore_kind kind, void *handle, cl_context context);

/* CL_COMPLETE once the command is over and its writes are visible, and negative if it failed. It
 * never blocks. */
cl_int driver_poll(cl_event event);

/* The driver's reference counts, or 0 if the query fails. These need no lock. */
cl_uint driver_context_references(cl_context context);
cl_uint driver_queue_references(cl_command_queue queue);
cl_uint driver_memory_references(cl_mem memory);

/* ---- context.c and probe.c ------------------------------------------------------------------ */

void context_hook(cl_icd_dispatch *hooks);
context_record *context_find(cl_context handle);
bool context_any_alive(void); /* it needs no lock while the loader is ending */

/* To be called when `references` or `queues` has fallen. It may free the record. */
void context_review(context_record *context);

/* Lets go of what would show in the reference counts of a context and its queues, and cannot be
 * weighed: on PoCL an idle buffer keeps its last event, which keeps a queue. It takes the lock. */
void context_settle(cl_context handle);

/* Fills in a new record. It blocks, so call it without the lock. */
void probe_context(cl_context handle, context_record *context);

/* ---- pools.c: the spare blocks -------------------------------------------------------------- */

/* An idle block that suits the request, now the program's, or NULL. */
memory_record *pools_take(const memory_record *request);

/* Decides whether memory that the driver has just made becomes a block, and says so or why not. */
outcome pools_adopt(memory_record *memory);

/* Takes a block that the program has let go of. */
void pools_put(memory_record *block);

/* Ends one of a block's `waits`. */
void pools_end_wait(memory_record *block);

/* Gives the parked blocks their markers, and gives back what is over the limit. */
void pools_tidy(void);

/* The bytes of all spare blocks. */
uint64_t pools_spare_bytes(void);

/* Gives back all that it can without waiting, of one context or for NULL of all. */
void pools_give_back(const context_record *context);

/* Ends a context. It may free the record. */
void pools_end(context_record *context);

/* Stops pooling in this process for good. */
void pools_stop(doubt reason);

/* Whether a call that gave `status` should be tried again, as memory has been given back for it.
 * `*attempts` starts at 0. Call it without the lock. */
bool pools_make_room(cl_int status, int *attempts);

/* ---- queue.c and event.c: how far the device has got ---------------------------------------- */

void queue_hook(cl_icd_dispatch *hooks);
void event_hook(cl_icd_dispatch *hooks);

/* Notes a command that has just been enqueued. */
last_use queue_note_command(cl_command_queue handle);

/* Stands for every command so far. */
last_use queue_all_commands(void);

/* Whether a use is known to be over. */
bool queue_has_finished(last_use use);

/* These two enclose a call that may block, during which rusticl keeps the queue locked. The first
 * returns the time. `finished` is that time if the call has proved all earlier commands complete,
 * else 0. */
uint64_t queue_begin_blocking(cl_command_queue handle);
void queue_end_blocking(cl_command_queue handle, uint64_t finished);

/* Adds to a block's `waits` a marker from each queue that may still use it. False if a queue that
 * needs a marker is in a blocking call, and nothing was added. */
bool queue_add_waits(memory_record *block);

/* Ends the waits for markers that have completed, and all the waits of `ending`, which may be NULL.
 * Forgets the released queues that have no marker left. */
void queue_poll(const context_record *ending);

/* Makes layer_unlock wait for every marker, unless the wait might never end. */
void queue_await_markers(void);

/* Notes that the commands so far may be waiting for an event that nobody will set. */
void queue_note_orphan(void);

/* Whether the program has a user event that it has yet to set. It needs no lock. */
bool event_any_open(void);

/* ---- memory.c, derived.c and svm.c ---------------------------------------------------------- */

void memory_hook(cl_icd_dispatch *hooks);
void derived_hook(cl_icd_dispatch *hooks);
void svm_hook(cl_icd_dispatch *hooks);

/* The block that now serves the request, or NULL. It takes the lock. */
memory_record *memory_from_pool(const memory_record *request);

/* A record with one reference, or NULL and an error. It needs no lock. */
memory_record *memory_new(const memory_record *request, cl_int *err);

/* Enters a new record under the handle that the driver made for it, or frees it if that is NULL.
 * Returns the handle. It takes the lock. */
void *memory_from_driver(memory_record *memory, void *handle);

/* Takes a record out of its table, and frees it. */
void memory_forget(memory_record *memory);

/* These find spare blocks too. */
memory_record *memory_find(cl_mem handle);
memory_record *memory_find_svm(const void *pointer);

/* The program's block that `memory` is or is derived from. NULL if there is none, and for NULL. */
memory_record *memory_block(memory_record *memory);

void memory_note_use(cl_mem handle, last_use use);

/* To be called when `references` or `dependants` has fallen. It may free the record. */
void memory_review(memory_record *memory);

/* Notes a map, or an unmap, of SVM. */
void svm_note_map(void *pointer, bool mapped);

/* ---- zero.c --------------------------------------------------------------------------------- */

/* Starts to zero a buffer that is being reused, if its context asks for that. False if it fails. */
bool zero_buffer(const memory_record *block);

/* The same for SVM, which is zero on return. Call it without the lock. */
bool zero_svm(const memory_record *block);

/* Gives the event, if any, that a command in this queue must wait for. The caller releases it. Call
 * it without the lock. */
cl_int zero_pending(cl_command_queue queue, cl_event *zeroed);

/* Lets go of the events that have completed. */
void zero_poll(void);

/* Lets go of what a context that is ending had for zeroing. */
void zero_end(context_record *context);

/* ---- kernel.c and enqueue.c: which blocks a command uses ------------------------------------ */

void kernel_hook(cl_icd_dispatch *hooks);
void enqueue_hook(cl_icd_dispatch *hooks);

void kernel_note_use(cl_kernel handle, last_use use);

/* ---- report.c and sources.c ----------------------------------------------------------------- */

void sources_hook(cl_icd_dispatch *hooks);

/* Reads the settings, before any other call. */
void report_start(void);
const tally *report_settings(void);

void report_allocation(memory_record *memory);
void report_release(const memory_record *memory);
void report_build(build_outcome result); /* it needs no lock */
void report_doubt(doubt reason);
void report_misaligned(size_t origin, const context_record *context, bool accepted);

#endif
