#include "base/lock.h"

enum { SPINS = 8 };

CLP_THREAD_LOCAL uint32_t clp_brief_locks_held_;

static void relax(uint32_t times)
{
    while (times--) {
#if defined(__x86_64__) || defined(__i386__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb"); /* `yield` takes no time on most cores */
#else
        atomic_signal_fence(memory_order_seq_cst);
#endif
    }
}

/* Backing off leaves the lock, and all that it guards, in its holder's cache for a few turns. */
void clp_brief_wait(clp_brief_lock *lock)
{
    for (uint32_t round = 0;; round++) {
        for (uint32_t spin = 0; spin < SPINS; spin++) {
            relax(1U << spin);
            if (!atomic_load_explicit(&lock->held, memory_order_relaxed) &&
                !atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
                return;
        }
        clp_nap(round / 4);
    }
}
