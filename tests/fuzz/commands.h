/* The queues of a fuzzed pool, and the ranges that their commands may still touch. Time is the
 * pool's own naps: the queues begin to move when one call has taken many. */
#ifndef CLP_TESTS_FUZZ_COMMANDS_H
#define CLP_TESTS_FUZZ_COMMANDS_H

#include "model.h"

#include "pool/private.h"

/* Empties the queues, and requires from now on that the pool releases no chunk that is in use. */
void commands_start(clp_pool *pool, choices *in, uint32_t quirks);

/* One of three queues, or NULL. */
cl_command_queue take_queue(choices *in);

/* Up to three events, for the caller to release. */
cl_uint take_events(choices *in, cl_event events[3]);

/* Notes that the last command of a queue, which may be NULL, touches the range of a freed block. */
void commands_touch(cl_command_queue queue, block freed);

/* Adds a command to a queue, which may be NULL. */
void commands_add(cl_command_queue queue);

/* Requires that nothing can touch a block's range after the later commands of `queue` begin. */
void commands_require_clear(cl_command_queue queue, block issued);

/* Comes before each call. Returns how often the pool has blocked or napped so far. */
uint64_t commands_next_call(void);

void commands_run_some(choices *in);
void commands_run_all(void);

/* Requires that the pool holds no queue and no event. */
void commands_require_released(void);

#endif
