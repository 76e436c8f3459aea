/* A hash map from numbers to pointers, neither of which is zero. Nothing here locks. */
#ifndef CLP_BASE_MAP_H
#define CLP_BASE_MAP_H

#include <stdbool.h>
#include <stdint.h>

typedef struct clp_map_entry {
    uint64_t key;
    void *value; /* NULL if the entry is vacant */
} clp_map_entry;

/* Empty when all zero. An empty one holds no memory. */
typedef struct clp_map {
    clp_map_entry *entries;
    uint32_t capacity, count;
} clp_map;

/* NULL if the key is absent. */
void *clp_map_get(const clp_map *map, uint64_t key);

/* The key is absent. False if the host has no memory. */
bool clp_map_add(clp_map *map, uint64_t key, void *value);

/* The key is present. A later entry may move into its place. */
void clp_map_remove(clp_map *map, uint64_t key);

#endif
