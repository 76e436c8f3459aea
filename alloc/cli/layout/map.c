#include "map.h"

#include "memory.h"

#include <string.h>

enum { BUCKETS = 1 << 16 }; /* untouched pages cost nothing */

typedef struct map_entry {
    struct map_entry *next;
    CXCursor cursor;
    const char *name;
    max_align_t value[];
} map_entry;

static void *find(map *m, unsigned hash, CXCursor cursor, const char *name, size_t size)
{
    if (!m->buckets)
        m->buckets = lasting(BUCKETS, sizeof *m->buckets);
    map_entry **at = &m->buckets[hash % BUCKETS];
    while (*at && !(clang_equalCursors((*at)->cursor, cursor) && !strcmp((*at)->name, name)))
        at = &(*at)->next;
    if (!*at) {
        *at = lasting(1, sizeof **at + size);
        (*at)->cursor = cursor;
        (*at)->name = name;
    }
    return (*at)->value;
}

void *map_cursor(map *m, CXCursor key, size_t size)
{
    return find(m, clang_hashCursor(key), key, "", size);
}

void *map_name(map *m, const char *key, size_t size)
{
    unsigned hash = 0;
    for (const char *c = key; *c; c++)
        hash = hash * 31 + (unsigned char)*c;
    return find(m, hash, clang_getNullCursor(), key, size);
}
