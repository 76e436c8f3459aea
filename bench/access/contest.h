/* Timing several ways of holding the same records. */
#ifndef BENCH_ACCESS_CONTEST_H
#define BENCH_ACCESS_CONTEST_H

#include <clpool/layout.h>

typedef enum task { TASK_READ, TASK_WRITE, TASK_GATHER, TASK_CHANGE } task;

/* One way. `read` is an expression for t + a + v of record `i` at `p`, and `write` a statement that
 * stores those three variables there. A record with no `t` leaves it out. */
typedef struct entrant {
    const char *name;
    clp_layout_kind kind; /* that the bytes are in; the kernels know it as R */
    const char *read, *write;
} entrant;

typedef struct contest {
    const char *record; /* for titles */
    const clp_field *fields;
    size_t num_fields;
    const entrant *entrants; /* the first is the baseline */
    size_t num_entrants;
} contest;

/* Unless `tuned`, each work-item takes one record, as most kernels are written. */
void contest_run(const contest *field, task what, bool tuned);

/* The kernel `run` for a task, less the macros READ, WRITE, GROUP and EACH. */
const char *kernel_source(task what);

#endif
