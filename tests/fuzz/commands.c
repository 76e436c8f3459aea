#include "commands.h"

#include "support/inside.h"

enum { OUT_OF_ORDER = 2, USER = 3, QUEUES, MAX_USES = 4096, MAX_NAPS = 100000 };

static struct {
    clp_simulated_queue queues[QUEUES];
    struct use {
        const clp_simulated_queue *queue;
        uint64_t command;
        block freed;
    } uses[MAX_USES];
    size_t count;
    uint64_t patience, naps, naps_ever;
    bool overlap_crashes;
    void (*release)(clp_backend *, const clp_memory *);
} device;

static clp_simulated_queue *queue_of(cl_command_queue queue)
{
    return (clp_simulated_queue *)(void *)queue;
}

static void forget_finished(void)
{
    for (size_t i = device.count; i-- > 0;)
        if (device.uses[i].command <= device.uses[i].queue->done)
            device.uses[i] = device.uses[--device.count];
}

static bool touches(const struct use *use, cl_mem chunk, uint64_t start, uint64_t size)
{
    return use->freed.chunk == chunk && use->freed.start < start + size &&
           start < use->freed.start + use->freed.size;
}

static void release_unused(clp_backend *backend, const clp_memory *memory)
{
    forget_finished();
    for (size_t i = 0; i < device.count; i++)
        REQUIRE(!touches(&device.uses[i], memory->buffer, memory->address, memory->size));
    device.release(backend, memory);
}

void commands_start(clp_pool *pool, choices *in, uint32_t quirks)
{
    memset(device.queues, 0, sizeof device.queues);
    device.count = 0;
    device.queues[OUT_OF_ORDER].out_of_order = device.queues[USER].is_user = true;
    /* A failed event whose queue may be gone has to be taken as done. */
    device.queues[0].failing = take_rarely(in, 4) && !(quirks & CLP_QUIRK_EVENT_OUTLIVES_QUEUE);
    for (size_t i = 0; i < QUEUES; i++)
        device.queues[i].references = 1;
    device.patience = take_below(in, 32);
    device.overlap_crashes = quirks & CLP_QUIRK_OVERLAP_CRASHES;
    device.release = driver_of(pool)->release;
    driver_of(pool)->release = release_unused;
}

cl_command_queue take_queue(choices *in)
{
    static const int numbers[] = {-1, -1, 0, 0, 0, 1, 1, OUT_OF_ORDER};
    const int number = TAKE_FROM(in, numbers);
    return number < 0 ? NULL : clp_simulated_handle(&device.queues[number]);
}

cl_uint take_events(choices *in, cl_event events[3])
{
    const cl_uint count = (cl_uint)take_below(in, 4);
    for (cl_uint i = 0; i < count; i++) {
        clp_simulated_queue *const queue = &device.queues[take_below(in, QUEUES)];
        queue->enqueued += !take_rarely(in, 4);
        REQUIRE((events[i] = clp_simulated_event(queue)));
    }
    return count;
}

void commands_add(cl_command_queue queue)
{
    if (queue)
        queue_of(queue)->enqueued++;
}

void commands_touch(cl_command_queue queue, block freed)
{
    if (queue && device.count < MAX_USES)
        device.uses[device.count++] =
            (struct use){queue_of(queue), queue_of(queue)->enqueued, freed};
}

void commands_require_clear(cl_command_queue queue, block issued)
{
    forget_finished();
    for (const struct use *use = device.uses; use < device.uses + device.count; use++) {
        if (touches(use, issued.chunk, issued.start, issued.size)) {
            REQUIRE(use->queue == queue_of(queue) && !use->queue->out_of_order);
            const bool both_are_sub_buffers = issued.kind == CLP_KIND_BUFFER &&
                                              issued.buffer != issued.chunk &&
                                              use->freed.buffer != issued.chunk;
            REQUIRE(!device.overlap_crashes || !both_are_sub_buffers ||
                    use->freed.buffer == issued.buffer);
        }
    }
}

uint64_t commands_next_call(void)
{
    device.naps = 0;
    uint64_t waits = device.naps_ever;
    for (size_t i = 0; i < QUEUES; i++)
        waits += device.queues[i].stalls;
    return waits;
}

static void run(clp_simulated_queue *queue, uint64_t count)
{
    queue->done += clp_min(count, queue->enqueued - queue->done);
}

/* The linker puts it in the place of clp_nap. */
void __wrap_clp_nap(uint32_t round);
void __wrap_clp_nap(uint32_t round)
{
    device.naps_ever++;
    REQUIRE(++device.naps < MAX_NAPS);
    if (device.naps > device.patience)
        run(&device.queues[device.naps % QUEUES], 1 + round);
}

void commands_run_some(choices *in)
{
    clp_simulated_queue *const queue = &device.queues[take_below(in, QUEUES)];
    run(queue, take_number(in, 8));
}

void commands_run_all(void)
{
    for (size_t i = 0; i < QUEUES; i++) {
        device.queues[i].events_flushed = device.queues[i].events_made;
        run(&device.queues[i], UINT64_MAX);
    }
}

void commands_require_released(void)
{
    for (size_t i = 0; i < QUEUES; i++)
        REQUIRE(device.queues[i].references == 1 && device.queues[i].events == 0);
}
