#include "device/loader.h"

#include "base/os.h"

#include <stdatomic.h>

#define FIND(name) ((__typeof__(name) *)clp_loader_function(#name))

static bool find_all(clp_svm_table *calls)
{
    return (calls->alloc = FIND(clSVMAlloc)) && (calls->free = FIND(clSVMFree)) &&
           (calls->map = FIND(clEnqueueSVMMap)) && (calls->unmap = FIND(clEnqueueSVMUnmap)) &&
           (calls->copy = FIND(clEnqueueSVMMemcpy)) &&
           (calls->set_argument = FIND(clSetKernelArgSVMPointer)) &&
           (calls->set_info = FIND(clSetKernelExecInfo));
}

const clp_svm_table *clp_svm_calls(void)
{
    static clp_mutex lock = CLP_MUTEX_INITIALIZER;
    static clp_svm_table calls;
    static atomic_bool ready;
    if (ready)
        return &calls;

    /* A lookup takes the dynamic linker's lock, which must not be waited for under ours. */
    clp_svm_table found;
    if (!find_all(&found))
        return NULL;
    clp_mutex_lock(&lock);
    if (!ready)
        calls = found;
    ready = true;
    clp_mutex_unlock(&lock);
    return &calls;
}
