/* All that libclpool asks of the operating system: threads, sleeping, barriers, aligned memory,
 * the loader's functions and the environment. os/posix.c and os/windows.c provide it. */
#ifndef CLP_BASE_OS_H
#define CLP_BASE_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
typedef void *clp_system_mutex; /* an SRWLOCK */
typedef uint32_t clp_system_key;
#define CLP_SYSTEM_MUTEX_INITIALIZER NULL
#define CLP_HIDDEN
#else
#include <pthread.h>
typedef pthread_mutex_t clp_system_mutex;
typedef pthread_key_t clp_system_key;
#define CLP_SYSTEM_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define CLP_HIDDEN __attribute__((visibility("hidden"))) /* for data that a hot path reads */
#endif

/* ---- A variable of each thread's own -------------------------------------------------------- */

/* It is reached with no call, also in a shared library. Like errno, it is used through a macro:
 *
 *     CLP_THREAD_LOCAL int clp_count_;
 *     #define clp_count CLP_OWN(clp_count_)
 *
 * For Windows, gcc turns _Thread_local into calls, and may free the storage before an exit hook has
 * run. So there the variable goes into the section that Windows copies for each thread, and is
 * found as Microsoft's compiler finds it. */
#if defined(_WIN64) && !defined(__clang__)
#define CLP_THREAD_LOCAL __attribute__((section(".tls$")))
#define CLP_OWN(variable)                                                              \
    (*__extension__({                                                                  \
        __typeof__(variable) *clp_copy;                                                \
        uint64_t clp_module;                                                           \
        __asm__("movl _tls_index(%%rip), %k1; movq %%gs:0x58, %0; movq (%0,%1,8), %0;" \
                "leaq " #variable "@secrel32(%0), %0"                                  \
                : "=r"(clp_copy), "=r"(clp_module));                                   \
        clp_copy;                                                                      \
    }))
#else
#define CLP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec"))) CLP_HIDDEN
#define CLP_OWN(variable) variable
#endif

/* ---- A lock whose waiters sleep ------------------------------------------------------------- */

typedef struct clp_mutex {
    clp_system_mutex system;
    bool held; /* for assertions */
} clp_mutex;

/* For one that is static. */
#define CLP_MUTEX_INITIALIZER               \
    {                                       \
        CLP_SYSTEM_MUTEX_INITIALIZER, false \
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
    clp_system_key key;
} clp_exit_hook;

/* Has this thread call the handler with `value` when it exits. False if the system has no room. */
bool clp_at_thread_exit(clp_exit_hook *hook, void *value);

void clp_yield(void);

/* Sleeps between polls: for 16 microseconds in round 0, doubling up to a millisecond. Windows
 * cannot sleep that briefly, so there the first rounds only yield. */
void clp_nap(uint32_t round);

/* Makes every thread of the process pass a memory barrier. False if the system refuses, as it may
 * do at any time, even though it has one. */
bool clp_barrier(void);
bool clp_barrier_exists(void);

/* ---- The rest ------------------------------------------------------------------------------- */

/* `size` bytes at a multiple of `size`, which is a power of two, or NULL. */
void *clp_aligned_new(size_t size);
void clp_aligned_delete(void *memory);

/* Tells AddressSanitizer, if the program has it, whether these bytes are out of bounds. */
void clp_poison(const void *bytes, size_t size, bool poisoned);

/* The function of that name in the OpenCL loader that the library was loaded with, or NULL. */
typedef void clp_function(void);
clp_function *clp_loader_function(const char *name);

/* NULL if it is not set, or if the program is privileged and must not trust its caller. */
const char *clp_environment(const char *name);

#endif
