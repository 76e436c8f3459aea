/* A hash table from handles to records. Each record begins with its own entry, so adding one cannot
 * fail. It has no lock. A table of zeros is empty. */
#ifndef CLP_LAYER_TABLE_H
#define CLP_LAYER_TABLE_H

#include <stddef.h>

typedef struct table_entry {
    struct table_entry *next;
    void *handle;
} table_entry;

typedef struct table {
    table_entry **buckets;
    size_t mask; /* the number of buckets, less one */
    size_t count;
    table_entry *only_bucket; /* until there is memory for more */
} table;

/* The record, or NULL. */
void *table_find(const table *map, const void *handle);

/* Displaces any entry with the same handle, such as one that the driver destroyed and reissued. */
void table_add(table *map, table_entry *entry, void *handle);

/* Does nothing if the entry was displaced. */
void table_remove(table *map, const table_entry *entry);

/* Frees the memory of a table that has no entries. */
void table_clear(table *map);

#endif
