#include "cli/overhead/events.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define NOT_FREED UINT64_MAX

typedef struct live_block {
    uint64_t pointer;
    size_t index;
} live_block;

static int by_pointer(const void *a, const void *b)
{
    const live_block *const x = a, *const y = b;
    return (x->pointer > y->pointer) - (x->pointer < y->pointer);
}

bool events_read_action(text_span cell, event_action *action)
{
    static const char *const names[] = {"allocate", "free", "allocate failure"};
    for (*action = EVENT_ALLOCATE; *action < CLP_COUNT(names); ++*action)
        if (text_is(cell, names[*action]))
            return true;
    return clp_fail(false, "action '%.*s' is not allocate, free or allocate failure",
                    text_excerpt(cell), cell.begin);
}

static bool add_allocation(event_log *log, trace *workload, trace_block block, uint64_t pointer)
{
    live_block *const live = malloc(sizeof *live);
    if (live)
        *live = (live_block){pointer, workload->count};
    if (!live || !tsearch(live, &log->live, by_pointer)) {
        free(live);
        return clp_fail(false, "out of memory for the trace");
    }
    block.lower = log->now++;
    block.upper = NOT_FREED;
    return trace_add(workload, block);
}

bool events_add(event_log *log, trace *workload, event_action action, trace_block block)
{
    const char *const name = trace_name(workload, &block);
    live_block key = {0};
    if (action == EVENT_FAILURE || (action == EVENT_ALLOCATE && block.size == 0) ||
        !strcmp(name, "(nil)"))
        return true;
    if (!text_to_number(text_whole(name), "pointer", &key.pointer))
        return false;
    live_block *const *const found = tfind(&key, &log->live, by_pointer);
    if (action == EVENT_ALLOCATE)
        return found ? clp_fail(false, "%s is allocated again, but was never freed", name)
                     : add_allocation(log, workload, block, key.pointer);
    if (!found) {
        workload->stray_frees += block.size > 0;
        return true;
    }
    live_block *const live = *found;
    workload->blocks[live->index].upper = log->now++;
    tdelete(&key, &log->live, by_pointer);
    free(live);
    return true;
}

void events_end(event_log *log, trace *workload)
{
    for (size_t i = 0; log->live && i < workload->count; i++)
        if (workload->blocks[i].upper == NOT_FREED)
            workload->blocks[i].upper = log->now;
    tdestroy(log->live, free);
}
