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

enum { MOST_WARNINGS = 5 };

static tally own;
static tally *counts = &own;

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
        counts = shared;
    else
        start_own_tally();
    counts->processes++;
    pthread_atfork(layer_lock, layer_unlock, after_fork_in_child);
}

static void report_trace_failure(void)
{
    counts->trace_failed = true;
    fprintf(stderr, "clpool: %s\n", clp_last_error());
}

/* Later than atexit would be, so that the program's static objects have released what they hold.
 * The priority puts it after the recorder's destructor, which writes the last rows. */
__attribute__((destructor(101))) static void report_end(void)
{
    if (recorder && clp_recorder_check(recorder) != CLP_SUCCESS)
        report_trace_failure();
    /* A forked child that allocated nothing has nothing to say. */
    if (counts == &own && !own.quiet && (own.processes || own.peak_live))
        tally_print(&own);
}

const tally *report_settings(void)
{
    return counts;
}

/* The first process to allocate writes trace.csv, the second trace.2.csv, and so on. */
static void begin_trace(void)
{
    const char *const name = basename(counts->record), *const dot = strrchr(name, '.');
    const char *const extension = dot && dot != name ? dot : name + strlen(name);
    const uint64_t earlier = counts->traces++;
    char numbered[PATH_MAX + 32];
    snprintf(numbered, sizeof numbered, "%.*s.%" PRIu64 "%s", (int)(extension - counts->record),
             counts->record, earlier + 1, extension);
    if (clp_recorder_open(earlier ? numbered : counts->record, &recorder) != CLP_SUCCESS)
        report_trace_failure();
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
    counts->outcomes[memory->outcome]++;
    counts->live[memory->kind]++;
    counts->live_bytes[memory->kind] += memory->size;
    raise_to(&counts->peak_live, live_bytes);
    raise_to(&counts->peak_held, live_bytes + pools_spare_bytes());

    if (*counts->record && !trace_tried)
        begin_trace();
    trace_tried = true;
    if (recorder) /* `clpool overhead` supplies the alignments */
        clp_recorder_alloc(recorder, counts, memory, 0, memory->size, 1);
}

void report_release(const memory_record *memory)
{
    if (memory->generation != generation)
        return;
    live_bytes -= memory->size;
    counts->live[memory->kind]--;
    counts->live_bytes[memory->kind] -= memory->size;
    if (recorder)
        clp_recorder_free(recorder, memory, 0);
}

void report_build(build_outcome result)
{
    counts->builds[result]++;
}

void report_doubt(doubt reason)
{
    counts->doubt = reason;
}

void report_misaligned(size_t origin, const context_record *context, bool accepted)
{
    if (counts->misaligned++ >= MOST_WARNINGS)
        return;
    char name[1024] = "a device";
    below.clGetDeviceInfo(context->strictest, CL_DEVICE_NAME, sizeof name, name, NULL);
    fprintf(stderr,
            "clpool: warning: sub-buffer origin %zu is misaligned: %s needs a multiple of "
            "%" PRIu64 " bytes%s\n",
            origin, name, context->alignment,
            accepted ? "; this driver accepts it, but others will not" : "");
}
