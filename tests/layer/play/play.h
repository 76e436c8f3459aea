/* Plays seeded random sequences of OpenCL calls, invalid ones included, and prints all that it can
 * observe. It has no data race and reads nothing that it did not write, so its output depends on
 * the seed and the driver alone. */
#ifndef TESTS_LAYER_PLAY_H
#define TESTS_LAYER_PLAY_H

#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { QUEUES = 3, OBJECTS = 24, POINTERS = 6, MOST_BYTES = 70000, MOST_STEPS = 4000 };

/* A host buffer that a command reads or writes. It lasts until its queue has finished. */
typedef struct transfer {
    struct transfer *next;
    int step;
    size_t shown; /* how many bytes to print the hash of */
    uint8_t bytes[];
} transfer;

typedef struct lane {
    cl_command_queue queue;
    bool in_order;
    cl_event gate; /* a user event that holds the queue back, or NULL */
    transfer *transfers;
} lane;

/* An allocation, with all that is derived from it. */
typedef struct family {
    lane *busy_in; /* the only queue whose unfinished commands may use it */
    bool mapped;   /* and never to be unmapped */
    cl_mem_flags flags;
    uint8_t *host; /* for CL_MEM_USE_HOST_PTR */
} family;

typedef struct object {
    cl_mem handle; /* NULL if this slot is free */
    int name;
    int references;
    size_t size;
    bool is_image, is_child;
    family *family;
} object;

typedef struct stage {
    uint64_t random;
    int step;
    cl_device_id device;
    size_t alignment;
    bool has_images, has_version_3;
    bool copies_sub_buffers; /* PoCL crashes in clEnqueueCopyBufferRect */
    bool revives_parents;    /* Intel refuses a handle that the program has released */
    bool forgets_maps;       /* Oclgrind holds a released buffer's map against the next one */
    bool counts_lag;         /* PoCL 7; see main.c */
    cl_device_svm_capabilities svm;
    cl_context context;
    cl_kernel kernel, svm_kernel;
    lane lanes[QUEUES];
    object objects[OBJECTS];
    family families[MOST_STEPS]; /* by the step that made them */
    cl_mem handles[MOST_STEPS];
} stage;

extern stage play;

#define SAY(...) (printf("%d: ", play.step), printf(__VA_ARGS__), putchar('\n'))

/* ---- stage.c ---- */

size_t below(size_t bound);
bool one_in(size_t odds);
size_t some_size(void);
uint64_t hash(const void *bytes, size_t size);

/* Ends the program if a call that had to work did not. */
void must(cl_int status, const char *what);

/* Random bytes, which last until `in` has finished. */
transfer *new_transfer(lane *in, size_t size);

/* Opens the gate, if there is one, and waits. */
void finish(lane *in);

/* A queue in which a command on these may go now, or NULL. `b` may be NULL. */
lane *lane_for(family *a, family *b, bool will_block);

void play_queues(void);

/* Waits until the driver's threads have done all that they can. */
void settle(void);

/* ---- objects.c ---- */

object *some_object(void); /* or NULL */
void play_buffer(void);
void play_sub_buffer(void);
void play_image(void);
void play_references(void);
void play_query(void);
void play_destructor(void);
void release_objects(void);
void show_objects(void);

/* ---- commands.c ---- */

void play_transfer(void);
void play_fill(void);
void play_copy(void);
void play_map(void);
void play_launch(void);

/* ---- svm.c ---- */

void play_svm(void);
void release_svm(void);

#endif
