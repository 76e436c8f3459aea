/* Finding the layer, and telling the loader about it. */
#include "cli/cli.h"
#include "cli/run/run.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LAYER_FILE "libclpool-layer.so"

static bool found_in(const char *root, const char *folder, char path[PATH_MAX])
{
    char guess[PATH_MAX];
    const int length = snprintf(guess, sizeof guess, "%s/%s/" LAYER_FILE, root, folder);
    return length < (int)sizeof guess && realpath(guess, path) && access(path, R_OK) == 0;
}

/* Cuts `suffix` off the end of `text`, if it is there. */
static bool cut_off(char *text, const char *suffix)
{
    const size_t length = strlen(text), cut = strlen(suffix);
    if (cut > length || strcmp(text + length - cut, suffix) != 0)
        return false;
    text[length - cut] = '\0';
    return true;
}

/* Looks in the build folder, then in the installation that holds this program, wherever that has
 * been moved, and last where it was meant to be installed. */
static bool locate(char path[PATH_MAX])
{
    char home[PATH_MAX];
    if (realpath("/proc/self/exe", home)) {
        *strrchr(home, '/') = '\0';
        if (found_in(home, "../layer", path) ||
            (cut_off(home, "/" CLI_BINDIR) && found_in(home, CLI_LIBDIR, path)))
            return true;
    }
    return found_in("", CLI_INSTALLED_LIBDIR, path);
}

/* Ours goes first, next to the driver, so that other layers see the program's calls unchanged.
 * Another copy of ours is left out. */
static char *list_layers(const char *ours, const char *others)
{
    char *const list = malloc(strlen(ours) + strlen(others) + 2);
    if (!list)
        return NULL;
    char *end = stpcpy(list, ours);
    while (*others) {
        const size_t length = strcspn(others, ":");
        *end = ':';
        *(char *)mempcpy(end + 1, others, length) = '\0';
        if (length && strcmp(basename(end + 1), LAYER_FILE) != 0)
            end += 1 + length;
        others += length + (others[length] == ':');
    }
    *end = '\0';
    return list;
}

bool run_enable_layer(void)
{
    char path[PATH_MAX];
    if (!locate(path)) {
        cli_error("cannot find " LAYER_FILE
                  " in the build folder, beside this installation or in %s",
                  CLI_INSTALLED_LIBDIR);
        return false;
    }
    if (strchr(path, ':')) {
        cli_error("the loader cannot take a layer with a colon in its path: %s", path);
        return false;
    }
    const char *const others = getenv("OPENCL_LAYERS");
    char *const list = list_layers(path, others ? others : "");
    const bool set = list && setenv("OPENCL_LAYERS", list, 1) == 0;
    free(list);
    if (!set)
        cli_error("out of memory");
    return set;
}
