/* The calls that begin, end and change a block, and the answer that each must give. */
#include "trial.h"

#include "pool/free.h"
#include "support/inside.h"

uint64_t take_size(choices *in)
{
    static const size_t bits[] = {7, 7, 9, 12, 12, 17, 23, 40};
    return take_rarely(in, 128) ? SIZE_MAX - take_byte(in) : take_number(in, TAKE_FROM(in, bits));
}

static block last_owned;

cl_int note_destructor(cl_mem handle, clp_destructor *destructor, void *user)
{
    last_owned = (block){.buffer = handle, .destructor = destructor, .user = user};
    return CL_SUCCESS;
}

/* ---- Allocating ----------------------------------------------------------------------------- */

typedef enum source { PLAIN, WHOLE, ARENA, OWNED } source;

static cl_mem call_buffer_alloc(trial *s, source from, block *b, cl_int *status)
{
    if (from != OWNED)
        return (from == WHOLE ? clp_buffer_alloc_whole : clp_buffer_alloc)(s->pool, b->queue,
                                                                           b->size, status);
    cl_mem buffer = clp_buffer_alloc_owned(s->pool, b->queue, b->size, status);
    b->destructor = last_owned.destructor;
    b->user = last_owned.user;
    return buffer;
}

static cl_int call_alloc(trial *s, source from, block *b)
{
    clp_arena *const arena = s->arenas[b->kind].arena;
    cl_int status = 1;
    clp_slice slice = {0};
    void *pointer = NULL;
    if (b->kind == CLP_KIND_BUFFER)
        slice.buffer = call_buffer_alloc(s, from, b, &status);
    else if (b->kind == CLP_KIND_SLICE)
        status = from == ARENA ? clp_arena_alloc_slice(arena, b->queue, b->size, b->align, &slice)
                               : clp_slice_alloc(s->pool, b->queue, b->size, b->align, &slice);
    else if (b->kind == CLP_KIND_SVM)
        pointer = from == ARENA ? clp_arena_alloc_svm(arena, b->queue, b->size, b->align, &status)
                                : clp_svm_alloc(s->pool, b->queue, b->size, b->align, &status);
    else
        pointer = clp_pinned_alloc(s->pool, b->size, b->align, &status);
    b->buffer = slice.buffer;
    b->address = slice.offset + (uintptr_t)pointer;
    REQUIRE(status == CL_SUCCESS || (!b->buffer && !b->address && !slice.size));
    REQUIRE(status != CL_SUCCESS || b->kind != CLP_KIND_SLICE || slice.size == b->size);
    return status;
}

static block located(const trial *s, block live)
{
    const clp_slice range = live.kind == CLP_KIND_BUFFER
                                ? range_of_buffer(s->pool, live.buffer)
                                : (clp_slice){live.buffer, live.address, live.size};
    REQUIRE(range.size == live.size);
    live.chunk = range.buffer;
    live.start = range.offset;
    return live;
}

static uint64_t natural_alignment(const trial *s)
{
    return clp_min(s->expected.base_alignment, 128);
}

static uint64_t most_for(const trial *s, clp_kind kind)
{
    return kind == CLP_KIND_SVM ? s->expected.max_svm_allocation
                                : clp_excess(s->expected.max_allocation,
                                             kind == CLP_KIND_PINNED ? natural_alignment(s) : 0);
}

static cl_int mistake_in(const trial *s, block wanted)
{
    const uint64_t most = most_for(s, wanted.kind);
    if (wanted.kind == CLP_KIND_SVM && s->config.svm_grain == CLP_SVM_NONE)
        return CL_INVALID_OPERATION;
    if (wanted.size == 0 || wanted.size > most)
        return CL_INVALID_BUFFER_SIZE;
    return clp_is_power_of_two(wanted.align) && wanted.align <= most ? CL_SUCCESS
                                                                     : CL_INVALID_VALUE;
}

/* There is room where nothing bounds the pool, or where it is empty and the block is in bounds. The
 * limit need not allow for padding, but the device must. */
static bool must_fit(const trial *s, block wanted)
{
    const bool shifts = wanted.kind >= CLP_KIND_SVM && wanted.align > natural_alignment(s);
    const uint64_t guard = s->config.debug ? CLP_GUARD_BYTES : 0;
    const uint64_t need = wanted.size + (shifts ? guard + 2 * wanted.align : 0);
    const uint64_t padded = clp_align_up(need + guard, wanted.align);
    if (s->config.single_chunk || need > most_for(s, wanted.kind))
        return false;
    clp_stats stats;
    clp_pool_get_stats(s->pool, &stats);
    return s->expected.capacity == UINT64_MAX ||
           (s->expected.count == 0 && !(s->config.never_wait && stats.pending) &&
            need <= s->expected.capacity && padded <= s->memory);
}

static bool allocate(trial *s, source from, block wanted)
{
    if (s->expected.count == MAX_BLOCKS)
        return false;
    commands_next_call();
    const cl_int status = call_alloc(s, from, &wanted);
    if (wanted.kind == CLP_KIND_BUFFER)
        wanted.align = s->expected.base_alignment;
    else if (wanted.align == 0)
        wanted.align = 128;

    const cl_int mistake = mistake_in(s, wanted);
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        REQUIRE(mistake == CL_SUCCESS && !must_fit(s, wanted));
    else
        REQUIRE(status == mistake);
    wanted.in_arena = from == ARENA ? ++s->arena_allocations : 0;
    if (status == CL_SUCCESS) {
        wanted = located(s, wanted);
        commands_require_clear(wanted.queue, wanted);
        model_add(&s->expected, wanted);
    }
    return status == CL_SUCCESS;
}

void do_allocate(trial *s)
{
    choices *const in = &s->in;
    block wanted = {.kind = (clp_kind)take_below(in, 3)};
    wanted.size = take_size(in);
    wanted.align = take_rarely(in, 8) ? take_number(in, 22) : (1U << take_below(in, 14)) / 2;
    if (take_rarely(&s->more, 6))
        wanted.kind = CLP_KIND_PINNED;
    else
        wanted.queue = take_queue(&s->more);
    source from = take_rarely(in, 8)                                   ? WHOLE
                  : s->arenas[wanted.kind].arena && take_rarely(in, 2) ? ARENA
                                                                       : PLAIN;
    if (wanted.kind == CLP_KIND_BUFFER && wanted.queue && take_rarely(&s->more, 4))
        from = OWNED;
    size_t times = take_rarely(in, 8) ? take_byte(in) : 0;
    while (allocate(s, from, wanted) && times-- > 0)
        continue;
}

/* ---- Freeing -------------------------------------------------------------------------------- */

static cl_int call_free(trial *s, block b, const clp_disposal *how)
{
    const clp_slice slice = {b.buffer, b.address, b.size};
    void *const pointer = (void *)(uintptr_t)b.address;
    if (b.kind == CLP_KIND_BUFFER)
        return how->events ? clp_buffer_free_after(s->pool, b.buffer, how->event_count, how->events)
                           : clp_buffer_free(s->pool, how->queue, b.buffer);
    if (b.kind == CLP_KIND_SLICE)
        return how->events ? clp_slice_free_after(s->pool, slice, how->event_count, how->events)
                           : clp_slice_free(s->pool, how->queue, slice);
    if (b.kind == CLP_KIND_PINNED)
        return clp_pinned_free(s->pool, how->queue, pointer);
    return how->events ? clp_svm_free_after(s->pool, pointer, how->event_count, how->events)
                       : clp_svm_free(s->pool, how->queue, pointer);
}

/* With any queue or events. It never waits. */
static cl_int free_somehow(trial *s, block place, bool after, const block *touched)
{
    cl_event events[3];
    clp_disposal how = {.events = after && place.kind != CLP_KIND_PINNED ? events : NULL};
    if (how.events)
        how.event_count = take_events(&s->more, events);
    else
        commands_add(how.queue = take_queue(&s->more));
    for (cl_uint i = 0; touched && i < how.event_count; i++)
        commands_touch(clp_simulated_handle(clp_simulated_event_queue(events[i])), *touched);
    if (touched)
        commands_touch(how.queue, *touched);
    const uint64_t waits = commands_next_call();
    const cl_int status = call_free(s, place, &how);
    REQUIRE(commands_next_call() == waits);
    for (cl_uint i = 0; i < how.event_count; i++)
        clp_simulated_release(events[i]);
    return status;
}

static void release_owned(trial *s, block *live)
{
    if (!s->has_late_destructors) {
        commands_add(live->queue);
        commands_touch(live->queue, *live);
    }
    live->destructor(live->buffer, live->user);
    model_remove(&s->expected, live);
}

void free_at(trial *s, block place, bool after)
{
    block *const live = model_find(&s->expected, place);
    const bool good = live && !live->in_arena && !live->mapped && !live->destructor;
    const cl_int status = free_somehow(s, place, after, good ? live : NULL);
    if (good) {
        REQUIRE(status == CL_SUCCESS);
        s->last_freed = *live;
        model_remove(&s->expected, live);
    } else if (!place.buffer && !place.address) {
        REQUIRE(status == CL_SUCCESS);
    } else if (place.kind == CLP_KIND_SVM && s->config.svm_grain == CLP_SVM_NONE) {
        REQUIRE(status == CL_INVALID_VALUE || status == CL_INVALID_OPERATION);
    } else {
        REQUIRE(status ==
                (place.kind == CLP_KIND_BUFFER ? CL_INVALID_MEM_OBJECT : CL_INVALID_VALUE));
    }
    if (!good && live && live->destructor)
        release_owned(s, live);
}

block take_block(trial *s)
{
    const size_t count = s->expected.count;
    return count ? s->expected.blocks[take_below(&s->in, MAX_BLOCKS) % count] : s->last_freed;
}

void do_free(trial *s)
{
    const bool after = take_rarely(&s->in, 4);
    free_at(s, take_block(s), after);
}

void do_free_many(trial *s)
{
    const size_t step = 1 + take_below(&s->in, 4);
    for (size_t i = s->expected.count; i >= step; i -= step)
        free_at(s, s->expected.blocks[i - step], false);
}

/* Twice, as another kind, or beside a block. */
void do_free_wrongly(trial *s)
{
    block place = take_rarely(&s->in, 3) ? s->last_freed : take_block(s);
    const uint64_t shifts[] = {0, 1, place.size, place.align, -place.align, take_size(&s->in)};
    place.address += TAKE_FROM(&s->in, shifts);
    if (take_rarely(&s->in, 3))
        place.kind = (clp_kind)(take_below(&s->in, 3) + take_below(&s->more, 2));
    place.address = place.kind == CLP_KIND_BUFFER ? 0 : place.address;
    place.buffer = place.kind >= CLP_KIND_SVM ? NULL : place.buffer;
    free_at(s, place, take_rarely(&s->in, 4));
}

/* ---- Resizing ------------------------------------------------------------------------------- */

static uint64_t take_new_size(choices *in, const block *live)
{
    return take_rarely(in, 2) ? take_size(in) : live->size + take_byte(in) - 128;
}

static void resize_buffer(trial *s, block *live)
{
    block old = *live, resized = old;
    resized.size = take_new_size(&s->more, live);
    cl_command_queue queue = take_queue(&s->more);
    commands_add(queue);
    cl_int status = 1;
    resized.buffer = clp_buffer_realloc(s->pool, queue, old.buffer, resized.size, &status);
    REQUIRE(!resized.buffer == (status != CL_SUCCESS));
    const cl_int mistake = old.destructor ? CL_INVALID_MEM_OBJECT : mistake_in(s, resized);
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        REQUIRE(mistake == CL_SUCCESS && !must_fit(s, resized));
    else
        REQUIRE(status == mistake);
    if (status != CL_SUCCESS || resized.size == old.size) {
        REQUIRE(located(s, old).start == old.start);
        return;
    }
    const bool keeps_handle = resized.buffer == old.buffer;
    REQUIRE(!keeps_handle || s->config.flags & CLP_MEM_LOOSE_SIZE);
    resized = located(s, resized);
    commands_require_clear(queue, resized);
    model_remove(&s->expected, live);
    model_add(&s->expected, resized);

    /* Commands on the part that it keeps are for its next free to name. A loose one keeps all. */
    const bool stays = resized.chunk == old.chunk && resized.start == old.start;
    const uint64_t kept = stays ? clp_align_up(resized.size, resized.align) : 0;
    old.start += kept;
    if (!keeps_handle && (old.size = clp_excess(old.size, kept)))
        commands_touch(queue, old);
}

void do_resize(trial *s)
{
    block *const live = model_find(&s->expected, take_block(s));
    if (live && live->kind == CLP_KIND_BUFFER && take_byte(&s->more)) {
        resize_buffer(s, live);
        return;
    }
    if (!live || live->kind != CLP_KIND_SVM || live->in_arena || live->mapped)
        return;
    block resized = *live;
    void *const pointer = (void *)(uintptr_t)live->address;
    const uint64_t size = take_new_size(&s->in, live);
    if (resize_in_place(s->pool, pointer, size)) {
        REQUIRE(size > 0 && size <= s->expected.max_svm_allocation);
        resized.size = size;
        commands_require_clear(resized.queue, resized);
        model_remove(&s->expected, live);
        model_add(&s->expected, resized);
    }
    const clp_place place = {CLP_KIND_SVM, NULL, resized.address};
    clp_request now;
    REQUIRE(clp_block_inspect(s->pool, &place, true, &now) == CL_SUCCESS);
    REQUIRE(now.size == resized.size && now.align >= resized.align &&
            place.address % now.align == 0);
}
