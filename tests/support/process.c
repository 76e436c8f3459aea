#include "process.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#define mkdtemp(pattern) (mktemp(pattern) && mkdir(pattern) == 0 ? (pattern) : NULL)
#else
#include <spawn.h>
#include <sys/wait.h>
#endif

static char folder[] = "/tmp/clpool-test-XXXXXX";

/* Memory that lasts until the process ends, and that a leak checker can still reach. */
static char *lasting(size_t size)
{
    static void **newest;
    void **const block = calloc(1, 2 * sizeof *block + size);
    cr_assert_not_null(block);
    *block = newest;
    newest = block;
    return (char *)(block + 2);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    if (strstr(folder, "XXXXXX")) {
        cr_assert_not_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    const size_t size = sizeof folder + 1 + strlen(name);
    char *const path = lasting(size);
    snprintf(path, size, "%s/%s", folder, name);
    return path;
}

const char *scratch_file(const char *name, const void *bytes, size_t size)
{
    const char *const path = scratch_path(name);
    FILE *const file = fopen(path, "wb");
    cr_assert_not_null(file, "cannot write %s", path);
    cr_assert_eq(fwrite(bytes, 1, size, file), size);
    cr_assert_eq(fclose(file), 0);
    return path;
}

const char *read_file(const char *path, size_t *size)
{
    struct stat info;
    cr_assert_eq(stat(path, &info), 0, "cannot find %s", path);
    FILE *const file = fopen(path, "rb");
    cr_assert_not_null(file, "cannot read %s", path);
    char *const bytes = lasting((size_t)info.st_size + 1);
    const size_t length = fread(bytes, 1, (size_t)info.st_size, file);
    fclose(file);
    if (size)
        *size = length;
    return bytes;
}

const char *required_env(const char *name)
{
    const char *const value = getenv(name);
    cr_assert_not_null(value, "%s is not set; run this test through meson", name);
    return value;
}

#ifndef _WIN32
test_output run_program(const char *const *argv)
{
    const char *const out = scratch_path(".stdout"), *const err = scratch_path(".stderr");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, out, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, err, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    const int failure = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    cr_assert_eq(failure, 0, "cannot run %s: %s", argv[0], strerror(failure));
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);
    return (test_output){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .out = read_file(out, NULL),
        .err = read_file(err, NULL),
    };
}
#endif
