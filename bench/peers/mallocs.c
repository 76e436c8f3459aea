#include "mallocs.h"

#include "harness/harness.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* jemalloc has too much static thread-local storage to be loaded late, so it is found only in a
 * program that links it. */
static const struct {
    const char *name;
    const char *files[2];
    const char *allocate, *release, *usable_size;
} known[BENCH_PEERS] = {
    [BENCH_JEMALLOC] = {"jemalloc", {"libjemalloc.so.2"}, "malloc", "free", "malloc_usable_size"},
    [BENCH_MIMALLOC] = {"mimalloc",
                        {"libmimalloc.so.3", "libmimalloc.so.2"},
                        "mi_malloc",
                        "mi_free",
                        "mi_usable_size"},
    [BENCH_GLIBC] = {"glibc", {"libc.so.6"}, "malloc", "free", "malloc_usable_size"},
};

/* dlsym also searches a library's dependencies, and would pass libc's malloc off as the peer's. So
 * this checks where the function lies. Returns that file's path. */
static const char *find_function(void *library, const char *file, const char *name, void *function)
{
    void *const address = dlsym(library, name);
    Dl_info info;
    if (!address || !dladdr(address, &info) || !strstr(info.dli_fname, file))
        bench_fail("%s has no %s of its own", file, name);
    memcpy(function, &address, sizeof address);
    return info.dli_fname;
}

static bool load(bench_peer peer, const char *file, bench_malloc *found)
{
    void *const library = file ? dlopen(file, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library)
        return false;
    found->name = known[peer].name;
    find_function(library, file, known[peer].usable_size, &found->usable_size);
    find_function(library, file, known[peer].release, &found->release);
    printf("%s is %s\n", found->name,
           find_function(library, file, known[peer].allocate, &found->allocate));
    return true;
}

const bench_malloc *bench_find_malloc(bench_peer peer)
{
    static bench_malloc found[BENCH_PEERS];
    static bool searched[BENCH_PEERS];
    if (!searched[peer] && !load(peer, known[peer].files[0], &found[peer]) &&
        !load(peer, known[peer].files[1], &found[peer]))
        printf("%s was not found, and is left out\n", known[peer].name);
    searched[peer] = true;
    return found[peer].name ? &found[peer] : NULL;
}
