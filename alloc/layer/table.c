#include "layer/table.h"

#include <stdint.h>
#include <stdlib.h>

static table_entry **bucket_of(const table *map, const void *handle)
{
    return &map->buckets[((uintptr_t)handle * UINT64_C(0x9E3779B97F4A7C15) >> 32) & map->mask];
}

static void push(const table *map, table_entry *entry)
{
    entry->from = bucket_of(map, entry->handle);
    if ((entry->next = *entry->from))
        entry->next->from = &entry->next;
    *entry->from = entry;
}

/* Without memory the chains just get longer. */
static void grow(table *map)
{
    table_entry **const old = map->buckets ? map->buckets : &map->only_bucket;
    const size_t old_count = map->mask + 1, count = map->mask ? 2 * old_count : 64;
    table_entry **const buckets = calloc(count, sizeof *buckets);
    map->buckets = buckets ? buckets : old;
    if (!buckets)
        return;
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
    table_entry *entry = map->count ? *bucket_of(map, handle) : NULL;
    while (entry && entry->handle != handle)
        entry = entry->next;
    return entry;
}

void table_add(table *map, table_entry *entry, void *handle)
{
    if (map->count++ >= map->mask)
        grow(map);
    entry->handle = handle;
    push(map, entry);
}

void table_remove(table *map, table_entry *entry)
{
    if (!entry || !entry->from)
        return;
    if ((*entry->from = entry->next))
        entry->next->from = entry->from;
    entry->from = NULL;
    map->count--;
}
