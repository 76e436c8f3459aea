/* Turning a log of allocate and free events into blocks with lifetimes. Time counts the events. A
 * call that fails returns false, with the cause in clp_last_error(). */
#ifndef CLP_CLI_OVERHEAD_EVENTS_H
#define CLP_CLI_OVERHEAD_EVENTS_H

#include "cli/overhead/trace.h"

typedef enum event_action { EVENT_ALLOCATE, EVENT_FREE, EVENT_FAILURE } event_action;

/* All zero is an empty log. */
typedef struct event_log {
    void *live; /* a search tree, by pointer */
    uint64_t now;
} event_log;

bool events_read_action(text_span cell, event_action *action);

/* The block has the event's size and alignment, and the pointer for a name. */
bool events_add(event_log *log, trace *workload, event_action action, trace_block block);

/* Ends the lives of the blocks that were never freed, and frees the log. */
void events_end(event_log *log, trace *workload);

#endif
