/* Linear probing, in a table that is at most half full. */
#include "base/map.h"

#include <assert.h>
#include <stdlib.h>

static uint32_t home_of(const clp_map *map, uint64_t key)
{
    return (uint32_t)((key * UINT64_C(0x9E3779B97F4A7C15) >> 32) * map->capacity >> 32);
}

/* Where the key is, or would go. */
static uint32_t position_of(const clp_map *map, uint64_t key)
{
    uint32_t i = home_of(map, key);
    while (map->entries[i].value && map->entries[i].key != key)
        i = (i + 1) & (map->capacity - 1);
    return i;
}

void *clp_map_get(const clp_map *map, uint64_t key)
{
    return map->count ? map->entries[position_of(map, key)].value : NULL;
}

static bool grow(clp_map *map)
{
    clp_map grown = {NULL, map->capacity ? 2 * map->capacity : 8, map->count};
    if (!grown.capacity || !(grown.entries = calloc(grown.capacity, sizeof *grown.entries)))
        return false;
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value)
            grown.entries[position_of(&grown, map->entries[i].key)] = map->entries[i];
    free(map->entries);
    *map = grown;
    return true;
}

bool clp_map_add(clp_map *map, uint64_t key, void *value)
{
    assert(value && !clp_map_get(map, key));
    if (map->count == map->capacity / 2 && !grow(map))
        return false;
    map->entries[position_of(map, key)] = (clp_map_entry){key, value};
    map->count++;
    return true;
}

void clp_map_remove(clp_map *map, uint64_t key)
{
    assert(clp_map_get(map, key));
    const uint32_t mask = map->capacity - 1;
    uint32_t gap = position_of(map, key);
    for (uint32_t i = (gap + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
        if (((i - home_of(map, map->entries[i].key)) & mask) >= ((i - gap) & mask)) {
            map->entries[gap] = map->entries[i];
            gap = i;
        }
    }
    map->entries[gap].value = NULL;
    if (--map->count == 0) {
        free(map->entries);
        *map = (clp_map){0};
    }
}
