/* All of libclpool's host API. Kernels include <clpool/access.h>; jemalloc.h and clpool.hpp are
 * included separately. */
#ifndef CLPOOL_CLPOOL_H
#define CLPOOL_CLPOOL_H

#include <clpool/heap.h>
#include <clpool/layout.h>
#include <clpool/malloc.h>
#include <clpool/pack.h>
#include <clpool/plan.h>
#include <clpool/pool.h>
#include <clpool/program.h>
#include <clpool/range.h>

#endif
