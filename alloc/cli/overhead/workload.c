#include "cli/overhead/workload.h"

#include "base/mix.h"
#include "cli/cli.h"
#include "cli/overhead/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Stops just beyond the limit, for the reader to refuse. The caller frees `*bytes`. */
static bool read_all(FILE *file, char **bytes, size_t *size)
{
    for (size_t capacity = 64 * CLP_KIB; !feof(file) && *size <= TRACE_MAX_FILE_BYTES;
         capacity = clp_min(2 * (uint64_t)capacity, TRACE_MAX_FILE_BYTES + 1)) {
        char *const grown = realloc(*bytes, capacity);
        if (!grown)
            return false;
        *bytes = grown;
        *size += fread(grown + *size, 1, capacity - *size, file);
        if (ferror(file))
            return false;
    }
    return true;
}

static bool read_trace(trace *workload, FILE *file, const char *name)
{
    struct stat info;
    if (fstat(fileno(file), &info) == 0 && (uint64_t)info.st_size > TRACE_MAX_FILE_BYTES)
        return clp_fail(false, "%s: " TRACE_FILE_TOO_LARGE, name);
    char *bytes = NULL;
    size_t size = 0;
    bool read = read_all(file, &bytes, &size) ||
                clp_fail(false, "cannot read %s: %s", name, strerror(errno));
    if (read && size > 16 * CLP_MIB)
        progress_show("reading %" PRIu64 " MiB", size / CLP_MIB);
    read = read && trace_parse(workload, name, bytes, size);
    free(bytes);
    progress_clear();
    if (workload->skipped)
        cli_error("%s: rows left out because they have no size or no lifetime: %zu", name,
                  workload->skipped);
    if (workload->stray_frees)
        cli_error("%s: frees left out because the log does not allocate their blocks: %zu", name,
                  workload->stray_frees);
    return read;
}

bool workload_from_file(trace *workload, const char *path)
{
    if (!strcmp(path, "-"))
        return read_trace(workload, stdin, "standard input");
    FILE *const file = fopen(path, "rb");
    if (!file) {
        const bool is_list = path[strspn(path, "0123456789,x")] == '\0';
        return clp_fail(false, "cannot read %s: %s%s", path, strerror(errno),
                        is_list ? "; a list of sizes goes after --sizes" : "");
    }
    const bool read = read_trace(workload, file, path);
    fclose(file);
    return read;
}

static bool check_count(const trace *workload, uint64_t count)
{
    return (count > 0 && count <= TRACE_MAX_ROWS - workload->count) ||
           clp_fail(false, "a count of %" PRIu64 ": a workload has 1 to %" PRIu64 " allocations",
                    count, TRACE_MAX_ROWS);
}

bool workload_from_mix(trace *workload, const char *mix, uint64_t count)
{
    const bool small = !strcmp(mix, "small");
    if (!small && strcmp(mix, "wide") != 0)
        return clp_fail(false, "unknown workload '%s': there are small and wide", mix);
    if (!check_count(workload, count))
        return false;
    const uint64_t live = small ? CLP_SMALL_MIX_LIVE : CLP_WIDE_MIX_LIVE;
    uint32_t holder[CLP_SMALL_MIX_LIVE + CLP_WIDE_MIX_LIVE];
    uint64_t seed = 1;
    for (uint32_t now = 0; now < count; now++) {
        const uint64_t slot = now < live ? now : clp_random_below(&seed, live);
        if (now >= live)
            workload->blocks[holder[slot]].upper = now;
        holder[slot] = now;
        const uint32_t size = small ? clp_small_mix_size(&seed) : clp_wide_mix_size(&seed);
        const trace_block block = {.lower = now, .upper = count, .size = size, .alignment = 1};
        if (!trace_add(workload, block))
            return false;
    }
    return true;
}

text_span workload_take_item(const char **list)
{
    const text_span item = {*list, *list + strcspn(*list, ",")};
    *list = *item.end ? item.end + 1 : NULL;
    return text_trim(item);
}

static bool add_sizes(trace *workload, text_span item)
{
    const char *const times = memrchr(item.begin, 'x', (size_t)(item.end - item.begin));
    const bool repeated = times && !(times == item.begin + 1 && *item.begin == '0');
    trace_block block = {.upper = 1, .alignment = 1};
    uint64_t count = 1;
    if (!text_to_bytes((text_span){item.begin, repeated ? times : item.end}, "size", &block.size) ||
        (repeated && !text_to_number((text_span){times + 1, item.end}, "count", &count)) ||
        !check_count(workload, count))
        return false;
    if (item.begin[0] == '0' && item.begin[1] != 'x')
        return clp_fail(false,
                        "size '%.*s' begins with 0: sizes are 1 or more, and commas part them",
                        text_excerpt(item), item.begin);
    while (count--)
        if (!trace_add(workload, block))
            return false;
    return true;
}

bool workload_from_sizes(trace *workload, const char *list)
{
    while (list)
        if (!add_sizes(workload, workload_take_item(&list)))
            return clp_fail(false, "--sizes: %s", clp_last_error());
    return true;
}
