#include "base/os.h"

#include "base/arith.h"

#include <malloc.h>
#include <stdlib.h>
#include <windows.h>

static SRWLOCK *lock_of(clp_mutex *mutex)
{
    return (SRWLOCK *)&mutex->system;
}

void clp_mutex_init(clp_mutex *mutex)
{
    *mutex = (clp_mutex)CLP_MUTEX_INITIALIZER;
}

void clp_mutex_destroy(clp_mutex *mutex)
{
    (void)mutex;
}

void clp_mutex_lock(clp_mutex *mutex)
{
    AcquireSRWLockExclusive(lock_of(mutex));
    mutex->held = true;
}

bool clp_mutex_try(clp_mutex *mutex)
{
    if (!TryAcquireSRWLockExclusive(lock_of(mutex)))
        return false;
    mutex->held = true;
    return true;
}

void clp_mutex_unlock(clp_mutex *mutex)
{
    mutex->held = false;
    ReleaseSRWLockExclusive(lock_of(mutex));
}

/* ---- Threads -------------------------------------------------------------------------------- */

enum { HOOKS = 4 }; /* more than the library has */

CLP_THREAD_LOCAL struct {
    clp_exit_hook *hook;
    void *value;
} clp_exit_calls_[HOOKS];
#define exit_calls CLP_OWN(clp_exit_calls_)

bool clp_at_thread_exit(clp_exit_hook *hook, void *value)
{
    for (size_t i = 0; i < HOOKS; i++) {
        if (!exit_calls[i].hook || exit_calls[i].hook == hook) {
            exit_calls[i].hook = hook;
            exit_calls[i].value = value;
            return true;
        }
    }
    return false;
}

static bool on_wine;

/* It holds the lock of Windows' module loader, and a handler waits for a pool's lock. So nothing
 * that runs under a pool's lock may look up a module. */
static void NTAPI on_thread_event(void *module, DWORD event, void *reserved)
{
    (void)module, (void)reserved;
    if (event == DLL_PROCESS_ATTACH)
        on_wine = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") != NULL;
    for (size_t i = 0; event == DLL_THREAD_DETACH && i < HOOKS && exit_calls[i].hook; i++)
        exit_calls[i].hook->handler(exit_calls[i].value);
}

/* Windows calls what is listed in .CRT$XL*, in a DLL and in a program alike; Y comes after C++'s
 * destructors. Fibre-local storage would also call back when a fibre is deleted, and at the end of
 * the process, when a lock's holder may have been killed. */
__attribute__((section(".CRT$XLY"), used)) static const PIMAGE_TLS_CALLBACK thread_events =
    on_thread_event;

void clp_yield(void)
{
    SwitchToThread();
}

/* Sleep takes up to 16 ms, and the precise timer of Windows 10 about half a millisecond. */
void clp_nap(uint32_t round)
{
    enum { YIELDING_ROUNDS = 4, HIGH_RESOLUTION = 2, TICKS_IN_16_MICROSECONDS = 160 };
    if (round < YIELDING_ROUNDS) {
        clp_yield();
        return;
    }
    const LARGE_INTEGER time = {.QuadPart = -(TICKS_IN_16_MICROSECONDS << clp_min(round, 6))};
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    if (timer && SetWaitableTimer(timer, &time, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep(1);
    if (timer)
        CloseHandle(timer);
}

bool clp_barrier_exists(void)
{
    return true;
}

/* Wine 8's FlushProcessWriteBuffers does nothing. Unmapping a page that was written interrupts
 * every processor that runs the process, which does as well. */
bool clp_barrier(void)
{
    FlushProcessWriteBuffers();
    if (!on_wine)
        return true;
    char *const page = VirtualAlloc(NULL, 1, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (page)
        *(volatile char *)page = 1;
    return page && VirtualFree(page, 0, MEM_RELEASE);
}

/* ---- The rest ------------------------------------------------------------------------------- */

void *clp_aligned_new(size_t size)
{
    return _aligned_malloc(size, size);
}

void clp_aligned_delete(void *memory)
{
    _aligned_free(memory);
}

void clp_poison(const void *bytes, size_t size, bool poisoned)
{
    (void)bytes, (void)size, (void)poisoned;
}

clp_function *clp_loader_function(const char *name)
{
    HMODULE loader = GetModuleHandleW(L"OpenCL.dll");
    return loader ? (clp_function *)GetProcAddress(loader, name) : NULL;
}

const char *clp_environment(const char *name)
{
    return getenv(name);
}
