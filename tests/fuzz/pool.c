/* Any config, and any series of calls, right or wrong, on simulated devices. The pool gives the
 * documented answer to each, always agrees with the model, issues nothing that a command may still
 * touch, and in the end gives everything back. */
#include "trial.h"

#include "support/inside.h"

#include <pthread.h>

/* An input's first part chooses the calls. The rest chooses their queues and other refinements, and
 * where there is none, all are plain. */
enum { FIRST_PART = 1024, MAX_CALLS = 200 };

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

/* ---- The other calls ------------------------------------------------------------------------ */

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
