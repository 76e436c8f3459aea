#ifndef BENCH_DRIVER_THREADS_H
#define BENCH_DRIVER_THREADS_H

#include <clpool/device.h>

/* Many threads on one pool and one queue. The program has the kernel `touch`. */
void compare_threads(cl_program program);

#endif
