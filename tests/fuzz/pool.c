/* Any config, and any series of calls, right or wrong, on simulated devices. The pool gives the
 * documented answer to each, always agrees with the model, issues nothing that a command may still
 * touch, and in the end gives everything back. */
#include "commands.h"

#include "pool/free.h"
#include "support/inside.h"

#include <pthread.h>

/* An input's first part chooses the calls. The rest chooses their queues and other refinements, and
 * where there is none, all are plain. */
enum { FIRST_PART = 1024, MAX_CALLS = 200, MAX_MARKS = 8 };

typedef struct marked_arena {
    clp_arena *arena;
    struct mark {
        clp_arena_mark mark;
        uint64_t allocations;
    } marks[MAX_MARKS]; /* the first is the start */
    size_t num_marks;
} marked_arena;

typedef struct trial {
    choices in, more;
    clp_pool_config config;
    uint64_t memory; /* the device's */
    clp_pool *pool;
    model expected;
    marked_arena arenas[CLP_KINDS];
    uint64_t arena_allocations;
    block last_freed;
    bool contended;
    bool has_late_destructors;
} trial;

static uint64_t take_size(choices *in)
{
    static const size_t bits[] = {7, 7, 9, 12, 12, 17, 23, 40};
    return take_rarely(in, 128) ? SIZE_MAX - take_byte(in) : take_number(in, TAKE_FROM(in, bits));
}

static block last_owned;

static cl_int note_destructor(cl_mem handle, clp_destructor *destructor, void *user)
{
    last_owned = (block){.buffer = handle, .destructor = destructor, .user = user};
    return CL_SUCCESS;
}

static void open_pool(trial *s)
{
    choices *const in = &s->in;
    clp_simulated_device devices[2] = {0};
    const uint64_t memory = take_rarely(in, 4) ? take_number(in, 26) : 0;
    s->memory = memory ? memory : UINT64_MAX;
    const size_t count = 1 + take_below(in, 2);
    cl_device_id first = clp_simulated_device_id(0);
    s->config.num_devices = take_rarely(in, 4);
    s->config.limit = take_rarely(in, 3) ? take_number(in, 26) : 0;
    s->config.chunk_size = take_rarely(in, 3) ? take_number(in, 24) : 0;
    s->config.svm_grain = (clp_svm_grain)take_below(in, CLP_SVM_NONE + 1);
    s->config.single_chunk = take_rarely(in, 6);
    s->config.never_wait = take_rarely(in, 2);
    s->config.debug = take_rarely(in, 8);

    s->config.flags = take_rarely(&s->more, 6) ? CLP_MEM_LOOSE_SIZE : 0;
    const uint32_t quirks = devices[0].quirks = take_rarely(&s->more, 2) ? take_byte(&s->more) : 0;
    s->has_late_destructors = quirks & CLP_QUIRK_OVERLAP_CRASHES;

    model *const expected = &s->expected;
    expected->capacity = s->config.limit ? clp_min(s->memory, s->config.limit) : s->memory;
    expected->max_svm_allocation = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        devices[i].memory = memory;
        devices[i].base_alignment_bits = 8U << take_below(in, take_rarely(in, 8) ? 21 : 10);
        devices[i].max_allocation = take_rarely(in, 4) ? 1 + take_number(in, 26) : 64 * CLP_GIB;
        expected->max_svm_allocation =
            clp_min(expected->max_svm_allocation, devices[i].max_allocation);
        if (i == 0 || !s->config.num_devices) {
            expected->max_allocation = expected->max_svm_allocation;
            expected->base_alignment =
                clp_max(expected->base_alignment, devices[i].base_alignment_bits / 8);
        }
    }
    clp_pool_config config = s->config;
    config.devices = config.num_devices ? &first : NULL;
    cl_int status = 1;
    s->pool = clp_pool_create_simulated(devices, count, &config, &status);
    const bool too_large = config.single_chunk && config.limit && config.chunk_size > config.limit;
    const bool lacking = config.svm_grain == CLP_SVM_FINE_ATOMICS;
    REQUIRE(status == (too_large ? CL_INVALID_VALUE : lacking ? CL_INVALID_OPERATION : CL_SUCCESS));
    REQUIRE(!s->pool == (too_large || lacking));
    if (s->pool) {
        commands_start(s->pool, &s->more, quirks);
        driver_of(s->pool)->set_destructor = note_destructor;
    }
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

static void do_allocate(trial *s)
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

/* `place` may be anywhere: only the start of a live block that is the user's to free is taken. */
static void free_at(trial *s, block place, bool after)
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

static block take_block(trial *s)
{
    const size_t count = s->expected.count;
    return count ? s->expected.blocks[take_below(&s->in, MAX_BLOCKS) % count] : s->last_freed;
}

static void do_free(trial *s)
{
    const bool after = take_rarely(&s->in, 4);
    free_at(s, take_block(s), after);
}

static void do_free_many(trial *s)
{
    const size_t step = 1 + take_below(&s->in, 4);
    for (size_t i = s->expected.count; i >= step; i -= step)
        free_at(s, s->expected.blocks[i - step], false);
}

/* Twice, as another kind, or beside a block. */
static void do_free_wrongly(trial *s)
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

/* ---- The other calls ------------------------------------------------------------------------ */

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
    if (status != CL_SUCCESS || resized.buffer == old.buffer) {
        REQUIRE(located(s, old).start == old.start);
        return;
    }
    resized = located(s, resized);
    commands_require_clear(queue, resized);
    model_remove(&s->expected, live);
    model_add(&s->expected, resized);

    /* Commands on the part that it keeps are for its next free to name. */
    const bool stays = resized.chunk == old.chunk && resized.start == old.start;
    const uint64_t kept = stays ? clp_align_up(resized.size, resized.align) : 0;
    old.start += kept;
    if ((old.size = clp_excess(old.size, kept)))
        commands_touch(queue, old);
}

static void do_resize(trial *s)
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

static void toggle_mapping(trial *s, block *live)
{
    void *const pointer = (void *)(uintptr_t)live->address;
    const bool maps = live->mapped == take_rarely(&s->more, 8);
    const cl_int status =
        maps ? clp_svm_map_block(s->pool, take_queue(&s->more), pointer, CL_MAP_WRITE)
             : clp_svm_unmap_block(s->pool, NULL, pointer);
    const bool good = !live->in_arena && maps != live->mapped;
    REQUIRE(status == (good ? CL_SUCCESS : CL_INVALID_VALUE));
    live->mapped ^= good;
}

static void do_view_or_map(trial *s)
{
    const block of = take_block(s);
    if (of.kind == CLP_KIND_SVM && s->expected.count && take_byte(&s->more))
        toggle_mapping(s, model_find(&s->expected, of));
    if (of.kind != CLP_KIND_BUFFER || !s->expected.count)
        return;
    const uint64_t offset = take_size(&s->in), size = take_size(&s->in);
    const bool good = size > 0 && offset < of.size && size <= of.size - offset &&
                      offset % s->expected.base_alignment == 0;
    cl_int status = 1;
    REQUIRE(!clp_buffer_view(s->pool, of.buffer, offset, size, &status) == !good);
    REQUIRE((status == CL_SUCCESS) == good);
}

static void do_trim(trial *s)
{
    const uint64_t keep = take_size(&s->in);
    clp_stats before, after;
    clp_pool_get_stats(s->pool, &before);
    const size_t given_back = clp_pool_trim(s->pool, keep);
    clp_pool_get_stats(s->pool, &after);
    REQUIRE(after.reserved == before.reserved - given_back);
    REQUIRE(after.reserved <= keep || after.idle == 0);
    REQUIRE(before.reserved > keep || given_back == 0);
}

static void do_arena(trial *s)
{
    const clp_kind kind = take_rarely(&s->in, 2) ? CLP_KIND_SVM : CLP_KIND_SLICE;
    marked_arena *const a = &s->arenas[kind];
    if (!a->arena) {
        *a = (marked_arena){clp_arena_create(s->pool, kind, take_size(&s->in), NULL), {{0}}, 1};
    } else if (a->num_marks < MAX_MARKS && !take_rarely(&s->in, 3)) {
        a->marks[a->num_marks++] =
            (struct mark){clp_arena_get_mark(a->arena), s->arena_allocations};
    } else {
        const struct mark latest = a->marks[a->num_marks - 1];
        a->num_marks = 1 + take_below(&s->in, a->num_marks);
        const struct mark to = a->marks[a->num_marks - 1];
        cl_command_queue queue = take_queue(&s->more);
        commands_add(queue);
        REQUIRE(clp_arena_reset(a->arena, queue, to.mark) == CL_SUCCESS);
        if (latest.mark != to.mark)
            REQUIRE(clp_arena_reset(a->arena, NULL, latest.mark) == CL_INVALID_VALUE);
        for (size_t i = s->expected.count; i-- > 0;) {
            block *const b = &s->expected.blocks[i];
            if (b->kind == kind && b->in_arena > to.allocations) {
                commands_touch(queue, *b);
                model_remove(&s->expected, b);
            }
        }
    }
}

static void do_compare(trial *s)
{
    model_compare(&s->expected, s->pool);
}

static void *do_some(void *user)
{
    static void (*const calls[])(trial *) = {
        do_allocate,    do_allocate, do_allocate, do_allocate,  do_allocate,     do_free,
        do_free,        do_free,     do_resize,   do_free_many, do_free_wrongly, do_resize,
        do_view_or_map, do_trim,     do_arena,    do_compare,
    };
    trial *const s = user;
    if (s->contended)
        act_contended(s->pool);
    for (size_t i = 0; i < 8 && s->in.next < s->in.end; i++) {
        if (take_rarely(&s->more, 4))
            commands_run_some(&s->more);
        commands_next_call();
        TAKE_FROM(&s->in, calls)(s);
    }
    return NULL;
}

/* One thread runs at a time, so that an input always does the same. */
static void do_some_on_another_thread(trial *s)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, do_some, s) == 0 && pthread_join(thread, NULL) == 0);
}

static void empty_pool(trial *s)
{
    do_compare(s);
    while (s->expected.count) {
        block *const last = &s->expected.blocks[s->expected.count - 1];
        if (last->mapped)
            toggle_mapping(s, last);
        else if (last->in_arena)
            model_remove(&s->expected, last);
        else
            free_at(s, *last, false);
    }
    for (size_t kind = 0; kind < CLP_COUNT(s->arenas); kind++)
        REQUIRE(clp_arena_destroy(s->arenas[kind].arena, NULL) == CL_SUCCESS);
    do_compare(s);
    commands_run_all();
    clp_pool_trim(s->pool, 0);
    clp_stats stats;
    clp_pool_get_stats(s->pool, &stats);
    REQUIRE(stats.reserved == 0 && stats.padding == 0 && stats.pending == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *const split = data + clp_min(size, FIRST_PART);
    trial s = {.in = {data, split}, .more = {split, data + size}, .contended = size % 3 == 0};
    s.config.whole_buffers = size % 7 == 0;
    open_pool(&s);
    if (!s.pool)
        return 0;
    for (size_t calls = 0; calls < MAX_CALLS && s.in.next < s.in.end; calls += 8) {
        if (take_rarely(&s.in, 16))
            do_some_on_another_thread(&s);
        else
            do_some(&s);
    }
    /* Sometimes the pool is destroyed with its blocks live, which must leak nothing either. */
    if (size % 4 == 0 && !s.arenas[CLP_KIND_SLICE].arena && !s.arenas[CLP_KIND_SVM].arena)
        do_compare(&s);
    else
        empty_pool(&s);
    clp_pool_destroy(s.pool);
    for (const block *b = s.expected.blocks; b < s.expected.blocks + s.expected.count; b++)
        if (b->destructor)
            b->destructor(b->buffer, b->user);
    commands_require_released();
    return 0;
}
