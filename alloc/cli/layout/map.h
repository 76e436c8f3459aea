/* What we know about a cursor or a name, found in constant time. A zeroed map is empty. */
#ifndef CLP_CLI_LAYOUT_MAP_H
#define CLP_CLI_LAYOUT_MAP_H

#include <clang-c/Index.h>
#include <stddef.h>

typedef struct map {
    struct map_entry **buckets;
} map;

/* The `size` bytes that belong to a key. They are zero when it is first asked for. */
__attribute__((returns_nonnull)) void *map_cursor(map *m, CXCursor key, size_t size);
__attribute__((returns_nonnull)) void *map_name(map *m, const char *key, size_t size);

#endif
