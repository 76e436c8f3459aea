/* The spare blocks: free lists by context, flags and size, and the limit on their bytes. */
#include "layer/layer.h"

#include <assert.h>
#include <stdlib.h>

typedef struct amount {
    uint64_t blocks, bytes;
} amount;

static table free_lists;                     /* the idle blocks, by key_of */
static clp_link by_age = {&by_age, &by_age}; /* the same, the oldest first */
static amount all, spare, idle, peak_busy;
static uint64_t smallest_memory = UINT64_MAX;
static bool stopped;

static uint64_t limit(void)
{
    return totals->limit == TALLY_DEFAULT_LIMIT ? smallest_memory / 8 : totals->limit;
}

uint64_t pools_spare_bytes(void)
{
    return spare.bytes;
}

static void count(amount *total, const memory_record *block, int change)
{
    total->blocks += (uint64_t)change;
    total->bytes += (uint64_t)change * block->size;
}

static void *key_of(const memory_record *memory)
{
    const uint64_t sort = (uintptr_t)memory->context + memory->flags * MEMORY_KINDS + memory->kind;
    return (void *)(uintptr_t)(sort * UINT64_C(0x100000001B3) + memory->size);
}

static memory_record *find_idle(const memory_record *request)
{
    table_entry *const entry = table_find(&free_lists, key_of(request));
    memory_record *const block = entry ? CLP_OWNER(entry, memory_record, by_size) : NULL;
    return block && block->context == request->context && block->kind == request->kind &&
                   block->flags == request->flags && block->size == request->size
               ? block
               : NULL;
}

static memory_record *remove_idle(clp_link *link)
{
    memory_record *const block = CLP_OWNER(link, memory_record, link);
    table_remove(&free_lists, &block->by_size);
    clp_list_remove(link);
    count(&idle, block, -1);
    return block;
}

/* ---- Giving back ---------------------------------------------------------------------------- */

/* The driver itself keeps a buffer for as long as commands use it. */
static void destroy(memory_record *block)
{
    assert(block->spare);
    context_record *const context = block->owner;
    driver_put_off(block->kind == MEMORY_SVM ? FREE_SVM : RELEASE_BUFFER, block->entry.handle,
                   block->context);
    count(&spare, block, -1);
    count(&all, block, -1);
    memory_forget(block);
    if (--context->blocks == 0 && context->ended)
        free(context);
}

void pools_enforce_limit(void)
{
    if (spare.bytes > limit() && spare.blocks > idle.blocks)
        queue_poll(NULL);
    while (spare.bytes > limit() && idle.blocks)
        destroy(remove_idle(by_age.next));
}

void pools_give_back(const context_record *context)
{
    queue_drop_waiting(context, destroy);
    for (clp_link *link = by_age.next, *following = NULL; link != &by_age; link = following) {
        following = link->next;
        if (!context || CLP_OWNER(link, memory_record, link)->owner == context)
            destroy(remove_idle(link));
    }
}

void pools_stop(doubt reason)
{
    if (!stopped)
        totals->doubt = reason;
    stopped = true;
    pools_give_back(NULL);
}

bool pools_make_room(cl_int status, int attempt)
{
    enum { MOST_RETRIES = 3 }; /* other threads may take the room, and may do so for ever */
    if ((status != CL_MEM_OBJECT_ALLOCATION_FAILURE && status != CL_OUT_OF_RESOURCES &&
         status != CL_OUT_OF_HOST_MEMORY) ||
        attempt == MOST_RETRIES)
        return false;
    layer_lock();
    const bool any = spare.blocks != 0;
    queue_poll(NULL); /* a marker may keep earlier commands alive, and so their memory */
    pools_give_back(NULL);
    layer_unlock();
    return any;
}

/* ---- Releasing and allocating --------------------------------------------------------------- */

/* A marker costs a good part of a launch. So small buffers that are still in use gather to share
 * one, and often a blocking call comes first and makes it needless. */
void pools_place(memory_record *block)
{
    const uint64_t batch = block->kind == MEMORY_SVM ? 0 : clp_min(4 * CLP_MIB, limit() / 8);
    /* A driver would remember a map for the next owner. */
    if (block->maps || block->single_use || block->owner->ended || stopped) {
        destroy(block);
    } else if (!queue_hold(block, batch)) {
        table_add(&free_lists, &block->by_size, key_of(block));
        clp_list_append(&by_age, &block->link);
        count(&idle, block, 1);
    }
}

void pools_put(memory_record *block)
{
    assert(!block->spare);
    block->spare = true;
    count(&spare, block, 1);
    pools_place(block);
    pools_enforce_limit();
}

memory_record *pools_take(const memory_record *request)
{
    if (request->outcome != OUTCOME_GREW)
        return NULL;
    layer_lock();
    memory_record *block = find_idle(request);
    if (!block && spare.blocks > idle.blocks) {
        queue_poll(NULL);
        pools_enforce_limit();
        block = find_idle(request);
    }
    if (block && block->kind == MEMORY_BUFFER && !zero_buffer(block))
        block = NULL;
    if (block) {
        count(&spare, remove_idle(&block->link), -1);
        block->spare = block->exposed = false;
        block->outcome = OUTCOME_SERVED;
        block->references = 1;
        block->use = (last_use){0};
        report_allocation(block);
    }
    layer_unlock();
    return block;
}

/* A block serves only its own size, and keeping those that never come back slows the driver down.
 * So once a context has met many sizes, it takes one only at the second sight. */
static bool is_worth_keeping(context_record *context, uint64_t size)
{
    enum { TRUSTED_SIZES = 64, REMEMBERED_BITS = 10 };
    static uint64_t recent[1 << REMEMBERED_BITS];
    uint64_t *const slot = &recent[size * UINT64_C(0x9E3779B97F4A7C15) >> (64 - REMEMBERED_BITS)];
    if (*slot == size)
        return true;
    *slot = size;
    if (context->new_sizes == TRUSTED_SIZES)
        return false;
    context->new_sizes++;
    return true;
}

/* A new block means that no idle one was of use. Those that stay are as many as a busy program may
 * come back to: twice its peak use, or a modest amount if that is more. */
static void drop_surplus(void)
{
    enum { MODEST_BLOCKS = 64, MODEST_BYTES = 64 * CLP_MIB };
    peak_busy.blocks = clp_max(peak_busy.blocks, all.blocks - idle.blocks);
    peak_busy.bytes = clp_max(peak_busy.bytes, all.bytes - idle.bytes);
    while (idle.blocks > clp_max(2 * peak_busy.blocks, MODEST_BLOCKS) ||
           idle.bytes > clp_max(2 * peak_busy.bytes, MODEST_BYTES))
        destroy(remove_idle(by_age.next));
}

outcome pools_adopt(memory_record *memory)
{
    /* A program that runs further ahead of the device than this many releases gains nothing from
     * more blocks, which would only sit idle once it has caught up. */
    enum { MOST_WAITING = 128 };
    context_record *const context = context_find(memory->context);
    if (!context || !context->can_pool)
        return OUTCOME_CONTEXT;
    smallest_memory = clp_min(smallest_memory, context->memory);
    pools_enforce_limit();
    if (stopped)
        return OUTCOME_STOPPED;
    if (memory->size > limit())
        return OUTCOME_TOO_LARGE;
    if (spare.blocks - idle.blocks > MOST_WAITING || spare.bytes > limit()) {
        queue_mark_all();
        return OUTCOME_BACKLOG;
    }
    if (!is_worth_keeping(context, memory->size))
        return OUTCOME_NEW_SIZE;
    memory->owner = context;
    context->blocks++;
    count(&all, memory, 1);
    drop_surplus();
    return OUTCOME_GREW;
}
