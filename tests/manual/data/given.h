/* What the manual's fragments take as given. */
#include <clpool/clpool.h>
#include <stdio.h>
#include <stdlib.h>

extern cl_int err;
extern cl_context context;
extern cl_command_queue queue;
extern cl_kernel kernel, push;
extern const char *source;
extern size_t bytes, items, n;
extern uint64_t refused_before;
extern void *colours, *ids;
extern clp_pool *pool;
extern clp_layout *packed, *tiled;
extern cl_mem file, tiles;

#ifdef __cplusplus
#include <clpool/heap.hpp>
#else
#include "particle_access.h"

extern clp_heap *heap;
extern struct { float mass; cl_ulong id; } *particles;
typedef struct Node { struct Node *next; int value; } Node;
extern Node *head;
#endif
