/* What some drivers do that the rest of the code must allow for. quirks.c says which does which. */
#ifndef CLP_DEVICE_QUIRKS_H
#define CLP_DEVICE_QUIRKS_H

#include <stdint.h>

typedef enum clp_quirk {
    /* clFinish waits only if the queue has unflushed commands. */
    CLP_QUIRK_FINISH_NEEDS_UNFLUSHED = 1 << 0,
    /* The driver crashes over sub-buffers that overlap. pool/store/handle.h says when. */
    CLP_QUIRK_OVERLAP_CRASHES = 1 << 1,
    /* A sub-buffer's destructor callback runs at its release, before its commands are done. */
    CLP_QUIRK_EARLY_DESTRUCTORS = 1 << 2,
    /* Global memory takes misaligned accesses, so the compiler splits them best. */
    CLP_QUIRK_UNALIGNED_ACCESS = 1 << 3,
    /* Asking about an event from one of its own callbacks never returns. */
    CLP_QUIRK_CALLBACK_LOCKS_EVENT = 1 << 4,
    /* The last release of a queue waits for its commands. */
    CLP_QUIRK_QUEUE_RELEASE_WAITS = 1 << 5,
    /* An event does not keep its queue alive, so the queue that it names may be gone. */
    CLP_QUIRK_EVENT_OUTLIVES_QUEUE = 1 << 6,
    /* Writing a sub-buffer on a second device loses the contents of its siblings. */
    CLP_QUIRK_SIBLINGS_MOVE_TOGETHER = 1 << 7,
} clp_quirk;

/* The quirks for a CL_PLATFORM_NAME and a CL_DRIVER_VERSION. It makes no OpenCL call. */
uint32_t clp_quirks_of(const char *platform, const char *driver_version);

#endif
