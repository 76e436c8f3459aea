/* What a pool must hold, as a plain list of blocks. */
#ifndef CLP_TESTS_FUZZ_MODEL_H
#define CLP_TESTS_FUZZ_MODEL_H

#include "fuzz.h"

#include "pool/backend/backend.h"

enum { MAX_BLOCKS = 400 };

typedef struct block {
    clp_kind kind;
    cl_mem buffer;    /* NULL for a pointer */
    uint64_t address; /* a slice's offset or a pointer; 0 for a buffer */
    uint64_t size, align;
    uint64_t in_arena; /* 0, or a number that rises with each allocation from an arena */
    bool mapped;

    /* Where it lies. For a buffer, only the pool can tell. */
    cl_mem chunk;
    uint64_t start;

    /* An owned buffer's. */
    cl_command_queue queue;
    clp_destructor *destructor;
    void *user;
} block;

typedef struct model {
    block blocks[MAX_BLOCKS];
    size_t count;
    uint64_t base_alignment, max_allocation; /* for buffers and slices */
    uint64_t max_svm_allocation;
    uint64_t capacity; /* the limit, or the device's memory if that is less */
} model;

/* The live block that begins where `place` does, or NULL. */
block *model_find(model *expected, block place);

/* Requires that it is aligned and overlaps no other. */
void model_add(model *expected, block added);

/* The last block takes its place. */
void model_remove(model *expected, block *removed);

/* Requires that the pool's own check passes, and that its walk and statistics agree. Reorders. */
void model_compare(model *expected, clp_pool *pool);

#endif
