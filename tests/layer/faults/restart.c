/* The layer's pools, with a way to start afresh: a fault can stop the pooling for good, and a
 * process for each fault would be too slow. */
#include "layer/pools.c" /* NOLINT(bugprone-suspicious-include) */

#include "base/error.h"

__attribute__((visibility("default"))) void layer_restart(void)
{
    layer_lock();
    queue_poll();
    stopped = true; /* so that no reason is reported */
    pools_stop(DOUBT_NONE);
    stopped = false;
    clp_set_error("%s", ""); /* makes the thread's message, which lasts */
    layer_unlock();
}
