/* An OpenCL loader layer that serves a program's allocations from pools.
 *
 * The program gets the pool's own handles, so they work in every call, those that no layer sees
 * included. The layer counts the program's references itself, notes which queue last used each
 * block, and at the last release frees the block behind a marker in that queue, unless it knows
 * that the queue has finished. Queries are corrected where they would show the pool.
 *
 *   entry    the loader's entry points        context  contexts, and their lifetime
 *   driver   the way down, and the lock       pools    a context's pools, and the cap on idle bytes
 *   memory   buffers, and their lifetime      queue    queues, markers and user events
 *   derived  sub-buffers and images           kernel   which blocks are a kernel's arguments
 *   svm      SVM                              enqueue  which blocks a command uses
 *   probe    experiments on a driver          forward  the pool's other calls to the driver
 *   report   counting, and the trace          tally    settings, counters and the summary
 *
 * Each *_hook function enters its part's calls in the dispatch table. All other functions here need
 * the lock, unless they say otherwise. */
#ifndef CLP_LAYER_LAYER_H
#define CLP_LAYER_LAYER_H

#include "layer/driver.h"
#include "layer/probe.h"
#include "layer/table.h"
#include "layer/tally.h"

#include <clpool/pool.h>

/* Whether kernels keep their arguments alive, as rusticl's do, though nothing requires it. */
typedef enum argument_rule { ARGUMENTS_UNKNOWN, ARGUMENTS_BORROWED, ARGUMENTS_KEPT } argument_rule;

/* It lasts while the program has a reference to the context or to one of its queues. */
typedef struct context_record {
    table_entry entry;
    cl_uint references;
    cl_uint queues;
    cl_uint blocks[MEMORY_KINDS]; /* that are live, in any of its pools */
    bool abandoned;               /* `references` has been 0 */
    argument_rule arguments;
    context_traits traits;
} context_record;

/* The pool for one context and one set of flags. A retired pool issues nothing more, so its frees
 * need no markers, and it ends with its last block. */
typedef struct pool_record {
    struct pool_record *next;
    clp_pool *pool;          /* NULL if the context cannot have such memory */
    context_record *context; /* NULL once that has ended */
    cl_mem_flags flags;
    memory_kind kind;
    bool carves;
    bool retired;
    cl_uint blocks;
    cl_uint new_sizes; /* how many it took on trust, if it does not carve */
} pool_record;

#define SEVERAL_QUEUES UINT64_MAX

/* A cl_mem or an SVM allocation of the program's, pooled or not. */
typedef struct memory_record {
    table_entry entry;
    memory_kind kind;
    cl_context context;
    uint64_t size;
    pool_record *pool;            /* NULL unless it is a block of a pool */
    struct memory_record *parent; /* of a sub-buffer, or of an image of other memory */
    cl_uint references;           /* the program's */
    cl_uint dependants;           /* children, and kernels that keep it */
    cl_uint generation;           /* of the process that counted it; see report.c */

    /* Of a block, with all that is derived from it. */
    last_use use;
    cl_uint maps;
    bool single_use; /* its handle must be destroyed, not issued again */
    bool exposed;    /* the driver may have taken references to it since it was issued */
} memory_record;

/* ---- context.c ------------------------------------------------------------------------------ */

void context_hook(cl_icd_dispatch *hooks);
context_record *context_find(cl_context context);

/* To be called when `references` or `queues` has fallen. It may free the record. */
void context_review(context_record *context);

/* Lets go of what would show in the reference counts of a context and its queues, and cannot be
 * weighed: on PoCL an idle buffer keeps its last event, which keeps a queue. It takes the lock. */
void context_settle(cl_context handle);

/* ---- pools.c -------------------------------------------------------------------------------- */

/* Makes `memory`, which has its kind, context and size, a block of a pool, and returns its handle.
 * NULL means that the request is for the driver. `*served` says that no new chunk was needed. */
void *pools_allocate(memory_record *memory, cl_mem_flags flags, bool *served);

/* False if it must be tried again when a blocking call has ended. */
bool pools_free(const memory_record *block);

/* The bytes that are held from the driver and not in use by the program, and their cap. */
uint64_t pools_idle(void);
uint64_t pools_limit(void);

/* Gives back what is over the limit. */
void pools_enforce_limit(void);

/* Trims the pools of one context, or for NULL those of all. */
void pools_trim(const context_record *context, size_t keep_bytes);

/* Retires the pools of a context that is ending. Only the release of a block touches them again. */
void pools_abandon(const context_record *context);

/* Stops pooling in this process for good. */
void pools_stop(doubt reason);

/* Whether a call that gave `status` should be tried again, as memory has been given back for it.
 * `*attempts` starts at 0. Call it without the lock. */
bool pools_make_room(cl_int status, int *attempts);

/* ---- queue.c -------------------------------------------------------------------------------- */

void queue_hook(cl_icd_dispatch *hooks);

/* Notes a command that has just been enqueued. */
last_use queue_note_command(cl_command_queue handle);

/* Whether a use is known to be over. */
bool queue_has_finished(last_use use);

/* These two enclose a call that may block, during which Rusticl keeps the queue locked. The first
 * returns the time. `finished` is that time if the call has proved all earlier commands complete,
 * else 0. */
uint64_t queue_begin_blocking(cl_command_queue handle);
void queue_end_blocking(cl_command_queue handle, uint64_t finished);

/* It needs no lock. */
bool queue_is_in_order(cl_command_queue queue);

typedef enum fence_result {
    FENCE_READY,
    FENCE_LATER, /* a queue needs a marker, and is in a blocking call */
    FENCE_FAILED
} fence_result;

/* Markers that complete after `use`; none if it is known to be over. They last until the lock is
 * released. */
fence_result queue_fence(const context_record *context, last_use use, cl_uint *count,
                         const cl_event **markers);

/* Hands the pools all released blocks, and lets go of finished markers. */
void queue_poll(void);

/* Forgets the released queues that have finished, and all those of `ending`, which may be NULL. */
void queue_prune(const context_record *ending);

/* Makes layer_unlock wait for every marker, unless the wait could depend on the program. */
void queue_await_markers(void);

/* ---- memory.c, derived.c and svm.c ---------------------------------------------------------- */

void memory_hook(cl_icd_dispatch *hooks);
void derived_hook(cl_icd_dispatch *hooks);
void svm_hook(cl_icd_dispatch *hooks);

/* A record with one reference, or NULL and an error. It needs no lock. */
memory_record *memory_new(memory_kind kind, cl_context context, uint64_t size, cl_int *err);

/* Tries to serve a new record from a pool, and if so enters it. It takes the lock. */
void *memory_from_pool(memory_record *memory, cl_mem_flags flags);

/* Enters a new record under the handle that the driver made for it, or frees it if that is NULL.
 * Returns the handle. It takes the lock. */
void *memory_from_driver(memory_record *memory, void *handle);

memory_record *memory_find(cl_mem handle);
memory_record *memory_find_svm(const void *pointer);

/* The pooled block that `memory` is or is derived from. NULL if there is none, and for NULL. */
memory_record *memory_block(memory_record *memory);

void memory_note_use(cl_mem handle, last_use use);

/* To be called when `references` or `dependants` has fallen. It may free the record. */
void memory_review(memory_record *memory);

/* Frees the released blocks that are waiting to share a marker, or for a blocking call to end. */
void memory_free_parked(void);

/* clGetMemObjectInfo for a carved block or a sub-buffer of one. Call it without the lock. */
cl_int derived_query(const memory_record *memory, cl_mem_info name, size_t size, void *value,
                     size_t *used);

/* Notes a map, or an unmap, of SVM. */
void svm_note_map(void *pointer, bool mapped);

/* ---- kernel.c and enqueue.c ----------------------------------------------------------------- */

void kernel_hook(cl_icd_dispatch *hooks);
void enqueue_hook(cl_icd_dispatch *hooks);

void kernel_note_use(cl_kernel handle, last_use use);

/* ---- report.c ------------------------------------------------------------------------------- */

/* Reads the settings, before any other call. */
void report_start(void);
const tally *report_settings(void);

void report_allocation(memory_record *memory, bool served);
void report_release(const memory_record *memory);
void report_doubt(doubt reason);
void report_misaligned(size_t origin, const context_traits *traits, bool accepted);

#endif
