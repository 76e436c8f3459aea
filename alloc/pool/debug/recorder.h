/* Writes allocations to a trace file, as rows of `id,lower,upper,size,alignment`. Time counts
 * calls. A row is written when its block is freed or forgotten, so rows are not in order of
 * `lower`.
 *
 * Those who open the same path in one process share one recorder and one clock. It has a lock of
 * its own, so any thread may call anything here. Blocks that are still live at exit get their rows.
 * A loss of rows that no check has reported is told on standard error, at the close or at exit. */
#ifndef CLP_POOL_RECORDER_H
#define CLP_POOL_RECORDER_H

#include <clpool/base.h>

#define CLP_TRACE_HEADER "id,lower,upper,size,alignment\n"

typedef struct clp_recorder clp_recorder;

/* Fails with CLP_INVALID_VALUE if the file cannot be written. */
clp_status clp_recorder_open(const char *path, clp_recorder **result);

/* Ends the blocks of `owner` that are still live, and flushes the file. */
void clp_recorder_close(clp_recorder *recorder, const void *owner);

/* Flushes the file, and fails if any row has been lost, as it is when the disk is full. The file
 * still holds whole rows only. This may follow clp_recorder_close, to learn of that call's rows. */
clp_status clp_recorder_check(clp_recorder *recorder);

/* `home` and `address` together tell a block from all other live ones; either may be zero. */
void clp_recorder_alloc(clp_recorder *recorder, const void *owner, const void *home,
                        uint64_t address, uint64_t size, uint64_t align);
void clp_recorder_free(clp_recorder *recorder, const void *home, uint64_t address);

#endif
