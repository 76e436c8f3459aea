#include "pool/debug/recorder.h"

#include "base/error.h"
#include "base/list.h"
#include "base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _WIN32
#define OPEN_FLAGS (O_WRONLY | O_CREAT | O_APPEND | O_NOINHERIT | O_BINARY)
#else
#define OPEN_FLAGS (O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC)
#endif

enum { BUFFER_BYTES = 32768, ROW_BYTES = 5 * 21 + 1 };

typedef struct live_row {
    uintptr_t home;
    uint64_t address;
    const void *owner;
    uint64_t id, lower, size, align;
    clp_link link;
} live_row;

/* It outlives its last user, so that a later pool adds to the file and does not replace it. */
struct clp_recorder {
    struct clp_recorder *next;
    uint32_t users;
    int file;      /* -1 while it has no user */
    pid_t process; /* a child of fork must not write its parent's rows again */
    int error;     /* the errno of the first lost row */
    bool reported; /* that error, to the program or on standard error */
    uint64_t clock, next_id;
    void *tree; /* of the live rows */
    clp_link live;
    char *buffer;
    uint32_t buffered;
    char path[];
};

static clp_mutex lock = CLP_MUTEX_INITIALIZER;
static clp_recorder *recorders;

static void lose(clp_recorder *recorder, int error)
{
    recorder->error = recorder->error ? recorder->error : error;
}

/* Takes back the start of a row whose end did not fit, which could pass for a smaller number. */
static void cut_half_row(clp_recorder *recorder, uint32_t written)
{
    uint32_t whole = written;
    while (whole && recorder->buffer[whole - 1] != '\n')
        whole--;
    const off_t end = lseek(recorder->file, 0, SEEK_END);
    if (whole < written && ftruncate(recorder->file, end - (off_t)(written - whole)) != 0)
        lose(recorder, errno);
}

static void flush(clp_recorder *recorder)
{
    for (uint32_t done = 0; done < recorder->buffered && recorder->process == getpid();) {
        const ssize_t written =
            write(recorder->file, recorder->buffer + done, recorder->buffered - done);
        if (written < 0 && errno != EINTR) {
            lose(recorder, errno);
            cut_half_row(recorder, done);
            break;
        }
        done += written < 0 ? 0 : (uint32_t)written;
    }
    recorder->buffered = 0;
}

static int by_place(const void *left, const void *right)
{
    const live_row *const a = left, *const b = right;
    if (a->home != b->home)
        return a->home < b->home ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static void end_row(clp_recorder *recorder, live_row *ended, uint64_t upper)
{
    if (recorder->buffered + ROW_BYTES > BUFFER_BYTES)
        flush(recorder);
    recorder->buffered +=
        (uint32_t)snprintf(recorder->buffer + recorder->buffered, ROW_BYTES,
                           "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n",
                           ended->id, ended->lower, upper, ended->size, ended->align);
    tdelete(ended, &recorder->tree, by_place);
    clp_list_remove(&ended->link);
    free(ended);
}

/* Everyone's, if `owner` is NULL. */
static void end_rows(clp_recorder *recorder, const void *owner)
{
    for (clp_link *link = recorder->live.next; link != &recorder->live;) {
        live_row *const live = CLP_OWNER(link, live_row, link);
        link = link->next;
        if (!owner || live->owner == owner)
            end_row(recorder, live, recorder->clock);
    }
    flush(recorder);
}

/* The last rows are written when no caller is left to tell, and a program that records because of
 * CLPOOL_RECORD has no reason to ask. */
static void warn_if_unreported(clp_recorder *recorder)
{
    if (recorder->error && !recorder->reported && recorder->process == getpid())
        fprintf(stderr, "clpool: the trace %s is incomplete: %s\n", recorder->path,
                strerror(recorder->error));
    recorder->reported = recorder->error != 0;
}

__attribute__((destructor)) static void end_all_at_exit(void)
{
    /* Only a try: in a child of fork, a thread that no longer exists may hold the lock. */
    for (uint32_t round = 0; !clp_mutex_try(&lock); round++) {
        if (round == 100)
            return;
        clp_nap(round);
    }
    for (clp_recorder *recorder = recorders; recorder; recorder = recorder->next) {
        if (recorder->users)
            end_rows(recorder, NULL);
        warn_if_unreported(recorder);
    }
    clp_mutex_unlock(&lock);
}

static clp_status recorder_status(clp_recorder *recorder)
{
    recorder->reported = recorder->error != 0;
    if (!recorder->error)
        return CLP_SUCCESS;
    return clp_fail(recorder->error == ENOMEM ? CLP_OUT_OF_HOST_MEMORY : CLP_INVALID_VALUE,
                    "cannot record to %s: %s", recorder->path, strerror(recorder->error));
}

static void close_file(clp_recorder *recorder)
{
    if (recorder->file >= 0 && close(recorder->file) != 0) /* as a network file system may */
        lose(recorder, errno);
    recorder->file = -1;
    free(recorder->buffer);
    recorder->buffer = NULL;
}

static clp_status open_file(clp_recorder *recorder)
{
    static const char header[] = CLP_TRACE_HEADER;
    const int replace = recorder->process ? 0 : O_TRUNC;
    recorder->buffer = malloc(BUFFER_BYTES);
    if (!recorder->buffer)
        return clp_fail_host_memory("a recorder");
    recorder->file = open(recorder->path, OPEN_FLAGS | replace, 0666);
    recorder->error = recorder->file < 0 ? errno : 0;
    if (recorder->file >= 0) {
        recorder->process = getpid();
        if (replace || lseek(recorder->file, 0, SEEK_END) == 0) {
            memcpy(recorder->buffer, header, recorder->buffered = sizeof header - 1);
            flush(recorder);
        }
    }
    if (recorder->error)
        close_file(recorder);
    return recorder_status(recorder);
}

static clp_recorder *find_or_add(const char *path)
{
    clp_recorder *recorder = recorders;
    while (recorder && strcmp(recorder->path, path) != 0)
        recorder = recorder->next;
    const size_t path_bytes = strlen(path) + 1;
    if (!recorder && (recorder = calloc(1, sizeof *recorder + path_bytes))) {
        memcpy(recorder->path, path, path_bytes);
        clp_list_init(&recorder->live);
        recorder->next = recorders;
        recorders = recorder;
    }
    return recorder;
}

clp_status clp_recorder_open(const char *path, clp_recorder **result)
{
    clp_mutex_lock(&lock);
    clp_recorder *const recorder = find_or_add(path);
    clp_status status = recorder ? CLP_SUCCESS : clp_fail_host_memory("a recorder");
    if (recorder && !recorder->users)
        status = open_file(recorder);
    if (status == CLP_SUCCESS) {
        recorder->users++;
        *result = recorder;
    }
    clp_mutex_unlock(&lock);
    return status;
}

void clp_recorder_close(clp_recorder *recorder, const void *owner)
{
    clp_mutex_lock(&lock);
    end_rows(recorder, --recorder->users ? owner : NULL);
    if (!recorder->users)
        close_file(recorder);
    warn_if_unreported(recorder);
    clp_mutex_unlock(&lock);
}

clp_status clp_recorder_check(clp_recorder *recorder)
{
    clp_mutex_lock(&lock);
    flush(recorder);
    const clp_status status = recorder_status(recorder);
    clp_mutex_unlock(&lock);
    return status;
}

void clp_recorder_alloc(clp_recorder *recorder, const void *owner, const void *home,
                        uint64_t address, uint64_t size, uint64_t align)
{
    live_row *const added = malloc(sizeof *added);
    clp_mutex_lock(&lock);
    live_row *const *slot = NULL;
    if (added) {
        *added = (live_row){(uintptr_t)home,   address, owner, recorder->next_id++,
                            recorder->clock++, size,    align, {0}};
        slot = tsearch(added, &recorder->tree, by_place);
    }
    if (slot && *slot == added) {
        clp_list_append(&recorder->live, &added->link);
    } else {
        lose(recorder, slot ? EEXIST : ENOMEM);
        free(added);
    }
    clp_mutex_unlock(&lock);
}

void clp_recorder_free(clp_recorder *recorder, const void *home, uint64_t address)
{
    const live_row key = {.home = (uintptr_t)home, .address = address};
    clp_mutex_lock(&lock);
    live_row *const *const slot = tfind(&key, &recorder->tree, by_place);
    if (slot)
        end_row(recorder, *slot, recorder->clock++);
    clp_mutex_unlock(&lock);
}
