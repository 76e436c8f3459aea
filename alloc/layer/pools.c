/* The spare blocks: free lists by context, flags and size, and the limit on their bytes. */
#include "base/arith.h"
#include "layer/layer.h"

#include <assert.h>
#include <stdlib.h>

/* By default an eighth of the smallest device's memory may be spare. */
enum { DEFAULT_SHARE = 8 };

/* A program that runs further ahead of the device than this many releases gains nothing from more
 * blocks, which would only sit idle once it has caught up. */
enum { MOST_BUSY = 128 };

typedef struct amount {
    uint64_t blocks, bytes;
} amount;

/* The blocks of one context, kind and set of flags. */
typedef struct pool {
    struct pool *next;
    memory_kind kind;
    cl_mem_flags flags;
    table sizes;     /* of the idle blocks */
    clp_link by_age; /* the same, the oldest first */
    amount all, idle, peak_used;
    cl_uint new_sizes; /* how many it took on trust */
} pool;

static clp_link idle = {&idle, &idle};          /* of all pools, the oldest first */
static clp_link parked = {&parked, &parked};    /* those that gather to share a marker */
static clp_link stalled = {&stalled, &stalled}; /* those parked until a blocking call ends */
static uint64_t parked_count, parked_bytes;
static uint64_t busy; /* how many are parked or waiting */
static uint64_t spare_bytes;
static uint64_t smallest_memory = UINT64_MAX;
static bool stopped;

static uint64_t limit(void)
{
    const uint64_t chosen = report_settings()->limit;
    return chosen == TALLY_DEFAULT_LIMIT ? smallest_memory / DEFAULT_SHARE : chosen;
}

uint64_t pools_spare_bytes(void)
{
    return spare_bytes;
}

/* ---- Free lists ----------------------------------------------------------------------------- */

static void *key_of(const memory_record *memory)
{
    return (void *)(uintptr_t)memory->size; /* NOLINT(performance-no-int-to-ptr) */
}

static void count(amount *total, const memory_record *block, int change)
{
    total->blocks += (uint64_t)change;
    total->bytes += (uint64_t)change * block->size;
}

static memory_record *first_of(const clp_link *list)
{
    return clp_list_is_empty(list) ? NULL : CLP_OWNER(list->next, memory_record, link);
}

static memory_record *newest_like(const pool *in, const memory_record *memory)
{
    table_entry *const entry = table_find(&in->sizes, key_of(memory));
    return entry ? CLP_OWNER(entry, memory_record, by_size) : NULL;
}

static void add_idle(memory_record *block)
{
    memory_record *const twin = newest_like(block->pool, block);
    clp_list_init(&block->twins);
    if (twin)
        clp_list_append(&twin->twins, &block->twins);
    table_add(&block->pool->sizes, &block->by_size, key_of(block));
    clp_list_append(&idle, &block->link);
    clp_list_append(&block->pool->by_age, &block->in_pool);
    count(&block->pool->idle, block, 1);
}

static void remove_idle(memory_record *block)
{
    table *const sizes = &block->pool->sizes;
    if (clp_list_is_empty(&block->twins))
        table_remove(sizes, &block->by_size);
    else if (newest_like(block->pool, block) == block)
        table_add(sizes, &CLP_OWNER(block->twins.next, memory_record, twins)->by_size,
                  key_of(block));
    clp_list_remove(&block->twins);
    clp_list_remove(&block->in_pool);
    count(&block->pool->idle, block, -1);
    clp_list_remove(&block->link);
}

static pool *find_pool(const context_record *context, const memory_record *memory)
{
    pool *found = context->pools;
    while (found && (found->kind != memory->kind || found->flags != memory->flags))
        found = found->next;
    return found;
}

/* ---- Giving back ---------------------------------------------------------------------------- */

static void set_spare(memory_record *block, bool spare)
{
    assert(block->spare != spare);
    const cl_uint weight = block->owner->weights.block[block->kind];
    block->owner->hidden += spare ? weight : -weight;
    spare_bytes += spare ? block->size : -block->size;
    block->spare = spare;
}

static void free_if_unused(context_record *context)
{
    if (!context->ended || context->blocks)
        return;
    for (pool *old = context->pools, *following = NULL; old; old = following) {
        following = old->next;
        table_clear(&old->sizes);
        free(old);
    }
    free(context);
}

/* The driver itself keeps a buffer for as long as commands use it. */
static void destroy(memory_record *block)
{
    context_record *const context = block->owner;
    if (block->kind == MEMORY_SVM) {
        /* SVM need not keep its context alive, and another thread may be releasing that. */
        const bool retained = below.clRetainContext(block->context) == CL_SUCCESS;
        driver_put_off(CHORE_FREE_SVM, block->entry.handle, block->context);
        if (retained)
            driver_put_off(CHORE_RELEASE_CONTEXT, block->context, NULL);
    } else {
        driver_put_off(CHORE_RELEASE_BUFFER, block->entry.handle, NULL);
    }
    set_spare(block, false);
    count(&block->pool->all, block, -1);
    memory_forget(block);
    context->blocks--;
    free_if_unused(context);
}

static void evict(memory_record *block)
{
    remove_idle(block);
    destroy(block);
}

static void enforce_limit(void)
{
    if (spare_bytes > limit() && busy)
        queue_poll(NULL);
    while (spare_bytes > limit() && first_of(&idle))
        evict(first_of(&idle));
}

/* Of one context, or for NULL of all. */
static void destroy_idle(const context_record *context)
{
    for (clp_link *link = idle.next; link != &idle;) {
        memory_record *const block = CLP_OWNER(link, memory_record, link);
        link = link->next;
        if (!context || block->owner == context)
            evict(block);
    }
}

void pools_give_back(const context_record *context)
{
    pools_tidy();
    queue_poll(NULL);
    zero_poll();
    destroy_idle(context);
}

void pools_end(context_record *context)
{
    pools_tidy();
    queue_poll(context);
    destroy_idle(context);
    context->ended = true;
    free_if_unused(context);
}

void pools_stop(doubt reason)
{
    if (!stopped)
        report_doubt(reason);
    stopped = true;
    destroy_idle(NULL);
}

static bool make_room(void)
{
    layer_lock();
    const uint64_t before = spare_bytes;
    pools_give_back(NULL);
    const bool freed = spare_bytes < before;
    if (!freed && busy)
        queue_await_markers();
    layer_unlock();
    return freed;
}

bool pools_make_room(cl_int status, int *attempts)
{
    if (status != CL_MEM_OBJECT_ALLOCATION_FAILURE && status != CL_OUT_OF_RESOURCES &&
        status != CL_OUT_OF_HOST_MEMORY)
        return false;
    /* First what is idle; then a turn to wait for what is busy; then that. */
    while ((*attempts)++ < 3)
        if (make_room())
            return true;
    return false;
}

/* ---- Releasing ------------------------------------------------------------------------------ */

/* A driver would remember a map for the next owner. */
static bool is_reusable(const memory_record *block)
{
    return !block->maps && !block->single_use && !block->owner->ended && !stopped;
}

void pools_end_wait(memory_record *block)
{
    assert(block->spare && block->waits);
    if (--block->waits)
        return;
    busy--;
    if (is_reusable(block))
        add_idle(block);
    else
        destroy(block);
}

/* A parked block has one wait that stands for the markers to come. */
static void unpark(memory_record *block)
{
    if (!is_reusable(block) || queue_add_waits(block))
        pools_end_wait(block);
    else
        clp_list_append(&stalled, &block->link);
}

static void unpark_batch(void)
{
    parked_count = parked_bytes = 0;
    for (memory_record *block = NULL; (block = first_of(&parked));) {
        clp_list_remove(&block->link);
        unpark(block);
    }
}

void pools_tidy(void)
{
    for (memory_record *block = NULL; (block = first_of(&stalled));) {
        clp_list_remove(&block->link);
        clp_list_append(&parked, &block->link);
    }
    unpark_batch();
    enforce_limit();
}

/* A marker costs a good part of a launch. So small buffers that are still in use gather to share
 * one, and often a blocking call comes first and makes it needless. */
void pools_put(memory_record *block)
{
    enum { BATCH = 16, BATCH_BYTES = 4 * CLP_MIB, BATCH_SHARE = 8 };
    set_spare(block, true);
    block->waits = 1;
    busy++;
    if (!is_reusable(block) || queue_has_finished(block->use)) {
        pools_end_wait(block);
    } else if (block->kind == MEMORY_SVM) {
        unpark(block);
    } else {
        clp_list_append(&parked, &block->link);
        parked_bytes += block->size;
        if (++parked_count == BATCH || parked_bytes > clp_min(BATCH_BYTES, limit() / BATCH_SHARE))
            unpark_batch();
    }
    enforce_limit();
}

/* ---- Allocating ----------------------------------------------------------------------------- */

memory_record *pools_take(const memory_record *request)
{
    const context_record *const context = context_find(request->context);
    const pool *const from = context ? find_pool(context, request) : NULL;
    memory_record *block = from ? newest_like(from, request) : NULL;
    if (!block && busy) {
        queue_poll(NULL);
        enforce_limit();
        block = from ? newest_like(from, request) : NULL;
    }
    if (!block || (block->kind == MEMORY_BUFFER && !zero_buffer(block)))
        return NULL;
    remove_idle(block);
    set_spare(block, false);
    return block;
}

/* A block serves only its own size, and keeping those that never come back slows the driver down.
 * So once a pool has met many sizes, it takes one only at the second sight. */
static bool is_worth_keeping(pool *in, uint64_t size)
{
    enum { TRUSTED_SIZES = 64, REMEMBERED_BITS = 10 };
    static uint64_t recent[1 << REMEMBERED_BITS];
    uint64_t *const slot = &recent[size * UINT64_C(0x9E3779B97F4A7C15) >> (64 - REMEMBERED_BITS)];
    if (*slot == size)
        return true;
    *slot = size;
    if (in->new_sizes == TRUSTED_SIZES)
        return false;
    in->new_sizes++;
    return true;
}

/* A pool that must grow has found none of its idle blocks of use. It keeps as many as a busy
 * program may come back to: twice its peak use, or a modest amount if that is more. */
static void drop_surplus(pool *in)
{
    enum { MODEST_BLOCKS = 64, MODEST_BYTES = 64 * CLP_MIB };
    amount *const peak = &in->peak_used;
    peak->blocks = clp_max(peak->blocks, in->all.blocks - in->idle.blocks);
    peak->bytes = clp_max(peak->bytes, in->all.bytes - in->idle.bytes);
    while (in->idle.blocks > clp_max(2 * peak->blocks, MODEST_BLOCKS) ||
           in->idle.bytes > clp_max(2 * peak->bytes, MODEST_BYTES))
        evict(CLP_OWNER(in->by_age.next, memory_record, in_pool));
}

outcome pools_adopt(memory_record *memory)
{
    context_record *const context = context_find(memory->context);
    if (!context || !context->can_pool)
        return OUTCOME_CONTEXT;
    smallest_memory = clp_min(smallest_memory, context->memory);
    enforce_limit();
    if (stopped)
        return OUTCOME_STOPPED;
    if (memory->size > limit())
        return OUTCOME_TOO_LARGE;
    if (busy > MOST_BUSY || spare_bytes > limit())
        return OUTCOME_BACKLOG;

    pool *in = find_pool(context, memory);
    if (!in && (in = malloc(sizeof *in))) {
        *in = (pool){.next = context->pools, .kind = memory->kind, .flags = memory->flags};
        clp_list_init(&in->by_age);
        context->pools = in;
    }
    if (!in) {
        pools_stop(DOUBT_RESOURCES);
        return OUTCOME_STOPPED;
    }
    if (!is_worth_keeping(in, memory->size))
        return OUTCOME_NEW_SIZE;
    memory->pool = in;
    memory->owner = context;
    context->blocks++;
    count(&in->all, memory, 1);
    drop_surplus(in);
    return OUTCOME_GREW;
}
