/* Usage: test-dll DLL
 * A plug-in's view: the DLL arrives while threads are running, and goes before one of them ends. */
#undef NDEBUG
#include <clpool/pool.h>

#include <assert.h>
#include <string.h>
#include <windows.h>

#define CALL(name) ((__typeof__(name) *)(void (*)(void))GetProcAddress(dll, #name))

static HMODULE dll;
static clp_pool *pool;
static HANDLE loaded, used, unloaded;

/* Leaves an empty slab in this thread's cache, and a message of its own. */
static DWORD WINAPI work(void *linger)
{
    clp_slice slice;
    WaitForSingleObject(loaded, INFINITE);
    assert(strcmp(CALL(clp_last_error)(), "") == 0);
    assert(CALL(clp_slice_alloc)(pool, NULL, 24, 8, &slice) == CL_SUCCESS);
    assert(CALL(clp_slice_free)(pool, NULL, slice) == CL_SUCCESS);
    assert(CALL(clp_slice_free)(pool, NULL, slice) != CL_SUCCESS && *CALL(clp_last_error)());
    if (linger)
        SignalObjectAndWait(used, unloaded, INFINITE, FALSE);
    return 0;
}

static uint64_t metadata(void)
{
    clp_stats stats;
    CALL(clp_pool_get_stats)(pool, &stats);
    return stats.metadata;
}

static void run_thread(void)
{
    WaitForSingleObject(CreateThread(NULL, 0, work, NULL, 0, NULL), INFINITE);
}

int main(int argc, char **argv)
{
    loaded = CreateEventA(NULL, TRUE, FALSE, NULL);
    used = CreateEventA(NULL, TRUE, FALSE, NULL);
    unloaded = CreateEventA(NULL, TRUE, FALSE, NULL);
    HANDLE early = CreateThread(NULL, 0, work, &early, 0, NULL);
    assert(argc == 2 && (dll = LoadLibraryA(argv[1])));
    assert(!GetProcAddress(dll, "clp_set_error")); /* which is private */
    cl_device_id device = CALL(clp_device_select)(NULL, NULL);
    pool = CALL(clp_pool_create)(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), NULL, NULL);
    assert(pool);
    SignalObjectAndWait(loaded, used, INFINITE, FALSE);

    /* Threads that end hand their caches back. */
    run_thread();
    const uint64_t before = metadata();
    for (int i = 0; i < 20; i++)
        run_thread();
    assert(metadata() == before && strcmp(CALL(clp_last_error)(), "") == 0);

    CALL(clp_pool_destroy)(pool);
    assert(FreeLibrary(dll) && !GetModuleHandleA(argv[1]));
    DWORD status = 1;
    SignalObjectAndWait(unloaded, early, INFINITE, FALSE);
    GetExitCodeThread(early, &status);
    return (int)status;
}
