#include "base/os.h"

#include "base/arith.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#ifdef __linux__
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

void clp_mutex_init(clp_mutex *mutex)
{
    pthread_mutex_init(&mutex->system, NULL);
    mutex->held = false;
}

void clp_mutex_destroy(clp_mutex *mutex)
{
    pthread_mutex_destroy(&mutex->system);
}

void clp_mutex_lock(clp_mutex *mutex)
{
    pthread_mutex_lock(&mutex->system);
    mutex->held = true;
}

bool clp_mutex_try(clp_mutex *mutex)
{
    if (pthread_mutex_trylock(&mutex->system) != 0)
        return false;
    mutex->held = true;
    return true;
}

void clp_mutex_unlock(clp_mutex *mutex)
{
    mutex->held = false;
    pthread_mutex_unlock(&mutex->system);
}

bool clp_at_thread_exit(clp_exit_hook *hook, void *value)
{
    static clp_mutex keys = CLP_MUTEX_INITIALIZER;
    clp_mutex_lock(&keys);
    if (!hook->has_key)
        hook->has_key = pthread_key_create(&hook->key, hook->handler) == 0;
    const bool hooked = hook->has_key && pthread_setspecific(hook->key, value) == 0;
    clp_mutex_unlock(&keys);
    return hooked;
}

void clp_yield(void)
{
    sched_yield();
}

void clp_nap(uint32_t round)
{
    const struct timespec time = {.tv_nsec = 16000L << clp_min(round, 6)};
    nanosleep(&time, NULL);
}

#ifdef __linux__
static long membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0);
}

bool clp_barrier_exists(void)
{
    const long commands = membarrier(MEMBARRIER_CMD_QUERY);
    return commands > 0 && commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED;
}

/* Registering takes milliseconds, so a program that never needs a barrier never does it. */
bool clp_barrier(void)
{
    return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0 ||
           (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 &&
            membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0);
}
#else
bool clp_barrier_exists(void)
{
    return false;
}

bool clp_barrier(void)
{
    return false;
}
#endif

void *clp_aligned_new(size_t size)
{
    return aligned_alloc(size, size);
}

void clp_aligned_delete(void *memory)
{
    free(memory);
}

/* Weak, so that they work when only the program, and not this library, is built with ASan. */
__attribute__((weak, visibility("default"))) void
__asan_poison_memory_region(const volatile void *address, size_t size);
__attribute__((weak, visibility("default"))) void
__asan_unpoison_memory_region(const volatile void *address, size_t size);

void clp_poison(const void *bytes, size_t size, bool poisoned)
{
    if (__asan_poison_memory_region)
        (poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(bytes, size);
}

/* This finds what a linked call would have found. A weak reference would not do: it names a version
 * of the symbol, which an older loader lacks. */
clp_function *clp_loader_function(const char *name)
{
    return (clp_function *)(uintptr_t)dlsym(RTLD_DEFAULT, name);
}

const char *clp_environment(const char *name)
{
    return secure_getenv(name);
}
