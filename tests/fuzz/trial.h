/* One input's run against a pool. */
#ifndef CLP_TESTS_FUZZ_TRIAL_H
#define CLP_TESTS_FUZZ_TRIAL_H

#include "commands.h"

enum { MAX_MARKS = 8 };

typedef struct marked_arena {
    clp_arena *arena;
    struct mark {
        clp_arena_mark mark;
        uint64_t allocations;
    } marks[MAX_MARKS]; /* the first is the start */
    size_t num_marks;
} marked_arena;

typedef struct trial {
    choices in, more;
    clp_pool_config config;
    uint64_t memory; /* the device's */
    clp_pool *pool;
    model expected;
    marked_arena arenas[CLP_KIND_PINNED + 1];
    uint64_t arena_allocations;
    block last_freed;
    bool contended;
    bool has_late_destructors;
} trial;

/* ---- blocks.c ------------------------------------------------------------------------------- */

uint64_t take_size(choices *in);

/* A live block, or if there is none the last that was freed. */
block take_block(trial *s);

/* Stands in for the driver's call, so that owned buffers can be released by hand. */
cl_int note_destructor(cl_mem handle, clp_destructor *destructor, void *user);

/* `place` may be anywhere: only the start of a live block that is the user's to free is taken. */
void free_at(trial *s, block place, bool after);

void do_allocate(trial *s);
void do_free(trial *s);
void do_free_many(trial *s);
void do_free_wrongly(trial *s);
void do_resize(trial *s);

#endif
