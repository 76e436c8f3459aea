/* The layer's pools, with a way to start afresh: a fault can stop the pooling for good, and a
 * process for each fault would be too slow. */
#include "layer/pools.c" /* NOLINT(bugprone-suspicious-include) */

__attribute__((visibility("default"))) void layer_restart(cl_context context)
{
    context_settle(context);
    layer_lock();
    pools_give_back(NULL);
    stopped = false;
    layer_unlock();
}
