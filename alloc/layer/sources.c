/* Saving each source that the program builds, in the form that `clpool layout` and `check` read.
 * It is saved before the build, which may fail or crash. Nothing here needs the lock. */
#include "layer/folder.h"
#include "layer/layer.h"

#include <errno.h>
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_NAME = 64 };

typedef void(CL_CALLBACK *notify_function)(cl_program, void *);

typedef struct build {
    const char *source, *options, *folder;
    cl_uint header_count;
    const cl_program *headers;
    const char **header_names;
} build;

/* The caller frees it. It is empty if the program was not made from source, and NULL on failure. */
static char *source_of(cl_program program)
{
    size_t size = 0;
    if (below.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *const text = calloc(size + 1, 1);
    if (text && size > 1 &&
        below.clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, text, NULL) != CL_SUCCESS) {
        free(text);
        return NULL;
    }
    return text;
}

/* FNV-1a, with the text's end. */
static uint64_t hash(uint64_t sum, const char *text)
{
    do
        sum = (sum ^ (unsigned char)*text) * UINT64_C(0x100000001B3);
    while (*text++);
    return sum;
}

/* The folder, the first kernel's name, and a hash that tells one build from another. */
static char *stem_of(const build *job)
{
    uint64_t sum = UINT64_C(0xCBF29CE484222325);
    sum = hash(hash(hash(sum, job->source), job->options), job->folder);
    for (cl_uint i = 0; i < job->header_count; i++) {
        char *const text = source_of(job->headers[i]);
        sum = hash(hash(sum, job->header_names[i] ? job->header_names[i] : ""), text ? text : "");
        free(text);
    }

    const char *name = "program";
    int length = LONGEST_NAME;
    regex_t kernel;
    regmatch_t found[3];
    if (regcomp(&kernel, "kernel\\s+(__attribute__[^;{}]*)?void\\s+(\\w+)", REG_EXTENDED) == 0) {
        if (regexec(&kernel, job->source, CLP_COUNT(found), found, 0) == 0) {
            name = job->source + found[2].rm_so;
            length = (int)clp_min((uint64_t)(found[2].rm_eo - found[2].rm_so), LONGEST_NAME);
        }
        regfree(&kernel);
    }
    char *stem = NULL;
    return asprintf(&stem, "%s/%.*s-%012" PRIx64, totals->kernels, length, name, sum >> 16) < 0
               ? NULL
               : stem;
}

/* A comment of one line, whatever `text` holds. */
static void put_comment(FILE *file, const char *title, const char *text)
{
    fprintf(file, "// clpool build %s: ", title);
    for (const char *c = text; *c; c++)
        fputc(*c == '\n' || *c == '\r' ? ' ' : *c, file);
    fputs(*text && text[strlen(text) - 1] == '\\' ? " \"\"\n" : "\n", file);
}

/* The file appears whole or not at all, though several threads or processes may write it at once.
 * `job` is NULL for a header. On failure it says why. */
static bool write_file(const char *stem, const char *suffix, const char *name, const char *text,
                       const build *job)
{
    char path[PATH_MAX], draft[PATH_MAX + 32];
    const bool fits = snprintf(path, sizeof path, "%s%s%s", stem, suffix, name) < (int)sizeof path;
    snprintf(draft, sizeof draft, "%s.%d.part", path, (int)gettid());
    folder_make_parents(draft);
    errno = ENAMETOOLONG;
    FILE *const file = fits ? fopen(draft, "we") : NULL;
    if (file) {
        fputs(text, file);
        if (job) {
            fputc('\n', file);
            put_comment(file, "folder", job->folder);
            put_comment(file, "options", job->options);
        }
        const bool written = !ferror(file);
        if (fclose(file) == 0 && written && rename(draft, path) == 0)
            return true;
    }
    fprintf(stderr, "clpool: cannot save %s: %s\n", path, strerror(errno));
    if (file)
        unlink(draft);
    return false;
}

static bool write_header(const char *stem, const char *name, cl_program header)
{
    if (name[0] == '/' || strncmp(name, "../", 3) == 0 || strstr(name, "/../")) {
        fprintf(stderr, "clpool: cannot save the header '%s', whose name leaves the folder\n",
                name);
        return false;
    }
    char *const text = source_of(header);
    const bool written = text && write_file(stem, ".include/", name, text, NULL);
    free(text);
    return written;
}

static bool write_build(const build *job)
{
    char *const stem = stem_of(job);
    bool written = stem && write_file(stem, ".cl", "", job->source, job);
    /* Backwards, because the first of two headers with one name is the one that counts. */
    for (cl_uint i = job->header_count; stem && i-- > 0;)
        written &=
            job->header_names[i] && write_header(stem, job->header_names[i], job->headers[i]);
    free(stem);
    return written;
}

static void save(cl_program program, build job)
{
    if (!*totals->kernels)
        return;
    char folder[PATH_MAX];
    char *const source = source_of(program);
    job.source = source;
    job.options = job.options ? job.options : "";
    job.folder = getcwd(folder, sizeof folder) ? folder : ".";
    job.header_count = job.headers && job.header_names ? job.header_count : 0;
    totals->builds[source && !*source            ? BUILD_WITHOUT_SOURCE
                   : source && write_build(&job) ? BUILD_SAVED
                                                 : BUILD_NOT_SAVED]++;
    free(source);
}

HOOK(cl_int, clBuildProgram, cl_program program, cl_uint count, const cl_device_id *devices,
     const char *options, notify_function notify, void *user)
{
    save(program, (build){.options = options});
    return below.clBuildProgram(program, count, devices, options, notify, user);
}

HOOK(cl_int, clCompileProgram, cl_program program, cl_uint count, const cl_device_id *devices,
     const char *options, cl_uint header_count, const cl_program *headers,
     const char **header_names, notify_function notify, void *user)
{
    save(program, (build){.options = options,
                          .header_count = header_count,
                          .headers = headers,
                          .header_names = header_names});
    return below.clCompileProgram(program, count, devices, options, header_count, headers,
                                  header_names, notify, user);
}
