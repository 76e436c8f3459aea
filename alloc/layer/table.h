/* A hash table from handles to records. Each record begins with its own entry, so adding one cannot
 * fail. Entries may share a handle. It has no lock. A table of zeros is empty. */
#ifndef CLP_LAYER_TABLE_H
#define CLP_LAYER_TABLE_H

#include <stddef.h>

typedef struct table_entry {
    struct table_entry *next, **from; /* `from` points to this entry while it is in the table */
    void *handle;
} table_entry;

typedef struct table {
    table_entry **buckets;
    table_entry *only_bucket; /* until there is memory for more */
    size_t mask;              /* the number of buckets, less one */
    size_t count;
} table;

/* A record with this handle, usually the newest, or NULL. */
void *table_find(const table *map, const void *handle);
void table_add(table *map, table_entry *entry, void *handle);

/* Does nothing for NULL, or if the entry has been removed already. */
void table_remove(table *map, table_entry *entry);

#endif
