/* What the user is told: the tally, the trace and warnings. */
#include "layer/layer.h"
#include "pool/debug/recorder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static tally own;
tally *totals = &own;

/* Of this process. A fork starts a new generation, to which the older records do not count. */
static cl_uint generation;
static uint64_t live_bytes;
static bool trace_tried;
static clp_recorder *recorder;

/* The tally of `clpool run`, if that started us and is still there. */
static tally *open_shared_tally(void)
{
    const char *const path = getenv(TALLY_VARIABLE);
    struct stat info;
    if (!path || stat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size != sizeof(tally))
        return NULL;
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    tally *const shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (shared == MAP_FAILED)
        return NULL;
    if (shared->magic == TALLY_MAGIC)
        return shared;
    munmap(shared, sizeof *shared);
    return NULL;
}

static void start_own_tally(void)
{
    const char *const record = getenv("CLPOOL_RECORD");
    const char *const kernels = getenv("CLPOOL_LAYER_SAVE_KERNELS");
    tally_init(&own);
    snprintf(own.kernels, sizeof own.kernels, "%s", kernels ? kernels : "");
    snprintf(own.record, sizeof own.record, "%s", record ? record : "");
}

static void after_fork_in_child(void)
{
    generation++;
    live_bytes = 0;
    trace_tried = false;
    recorder = NULL;
    const size_t settings = offsetof(tally, processes);
    memset((char *)&own + settings, 0, sizeof own - settings);
    own.traces = (uint64_t)getpid(); /* a number for our trace that no sibling has */
    layer_unlock();
}

void report_start(void)
{
    tally *const shared = open_shared_tally();
    if (shared)
        totals = shared;
    else
        start_own_tally();
    totals->processes++;
    pthread_atfork(layer_lock, layer_unlock, after_fork_in_child);
}

/* Later than atexit would be, so that the program's static objects have released what they hold.
 * The priority puts it after the recorder's destructor, which writes the last rows or says why not.
 */
__attribute__((destructor(101))) static void report_end(void)
{
    if (recorder && clp_recorder_check(recorder) != CLP_SUCCESS)
        totals->trace_failed = true;
    /* A forked child that allocated nothing has nothing to say. */
    if (totals == &own && !own.quiet && (own.processes || own.peak_live))
        tally_print(&own);
}

/* The first process to allocate writes trace.csv, the second trace.2.csv, and so on. */
static void begin_trace(void)
{
    const char *const name = basename(totals->record), *const dot = strrchr(name, '.');
    const char *const extension = dot && dot != name ? dot : name + strlen(name);
    const uint64_t earlier = totals->traces++;
    char numbered[PATH_MAX + 32];
    snprintf(numbered, sizeof numbered, "%.*s.%" PRIu64 "%s", (int)(extension - totals->record),
             totals->record, earlier + 1, extension);
    if (clp_recorder_open(earlier ? numbered : totals->record, &recorder) != CLP_SUCCESS) {
        totals->trace_failed = true;
        fprintf(stderr, "clpool: %s\n", clp_last_error());
    }
}

static void raise_to(_Atomic uint64_t *peak, uint64_t value)
{
    uint64_t seen = *peak;
    while (value > seen && !atomic_compare_exchange_weak(peak, &seen, value))
        continue;
}

void report_allocation(memory_record *memory)
{
    memory->generation = generation;
    live_bytes += memory->size;
    totals->outcomes[memory->outcome]++;
    totals->live[memory->kind]++;
    totals->live_bytes[memory->kind] += memory->size;
    raise_to(&totals->peak_live, live_bytes);
    raise_to(&totals->peak_held, live_bytes + pools_spare_bytes());

    if (*totals->record && !trace_tried)
        begin_trace();
    trace_tried = true;
    if (recorder) /* `clpool overhead` supplies the alignments */
        clp_recorder_alloc(recorder, totals, memory, 0, memory->size, 1);
}

void report_release(const memory_record *memory)
{
    if (memory->generation != generation)
        return;
    live_bytes -= memory->size;
    totals->live[memory->kind]--;
    totals->live_bytes[memory->kind] -= memory->size;
    if (recorder)
        clp_recorder_free(recorder, memory, 0);
}
