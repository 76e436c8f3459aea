/* Making folders, for the layer and for `clpool run`. */
#ifndef CLP_LAYER_FOLDER_H
#define CLP_LAYER_FOLDER_H

#include <string.h>
#include <sys/stat.h>

/* Makes the folders that lead to a path, which is unchanged on return. Using the path will show
 * whether that failed. */
static inline void folder_make_parents(char *path)
{
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

#endif
