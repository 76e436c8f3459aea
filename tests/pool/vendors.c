/* What the pool does for drivers that are not here, by their quirks and their memory. */
#include "fixture.h"

#include "support/inside.h"

static cl_command_queue queue;

static void use_quirks(uint32_t quirks, clp_pool_config config)
{
    use_simulated((clp_simulated_device){.quirks = quirks}, config);
}

static void vendors_open(void)
{
    use_quirks(0, (clp_pool_config){0});
    queue = open_queue(true);
}

TestSuite(vendors, .init = vendors_open, .fini = pool_close, .timeout = 60);

/* ---- Sub-buffers ---------------------------------------------------------------------------- */

static bool is_carved(block buffer)
{
    return locate(buffer).buffer != buffer.at.buffer;
}

static void *take_buffer(void *result)
{
    *(block *)result = take(CLP_KIND_BUFFER, NULL, 5000);
    return NULL;
}

static void *give_buffer(void *freed)
{
    give(NULL, *(block *)freed);
    return NULL;
}

Test(vendors, where_overlapping_sub_buffers_crash_only_the_very_same_buffer_is_reused_at_once)
{
    use_quirks(CLP_QUIRK_OVERLAP_CRASHES, (clp_pool_config){0});
    const block a = take(CLP_KIND_BUFFER, queue, 5000);
    const clp_slice where = locate(a);
    cl_event gate = close_gate(queue);
    give(queue, a);
    cr_assert_not(overlap(locate(take(CLP_KIND_BUFFER, queue, 4999)), where));
    cr_assert_eq(take(CLP_KIND_BUFFER, queue, 5000).at.buffer, a.at.buffer);
    open_gate(gate);
}

Test(vendors, where_overlapping_sub_buffers_crash_a_second_thread_ends_carving)
{
    for (int crashes = 0; crashes < 2; crashes++) {
        for (int by_free = 0; by_free < 2; by_free++) {
            use_quirks(crashes ? CLP_QUIRK_OVERLAP_CRASHES : 0, (clp_pool_config){0});
            block early = take(CLP_KIND_BUFFER, NULL, 5000), other = early;
            cr_assert(is_carved(early));
            on_another_thread(by_free ? give_buffer : take_buffer, &other);
            if (!by_free) {
                cr_assert_eq(is_carved(other), !crashes);
                give(NULL, early);
            }
            const block late = take(CLP_KIND_BUFFER, queue, 3000);
            cr_assert_eq(is_carved(late), !crashes);
            if (crashes) /* the carved chunk has gone */
                cr_assert_eq(stats().reserved, by_free ? 3000 : 8000);

            cl_event gate = close_gate(queue);
            give(queue, late);
            cr_assert_eq(take(CLP_KIND_BUFFER, queue, 3000).at.buffer, late.at.buffer);
            open_gate(gate);
        }
    }
}

Test(vendors, a_failure_says_when_a_second_thread_has_left_holes_unusable)
{
    use_quirks(CLP_QUIRK_OVERLAP_CRASHES, (clp_pool_config){.limit = MIB, .chunk_size = MIB});
    take(CLP_KIND_BUFFER, NULL, KIB);
    block passed = take(CLP_KIND_BUFFER, NULL, KIB);
    on_another_thread(give_buffer, &passed);
    FAILS(try_alloc(CLP_KIND_BUFFER, NULL, KIB, 0, &passed), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "set whole_buffers from the start");
}

static block handed;

static void let_a_second_thread_come(clp_simulated_queue *polled)
{
    if (polled->queries == 20) {
        on_another_thread(give_buffer, &handed);
        polled->done = polled->enqueued;
    }
}

Test(vendors, an_allocation_that_was_waiting_when_the_second_thread_came_is_not_carved)
{
    use_quirks(CLP_QUIRK_OVERLAP_CRASHES,
               (clp_pool_config){.limit = 2 * MIB, .chunk_size = 2 * MIB});
    const block pending = take(CLP_KIND_BUFFER, queue, 2 * MIB - 8 * KIB);
    handed = take(CLP_KIND_BUFFER, NULL, KIB);
    simulated(queue)->enqueued++;
    simulated(queue)->on_query = let_a_second_thread_come;
    give(queue, pending);
    cr_assert_not(is_carved(take(CLP_KIND_BUFFER, NULL, MIB)));
}

Test(vendors, where_siblings_move_together_buffers_for_several_devices_are_not_carved)
{
    cl_device_id one = clp_simulated_device_id(0);
    const struct {
        uint32_t quirks, devices, named;
        bool carved;
    } rows[] = {{CLP_QUIRK_SIBLINGS_MOVE_TOGETHER, 2, 0, false},
                {CLP_QUIRK_SIBLINGS_MOVE_TOGETHER, 2, 1, true},
                {CLP_QUIRK_SIBLINGS_MOVE_TOGETHER, 1, 0, true},
                {0, 2, 0, true}};
    for (size_t i = 0; i < CLP_COUNT(rows); i++) {
        const clp_simulated_device devices[] = {{.quirks = rows[i].quirks},
                                                {.quirks = rows[i].quirks}};
        const clp_pool_config config = {.devices = rows[i].named ? &one : NULL,
                                        .num_devices = rows[i].named};
        clp_pool_destroy(pool);
        pool = clp_pool_create_simulated(devices, rows[i].devices, &config, NULL);
        cr_assert_eq(is_carved(take(CLP_KIND_BUFFER, NULL, 100)), rows[i].carved, "row %zu", i);
    }
}

/* ---- Destructor callbacks ------------------------------------------------------------------- */

Test(vendors, where_there_are_no_destructor_callbacks_an_owned_buffer_is_refused)
{
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_buffer_alloc_owned(pool, queue, 100, &status));
    FAILS(status, CL_INVALID_OPERATION, "cannot have owned buffers");
    assert_drains();
}

static struct destructor {
    cl_mem handle;
    clp_destructor *call;
    void *user;
} destructor;

static cl_int note_destructor(cl_mem handle, clp_destructor *call, void *user)
{
    destructor = (struct destructor){handle, call, user};
    return CL_SUCCESS;
}

static void *call_destructor(void *noted)
{
    const struct destructor *const one = noted;
    one->call(one->handle, one->user);
    return NULL;
}

static void destroy_when_done(clp_simulated_queue *polled)
{
    if (polled->queries == 30) {
        polled->done = polled->enqueued;
        on_another_thread(call_destructor, &destructor);
    }
}

Test(vendors, a_late_destructor_is_waited_for_at_the_limit_and_is_no_second_thread)
{
    for (int crashes = 0; crashes < 2; crashes++) {
        use_quirks(crashes ? CLP_QUIRK_OVERLAP_CRASHES : 0, (clp_pool_config){.limit = MIB});
        driver_of(pool)->set_destructor = note_destructor;
        queue = open_queue(true);
        cr_assert_not_null(clp_buffer_alloc_owned(pool, queue, MIB, NULL));
        simulated(queue)->enqueued++;
        simulated(queue)->on_query = destroy_when_done;
        cr_assert(is_carved(take(CLP_KIND_BUFFER, NULL, MIB / 2)));
    }
}

static block take_owned(size_t size)
{
    driver_of(pool)->set_destructor = note_destructor;
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clp_buffer_alloc_owned(pool, queue, size, &status);
    OK(status);
    return (block){CLP_KIND_BUFFER, {buffer, 0, size}};
}

static clp_slice cycle_owned(size_t size)
{
    const clp_slice where = locate(take_owned(size));
    call_destructor(&destructor);
    return where;
}

Test(vendors, an_owned_buffers_range_is_not_cut_again_until_the_next_destructor_or_a_shortage)
{
    use_quirks(CLP_QUIRK_OVERLAP_CRASHES, (clp_pool_config){.limit = MIB, .chunk_size = MIB});
    const clp_slice first = cycle_owned(4 * KIB);
    cr_assert(stats().pending == 4 * KIB && stats().blocks == 0);
    OK(clp_pool_check(pool));
    cr_assert_not(overlap(cycle_owned(3 * KIB), first));
    cr_assert(overlap(cycle_owned(2 * KIB), first));
    cycle_owned(MIB);
    cr_assert_eq(clp_pool_trim(pool, 0), MIB);
}

static cl_int create_the_same_handle(clp_backend *backend, cl_mem parent, uint64_t offset,
                                     uint64_t size, cl_mem *handle)
{
    (void)backend, (void)parent, (void)offset, (void)size;
    *handle = (cl_mem)(void *)&destructor;
    return CL_SUCCESS;
}

Test(vendors, a_late_destructor_frees_its_own_block_and_not_one_that_has_its_handles_address)
{
    use_quirks(CLP_QUIRK_OVERLAP_CRASHES, (clp_pool_config){0});
    driver_of(pool)->create_handle = create_the_same_handle;
    take_owned(1000);
    struct destructor first = destructor;
    take_owned(2000);
    const block pooled = take(CLP_KIND_BUFFER, queue, 4000);
    OK(clp_pool_check(pool));
    call_destructor(&first);
    cr_assert_eq(stats().requested, 6000);
    give(NULL, pooled);
    cr_assert_eq(stats().requested, 2000);
    call_destructor(&destructor);
    assert_drains();
}

/* ---- Memory --------------------------------------------------------------------------------- */

Test(vendors, the_fastest_grain_is_coarse_if_any_device_has_memory_of_its_own)
{
    for (unsigned own = 0; own < 4; own++) {
        const clp_simulated_device devices[] = {{.has_own_memory = own & 1},
                                                {.has_own_memory = own & 2}};
        for (int fastest = 0; fastest < 2; fastest++) {
            clp_pool_destroy(pool);
            const clp_pool_config config = {.svm_grain = fastest ? CLP_SVM_FASTEST : 0};
            pool = clp_pool_create_simulated(devices, 2, &config, NULL);
            cr_assert_eq(clp_svm_get_grain(pool), fastest && own ? CLP_SVM_COARSE : CLP_SVM_FINE);
        }
    }
}

/* In a loop, too, where idle chunks would otherwise be kept. */
Test(vendors, idle_chunks_go_back_before_the_pool_outgrows_a_card_that_never_refuses)
{
    for (int whole = 0; whole < 2; whole++) {
        use_simulated((clp_simulated_device){.memory = 100 * MIB, .spills = true},
                      (clp_pool_config){.whole_buffers = whole});
        for (int round = 0; round < 10; round++)
            FOR_EACH_KIND(kind)
        give(NULL, take(kind, NULL, (60 + round % 2) * MIB));
        cr_assert_leq(stats().peak_reserved, 100 * MIB);
        take(CLP_KIND_BUFFER, NULL, 60 * MIB);
        take(CLP_KIND_BUFFER, NULL, 60 * MIB); /* what is live may spill */
    }
}

/* ---- The list of a kernel's SVM ------------------------------------------------------------- */

static size_t listed;

static cl_int note_list(clp_backend *backend, cl_kernel kernel, void *const *pointers, size_t count)
{
    (void)backend, (void)kernel, (void)pointers;
    listed = count;
    return CL_SUCCESS;
}

Test(vendors, a_chunk_that_a_kernel_lists_stays_until_the_user_says_that_it_has_run)
{
    cl_kernel kernel = (cl_kernel)(void *)&listed;
    for (int by_map = 0; by_map < 2; by_map++) {
        use_quirks(0, (clp_pool_config){.limit = 40 * MIB});
        driver_of(pool)->bind = note_list;
        block other = take(CLP_KIND_SVM, NULL, 16 * MIB);
        OK(clp_svm_bind(pool, kernel));
        cr_assert_eq(listed, 1);
        give(NULL, other);
        give(NULL, take(CLP_KIND_SVM, NULL, 20 * MIB));
        cr_assert_eq(stats().reserved, 36 * MIB);
        FAILS(try_alloc(CLP_KIND_BUFFER, NULL, 32 * MIB, 0, &other),
              CL_MEM_OBJECT_ALLOCATION_FAILURE, "clp_svm_bind listed it");
        if (by_map)
            OK(clp_svm_map(pool, queue, CL_MAP_READ));
        else
            clp_pool_trim(pool, SIZE_MAX);
        take(CLP_KIND_BUFFER, NULL, 32 * MIB);
        OK(clp_svm_bind(pool, kernel));
        cr_assert_eq(listed, 0);
    }
}

/* ---- Queues and events ---------------------------------------------------------------------- */

Test(vendors, where_the_last_release_of_a_queue_waits_the_pool_makes_it_when_the_queue_is_empty)
{
    for (int waits = 0; waits < 2; waits++) {
        use_quirks(waits ? CLP_QUIRK_QUEUE_RELEASE_WAITS : 0, (clp_pool_config){0});
        cl_command_queue passing = open_queue(true);
        cl_event early = close_gate(passing);
        give(passing, take(CLP_KIND_SLICE, NULL, MIB));
        clp_pool_trim(pool, 0);
        cl_event late = close_gate(passing);
        close_queue(passing);
        open_gate(early);
        for (int i = 0; i < 3; i++)
            assert_drains();
        cr_assert_eq(simulated(passing)->references, (uint64_t)waits);
        open_gate(late);
        clp_pool_trim(pool, 0);
        cr_assert_eq(simulated(passing)->references | simulated(passing)->stalls, 0);
    }
}

Test(vendors, where_an_event_outlives_its_queue_the_pool_does_not_touch_that_queue)
{
    FOR_EACH_DEVICE_KIND(kind)
    {
        use_quirks(CLP_QUIRK_EVENT_OUTLIVES_QUEUE, (clp_pool_config){.limit = MIB});
        cl_command_queue gone = open_queue(true);
        cl_event event = close_gate(gone);
        close_queue(gone);
        OK(try_free_after(take(kind, NULL, MIB), 1, &event));
        release_event(event);
        cr_assert_eq(clp_pool_trim(pool, 0), 0);
        cr_assert_eq(simulated(gone)->references | simulated(gone)->events_flushed, 0);
        take(kind, NULL, MIB); /* only a wait for the event itself can start its command */
        cr_assert(simulated(gone)->done == 1 && simulated(gone)->events_made == 1);
    }
}

Test(vendors, an_event_that_is_seen_complete_is_also_waited_for_before_its_memory_is_reused)
{
    FOR_EACH_DEVICE_KIND(kind) for (int way = 0; way < 3; way++)
    {
        cl_command_queue fresh = open_queue(true);
        cl_event done = new_marker(fresh);
        simulated(fresh)->events_flushed = way == 2; /* then it is complete at the free */
        const block a = take(kind, NULL, MIB);
        OK(way ? try_free_after(a, 1, &done) : try_free(fresh, a));
        release_event(done);
        assert_drains();
        cr_assert_eq(simulated(fresh)->waits, 1);
    }
}

Test(vendors, where_a_callback_locks_its_event_a_free_on_a_queue_asks_about_none)
{
    static block all[5000];
    use_quirks(CLP_QUIRK_CALLBACK_LOCKS_EVENT, (clp_pool_config){0});
    for (size_t i = 0; i < CLP_COUNT(all); i++)
        all[i] = take(CLP_KIND_BUFFER, NULL, 100);
    for (size_t i = 0; i < CLP_COUNT(all); i++)
        give(queue, all[i]);
    cr_assert_eq(simulated(queue)->queries | simulated(queue)->events_made, 0);
}
