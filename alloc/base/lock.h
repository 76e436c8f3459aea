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

/* How many this thread holds. It is counted only where there are assertions to read it. */
extern CLP_THREAD_LOCAL uint32_t clp_brief_locks_held_;
#define clp_brief_locks_held CLP_OWN(clp_brief_locks_held_)

static inline void clp_brief_count(int32_t change)
{
#ifdef NDEBUG
    (void)change;
#else
    clp_brief_locks_held += (uint32_t)change;
#endif
}

/* For assertions. */
static inline bool clp_brief_is_held(const clp_brief_lock *lock)
{
    return clp_brief_locks_held && atomic_load_explicit(&lock->held, memory_order_relaxed);
}

void clp_brief_wait(clp_brief_lock *lock);

/* Returns whether it had to wait. */
static inline bool clp_brief_acquire(clp_brief_lock *lock)
{
    clp_brief_count(1);
    if (CLP_LIKELY(!atomic_exchange_explicit(&lock->held, true, memory_order_acquire)))
        return false;
    clp_brief_wait(lock);
    return true;
}

static inline void clp_brief_release(clp_brief_lock *lock)
{
    atomic_store_explicit(&lock->held, false, memory_order_release);
    clp_brief_count(-1);
}

#endif
