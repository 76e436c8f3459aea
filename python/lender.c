#include "lender.h"

#include "base/error.h"
#include "base/lock.h"

#include <stdlib.h>
#include <string.h>

/* Most arrays are temporaries, so each loan first looks at the newest few. It also earns looks, by
 * its size, and when they would cover every loan they are spent. So the cost of a loan does not
 * grow with the number of live arrays, and a large one soon finds what is dead. */
enum { NEWEST = 8, LOOKS_PER_LOAN = 4, BYTES_PER_LOOK = 32 * 1024 };

typedef struct loan {
    cl_mem buffer;
    size_t size;
} loan;

struct lender {
    clp_pool *pool;
    clp_brief_lock lock;
    loan *loans; /* oldest first */
    size_t count, capacity, looks;
    cl_command_queue join;
    size_t num_queues;
    cl_command_queue queues[];
};

lender *lender_create(clp_pool *pool, const cl_command_queue *queues, size_t count,
                      cl_command_queue join)
{
    lender *const self = calloc(1, sizeof *self + count * sizeof *queues);
    if (!self) {
        clp_fail_host_memory("a pool");
        return NULL;
    }
    *self = (lender){.pool = pool, .join = join, .num_queues = count};
    memcpy(self->queues, queues, count * sizeof *queues);
    return self;
}

void lender_destroy(lender *self)
{
    free(self->loans);
    free(self);
}

cl_command_queue lender_join(const lender *self)
{
    if (!self->join)
        return self->queues[0];
    for (size_t i = 0; i < self->num_queues; i++) {
        cl_event marker = NULL;
        if (clEnqueueMarkerWithWaitList(self->queues[i], 0, NULL, &marker) != CL_SUCCESS)
            return NULL;
        const bool joined = clFlush(self->queues[i]) == CL_SUCCESS &&
                            clEnqueueMarkerWithWaitList(self->join, 1, &marker, NULL) == CL_SUCCESS;
        clReleaseEvent(marker);
        if (!joined)
            return NULL;
    }
    return self->join;
}

/* Whether the buffer had been let go, and is now freed. */
static bool take_back(const lender *self, cl_mem buffer)
{
    cl_uint references = 0;
    clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof references, &references, NULL);
    cl_command_queue queue = references == 1 ? lender_join(self) : NULL;
    return queue && clp_buffer_free(self->pool, queue, buffer) == CL_SUCCESS;
}

/* Needs the lock. */
static void collect_from(lender *self, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < self->count; i++) {
        if (!take_back(self, self->loans[i].buffer))
            self->loans[kept++] = self->loans[i];
    }
    self->count = kept;
    if (first == 0)
        self->looks = 0;
}

void lender_collect(lender *self)
{
    clp_brief_acquire(&self->lock);
    collect_from(self, 0);
    clp_brief_release(&self->lock);
}

/* Needs the lock. */
static cl_int record(lender *self, cl_mem buffer, size_t size)
{
    if (self->count == self->capacity) {
        const size_t capacity = 2 * self->capacity + NEWEST;
        loan *const loans = realloc(self->loans, capacity * sizeof *loans);
        if (!loans)
            return clp_fail_host_memory("the list of a pool's buffers");
        self->loans = loans;
        self->capacity = capacity;
    }
    clRetainMemObject(buffer);
    self->loans[self->count++] = (loan){buffer, size};
    return CL_SUCCESS;
}

/* Each look is a call to the driver, so one dead buffer that can serve `size` ends the search.
 * Needs the lock. */
static void make_way(lender *self, size_t size)
{
    const size_t newest = self->count > NEWEST ? self->count - NEWEST : 0;
    self->looks += LOOKS_PER_LOAN + size / BYTES_PER_LOOK;
    for (size_t i = self->count; i-- > newest;) {
        loan *const at = &self->loans[i];
        if (at->size == size && take_back(self, at->buffer)) {
            memmove(at, at + 1, (--self->count - i) * sizeof *at);
            return;
        }
    }
    collect_from(self, newest > self->looks ? newest : 0);
}

int64_t lender_lend(lender *self, size_t size)
{
    clp_brief_acquire(&self->lock);
    make_way(self, size);
    clp_brief_release(&self->lock);

    cl_int status = CL_SUCCESS;
    cl_command_queue queue = self->join ? NULL : self->queues[0];
    cl_mem buffer = clp_buffer_alloc(self->pool, queue, size, &status);
    if (!buffer)
        return status;

    clp_brief_acquire(&self->lock);
    status = record(self, buffer, size);
    clp_brief_release(&self->lock);
    if (status == CL_SUCCESS)
        return (int64_t)(uintptr_t)buffer;
    clp_buffer_free(self->pool, queue, buffer);
    return status;
}
