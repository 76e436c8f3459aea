/* The layer's settings and counters. `clpool run` shares one tally with every process that it
 * starts, and prints it at the end, so a crash loses nothing. Without the command, each process
 * keeps and prints its own. The settings are fixed before the counting starts. */
#ifndef CLP_LAYER_TALLY_H
#define CLP_LAYER_TALLY_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The environment variable that names the shared file. */
#define TALLY_VARIABLE "CLPOOL_LAYER_TALLY"
#define TALLY_MAGIC UINT64_C(0x32306C6F6F706C63)
#define TALLY_DEFAULT_LIMIT UINT64_MAX

typedef enum memory_kind { MEMORY_BUFFER, MEMORY_IMAGE, MEMORY_SVM, MEMORY_KINDS } memory_kind;

/* What became of an allocation. All but the first two are reasons to pass it through. */
typedef enum outcome {
    OUTCOME_SERVED, /* from memory that the layer already held */
    OUTCOME_GREW,   /* from new memory, which the layer will keep */
    OUTCOME_HOST_POINTER,
    OUTCOME_IMAGE,
    OUTCOME_UNUSUAL,
    OUTCOME_TOO_LARGE,
    OUTCOME_NEW_SIZE,
    OUTCOME_BACKLOG,
    OUTCOME_CONTEXT,
    OUTCOME_STOPPED,
    OUTCOMES
} outcome;

typedef enum build_outcome {
    BUILD_SAVED,
    BUILD_WITHOUT_SOURCE,
    BUILD_NOT_SAVED,
    BUILD_OUTCOMES
} build_outcome;

typedef enum zeroing { ZERO_ON_CPU, ZERO_ALWAYS, ZERO_NEVER } zeroing;

/* Why pooling stopped. */
typedef enum doubt {
    DOUBT_NONE,
    DOUBT_EXTENSION,
    DOUBT_FAILED_EVENT,
    DOUBT_UNKNOWN_QUEUE,
    DOUBT_RESOURCES,
    DOUBTS
} doubt;

typedef struct tally {
    uint64_t magic;
    uint64_t limit; /* of idle bytes in a process */
    bool quiet;
    zeroing zero;
    char record[PATH_MAX];  /* "" for none */
    char kernels[PATH_MAX]; /* the folder for sources, or "" */

    _Atomic uint64_t processes; /* that loaded the layer */
    _Atomic uint64_t traces;    /* that were begun */
    _Atomic uint64_t outcomes[OUTCOMES];
    _Atomic uint64_t peak_live; /* bytes, in any one process */
    _Atomic uint64_t peak_held; /* the same, with idle bytes */
    _Atomic uint64_t live[MEMORY_KINDS];
    _Atomic uint64_t live_bytes[MEMORY_KINDS];
    _Atomic uint64_t misaligned; /* sub-buffer origins */
    _Atomic uint64_t builds[BUILD_OUTCOMES];
    _Atomic uint64_t doubt;
    _Atomic int trace_failed; /* in any process, which has said why */
} tally;

/* Starts a tally of zeros with the settings in the environment, the paths excepted. If one is wrong
 * it keeps its default, standard error is told, and the result is false. */
bool tally_init(tally *counts);

/* Reads a size such as 4096, 64K or 2GiB. If it cannot, it tells standard error about `setting`. */
bool tally_set_limit(tally *counts, const char *text, const char *setting);

/* Writes the summary to standard error. */
void tally_print(const tally *counts);

#endif
