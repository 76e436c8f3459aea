#include "layer/table.h"

#include <stdint.h>
#include <stdlib.h>

enum { FIRST_BUCKETS = 64 };

static size_t bucket_of(const table *map, const void *handle)
{
    return (size_t)((uintptr_t)handle * UINT64_C(0x9E3779B97F4A7C15) >> 32) & map->mask;
}

static void push(table *map, table_entry *entry)
{
    table_entry **const bucket = &map->buckets[bucket_of(map, entry->handle)];
    entry->next = *bucket;
    *bucket = entry;
}

/* Without memory the chains just get longer. */
static void grow(table *map)
{
    if (!map->buckets)
        map->buckets = &map->only_bucket;
    table_entry **const old = map->buckets;
    const size_t old_count = map->mask + 1;
    const size_t count = old_count < FIRST_BUCKETS ? FIRST_BUCKETS : 2 * old_count;
    table_entry **const buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return;
    map->buckets = buckets;
    map->mask = count - 1;
    for (size_t i = 0; i < old_count; i++) {
        for (table_entry *entry = old[i], *following = NULL; entry; entry = following) {
            following = entry->next;
            push(map, entry);
        }
    }
    if (old != &map->only_bucket)
        free(old);
}

void *table_find(const table *map, const void *handle)
{
    table_entry *entry = map->count ? map->buckets[bucket_of(map, handle)] : NULL;
    while (entry && entry->handle != handle)
        entry = entry->next;
    return entry;
}

void table_add(table *map, table_entry *entry, void *handle)
{
    const table_entry *const displaced = table_find(map, handle);
    if (displaced)
        table_remove(map, displaced);
    if (map->count >= map->mask)
        grow(map);
    entry->handle = handle;
    push(map, entry);
    map->count++;
}

void table_remove(table *map, const table_entry *entry)
{
    table_entry **link = &map->buckets[bucket_of(map, entry->handle)];
    while (*link && *link != entry)
        link = &(*link)->next;
    if (*link) {
        *link = entry->next;
        map->count--;
    }
}

void table_clear(table *map)
{
    if (map->buckets != &map->only_bucket)
        free(map->buckets);
    *map = (table){0};
}
