/* The ways of allocating that are compared: the library's own code (library.c), and models of
 * others (models.c). A call that fails leaves the cause in clp_last_error(). */
#ifndef CLP_CLI_OVERHEAD_ALLOCATOR_H
#define CLP_CLI_OVERHEAD_ALLOCATOR_H

#include "cli/overhead/schedule.h"

typedef struct allocator_settings {
    const schedule *calls; /* that will come */
    uint64_t alignment;    /* that every block gets at least */
    uint64_t chunk_size;   /* for pools; 0 is their default */
} allocator_settings;

/* What an allocator keeps for a live block. */
typedef struct allocator_handle {
    uint64_t address;
    uint32_t id;
} allocator_handle;

typedef struct allocator_usage {
    uint64_t padded; /* the live blocks with their padding */
    uint64_t idle;   /* chunk space that does not lie between live blocks */
    uint64_t metadata;
} allocator_usage;

typedef struct allocator_totals {
    uint64_t peak_reserved;
    uint64_t driver_allocations;
} allocator_totals;

typedef struct allocator {
    const char *name;
    const char *description;
    bool is_model;
    bool never_carves; /* so it has no holes, and all that it holds unused is idle */

    /* What a block takes once it is rounded up. */
    uint64_t (*rounded)(uint64_t size, uint64_t align);

    void *(*create)(const allocator_settings *settings);
    bool (*alloc)(void *state, uint64_t size, uint64_t align, allocator_handle *handle);
    bool (*free)(void *state, uint64_t size, uint64_t align,
                 allocator_handle handle); /* optional */

    /* Optional, and may be slow. Corrects `usage`, which comes with the sum of `rounded`. */
    bool (*inspect)(void *state, allocator_usage *usage);

    allocator_totals (*totals)(void *state);

    /* Destroys the state, live blocks and all. */
    void (*destroy)(void *state);
} allocator;

extern const allocator allocator_range, allocator_buffer, allocator_svm, allocator_plan;
extern const allocator allocator_jemalloc, allocator_driver, allocator_bins;

#endif
