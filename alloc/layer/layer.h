/* An OpenCL loader layer that keeps the buffers and SVM which a program releases, and gives them
 * out again for requests of the same context, flags and size.
 *
 * Such an allocation is a block. The program gets the driver's own handle, so it works in every
 * call. The layer counts the program's references itself, and notes which queue last used the
 * block. After its last release a block is spare: it waits in each queue that may still use it, and
 * is then idle. A spare block may be destroyed at any time, as the program asked for just that.
 *
 * The program's calls go down through `below` with the lock free. One lock guards every record, and
 * all functions here need it unless they say otherwise. */
#ifndef CLP_LAYER_LAYER_H
#define CLP_LAYER_LAYER_H

#include "base/arith.h"
#include "base/error.h"
#include "base/list.h"
#include "layer/table.h"
#include "layer/tally.h"

#include <CL/cl_icd.h>

/* It ends when the program has no reference to the context or to one of its queues, and is freed
 * with its last block. */
typedef struct context_record {
    table_entry entry;
    cl_uint references, queues; /* the program's */
    bool abandoned;             /* `references` has been 0 */
    bool ended;
    size_t blocks;
    cl_uint new_sizes; /* how many it took on trust */

    bool can_pool;    /* if not, the layer only counts, and adds no command */
    bool weak_finish; /* clFinish does not wait for commands that were flushed earlier */
    bool on_cpu;
    uint64_t memory;    /* of the smallest device */
    uint64_t alignment; /* of sub-buffers, on the strictest device */
    cl_device_id strictest;
    /* Whether kernels keep their arguments alive, as rusticl's do, though nothing requires it. */
    enum { ARGUMENTS_UNKNOWN, ARGUMENTS_BORROWED, ARGUMENTS_KEPT } arguments;

    cl_uint hidden;                           /* of the driver's reference count, the layer's */
    cl_uint event_in_context, event_in_queue; /* what one event adds to those counts */

    cl_command_queue zeroing; /* the layer's own, if it zeroes reused memory */
    cl_event zeroed;          /* its last command, until that is known to be complete */
} context_record;

/* When a block was last used by a command, on a clock that counts commands, and in which queue. */
typedef struct last_use {
    uint64_t time;
    uint64_t queue; /* a queue's number, 0 for none, or ANY_QUEUE of the block's context */
} last_use;

#define ANY_QUEUE UINT64_MAX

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
    bool spare;
    clp_link link;       /* among those that wait in a queue, or among the idle */
    table_entry by_size; /* while it is idle */
} memory_record;

/* ---- driver.c: the way in, the way down, and the lock --------------------------------------- */

/* Our table of calls, and that of the next layer or the loader. */
extern cl_icd_dispatch hooks, below;

/* Begins the definition of a function that takes the program's calls of `name`. */
#define HOOK(type, name, ...)                                   \
    static type hook_##name(__VA_ARGS__);                       \
    __attribute__((constructor)) static void enter_##name(void) \
    {                                                           \
        hooks.name = hook_##name;                               \
    }                                                           \
    static type hook_##name(__VA_ARGS__)
#define UNPACK(...) __VA_ARGS__

/* A thread may take the lock again, since some drivers run callbacks inside the layer's calls. */
void layer_lock(void);
void layer_unlock(void);

/* These calls may block, or run the program's callbacks, so layer_unlock makes them. */
typedef enum chore_kind {
    FLUSH,
    RELEASE_EVENT,
    RELEASE_QUEUE,
    RELEASE_BUFFER,
    FREE_SVM
} chore_kind;
void driver_put_off(chore_kind kind, void *handle, cl_context of_svm);

/* CL_COMPLETE once the command's writes are visible, and negative if it failed. It never blocks. */
cl_int driver_poll(cl_event event);

/* ---- context.c ------------------------------------------------------------------------------ */

context_record *context_find(cl_context handle);
bool context_any_alive(void); /* it needs no lock while the loader is ending */

/* To be called when `references` or `queues` has fallen. It may free the record. */
void context_review(context_record *context);

/* Gives back the spare blocks, which would show in reference counts. It takes the lock. */
void context_settle(cl_context handle);

/* ---- pools.c: the spare blocks -------------------------------------------------------------- */

/* An idle block that suits the request, now the program's, or NULL. It takes the lock. */
memory_record *pools_take(const memory_record *request);

/* Decides whether memory that the driver has just made becomes a block, and says so or why not. */
outcome pools_adopt(memory_record *memory);

/* Takes a block that the program has let go of. */
void pools_put(memory_record *block);

/* Finds a spare block that is in no list its next place: in a queue, idle, or destroyed. */
void pools_place(memory_record *block);

void pools_enforce_limit(void);
uint64_t pools_spare_bytes(void);

/* Destroys the spare blocks of one context, or for NULL of all. */
void pools_give_back(const context_record *context);

/* Stops pooling in this process for good. */
void pools_stop(doubt reason);

/* Whether a call that gave `status` should be tried again, as memory has been given back for it.
 * `attempt` counts from 0. Call it without the lock. */
bool pools_make_room(cl_int status, int attempt);

/* Makes a call, and again for as long as pools_make_room says so. */
#define WITH_ROOM(call, status)                                                  \
    for (int attempt = 0; (call), pools_make_room(status, attempt); attempt++) { \
    }

/* ---- queue.c and event.c: how far the device has got ---------------------------------------- */

/* Notes a command that has just been enqueued. */
last_use queue_note_command(cl_command_queue handle);

/* Stands for every command so far. */
last_use queue_all_commands(void);

bool queue_may_be_using(const memory_record *block);

/* These two enclose a call that may block, during which rusticl keeps the queue locked. The first
 * returns the time. `finished` is that time if all earlier commands proved complete, else 0. */
uint64_t queue_begin_blocking(cl_command_queue handle);
void queue_end_blocking(cl_command_queue handle, uint64_t finished);

/* Makes a spare block wait in a queue that may still use it, and then go to pools_place. Blocks
 * gather up to `batch` bytes to share a marker. False if no queue may use it. */
bool queue_hold(memory_record *block, uint64_t batch);

/* Gives a marker to the blocks that have gathered. */
void queue_mark_all(void);

/* Passes the markers that have completed, and all those of `ending`, which may be NULL. */
void queue_poll(const context_record *ending);

/* Hands the waiting blocks of one context, or for NULL of all, to `destroy`. */
void queue_drop_waiting(const context_record *context, void (*destroy)(memory_record *));

/* Whether the program has a user event that it has yet to set. It needs no lock. */
bool event_any_open(void);

/* ---- memory.c, svm.c and kernel.c ----------------------------------------------------------- */

/* Records what the driver made, unless that is NULL, and returns it. It takes the lock. */
void *memory_enter(const memory_record *request, void *handle, cl_mem parent);

/* Takes a record out of its table, and frees it. */
void memory_forget(memory_record *memory);

/* These find spare blocks too. */
memory_record *memory_find(cl_mem handle);
memory_record *memory_find_svm(const void *pointer);

/* The program's block that `memory` is or is derived from. NULL if there is none, and for NULL. */
memory_record *memory_block(memory_record *memory);

/* To be called when `references` or `dependants` has fallen. It may free the record. */
void memory_review(memory_record *memory);

void memory_note_use(cl_mem handle, last_use use);
void kernel_note_use(cl_kernel handle, last_use use);
void svm_note_map(void *pointer, bool mapped);

/* ---- zero.c --------------------------------------------------------------------------------- */

/* Starts to zero a buffer that is being reused, if its context asks for that. False if it fails. */
bool zero_buffer(const memory_record *block);

/* The same for SVM, which is zero on return. Call it without the lock. */
bool zero_svm(const memory_record *block);

/* Gives the event, if any, that a command in this queue must wait for. The caller releases it. Call
 * it without the lock. */
cl_int zero_pending(cl_command_queue queue, cl_event *zeroed);

/* Lets go of the context's `zeroed`, if it is complete or `regardless`. */
void zero_forget(context_record *context, bool regardless);

/* ---- report.c ------------------------------------------------------------------------------- */

/* The settings and the counters, once report_start has returned. It needs no lock. */
extern tally *totals;

void report_start(void);
void report_allocation(memory_record *memory);
void report_release(const memory_record *memory);

#endif
