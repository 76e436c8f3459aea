/* The parts of `clpool run`. */
#ifndef CLP_CLI_RUN_RUN_H
#define CLP_CLI_RUN_RUN_H

#include <stdbool.h>

/* Finds the layer and adds it to OPENCL_LAYERS. If it cannot, it says why. */
bool run_enable_layer(void);

/* Runs a program to its end, passing it the signals that are sent to this process, and gives its
 * status as waitpid does. If it cannot, it says why. */
bool run_supervise(char *const *argv, int *status);

/* Ends this process by the signal that ended the program, or else returns its exit status. */
int run_end_like(int status);

#endif
