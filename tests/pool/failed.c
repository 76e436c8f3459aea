/* Commands that fail while earlier ones still wait. PoCL fails such a command at once, which is the
 * trap; on NVIDIA it waits its turn. */
#include "fixture.h"

#include "device/device.h"

#include <string.h>
#include <unistd.h>

TestSuite(failed_events, .init = pool_open, .fini = pool_close, .timeout = 120);

static void fail_behind_a_waiting_command(bool by_event)
{
    const block a = take(CLP_KIND_BUFFER, NULL, MIB);
    cl_event gate = close_gate(cl_env.queue), failing = close_gate(NULL), filled = NULL,
             marker = NULL;
    fill(cl_env.queue, a, 1, &filled);
    OK(clEnqueueMarkerWithWaitList(cl_env.queue, 1, &failing, &marker));
    OK(by_event ? try_free_after(a, 1, &marker) : try_free(cl_env.queue, a));
    clp_pool_trim(pool, 0);
    OK(clSetUserEventStatus(failing, -1));
    if (event_state(marker) == CL_COMPLETE) {
        open_gate(gate);
        cr_skip_test("this driver completes a marker whose event has failed, as Intel's does");
    }
    clp_device_info device;
    OK(clp_device_query(cl_env.device, &device));
    cr_assert(event_state(marker) < 0 ||
              strcmp(device.platform, "Portable Computing Language") != 0);

    for (int i = 0; i < 20; i++, usleep(1000))
        cr_assert_eq(clp_pool_trim(pool, 0), 0);
    cr_assert_gt(event_state(filled), CL_COMPLETE);
    open_gate(gate);
    assert_drains();
    clReleaseEvent(failing);
    clReleaseEvent(filled);
    /* The failed marker is never released: PoCL 3.1 may still touch it. */
}

Test(failed_events, the_pools_own_failed_marker_proves_nothing)
{
    fail_behind_a_waiting_command(false);
}

Test(failed_events, a_users_failed_event_proves_nothing)
{
    fail_behind_a_waiting_command(true);
}
