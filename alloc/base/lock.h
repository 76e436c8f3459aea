/* A lock for sections that mostly take tens of nanoseconds. Releasing it is a plain store, which
 * halves the cost of a pthread mutex. In return nobody is woken: a waiter spins briefly, and then
 * polls between sleeps. */
#ifndef CLP_BASE_LOCK_H
#define CLP_BASE_LOCK_H

#include "base/arith.h"
#include "base/os.h"

#include <stdatomic.h>

/* Unlocked when zero. */
typedef struct clp_brief_lock {
    atomic_bool held;
} clp_brief_lock;

void clp_brief_wait(clp_brief_lock *lock);

/* Returns whether it had to wait. */
static inline bool clp_brief_acquire(clp_brief_lock *lock)
{
    if (CLP_LIKELY(!atomic_exchange_explicit(&lock->held, true, memory_order_acquire)))
        return false;
    clp_brief_wait(lock);
    return true;
}

static inline void clp_brief_release(clp_brief_lock *lock)
{
    atomic_store_explicit(&lock->held, false, memory_order_release);
}

#endif
