/* All that libclpool asks of the operating system: threads, sleeping, barriers, aligned memory and
 * the environment. */
#ifndef CLP_BASE_OS_H
#define CLP_BASE_OS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For a variable that a hot path reads: it is reached with no call, also in a shared library. */
#define CLP_THREAD_LOCAL \
    _Thread_local __attribute__((tls_model("initial-exec"), visibility("hidden")))

/* ---- A lock whose waiters sleep ------------------------------------------------------------- */

typedef struct clp_mutex {
    pthread_mutex_t system;
    bool held; /* for assertions */
} clp_mutex;

/* For one that is static. */
#define CLP_MUTEX_INITIALIZER            \
    {                                    \
        PTHREAD_MUTEX_INITIALIZER, false \
    }

void clp_mutex_init(clp_mutex *mutex);
void clp_mutex_destroy(clp_mutex *mutex);
void clp_mutex_lock(clp_mutex *mutex);
void clp_mutex_unlock(clp_mutex *mutex);

/* False if any thread holds it, this one included. */
bool clp_mutex_try(clp_mutex *mutex);

/* ---- Threads -------------------------------------------------------------------------------- */

/* A static object, of which the user sets only `handler`. */
typedef struct clp_exit_hook {
    void (*handler)(void *value);
    bool has_key;
    pthread_key_t key;
} clp_exit_hook;

/* Has this thread call the handler with `value` when it exits. False if the system has no room. */
bool clp_at_thread_exit(clp_exit_hook *hook, void *value);

/* No two living threads have the same, and none has NULL. */
const void *clp_thread_id(void);

void clp_yield(void);

/* Sleeps between polls: for 16 microseconds in round 0, doubling up to a millisecond. */
void clp_nap(uint32_t round);

/* Makes every thread of the process pass a memory barrier. False if the system refuses, as it may
 * do at any time, even though it has one. */
bool clp_barrier(void);
bool clp_barrier_exists(void);

/* ---- The rest ------------------------------------------------------------------------------- */

/* `size` bytes at a multiple of `size`, which is a power of two, or NULL. */
void *clp_aligned_new(size_t size);
void clp_aligned_delete(void *memory);

/* NULL if it is not set, or if the program is privileged and must not trust its caller. */
const char *clp_environment(const char *name);

#endif
