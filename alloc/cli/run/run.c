/* clpool run */
#include "cli/run/run.h"
#include "cli/cli.h"
#include "layer/folder.h"
#include "layer/tally.h"
#include "pool/debug/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "Usage: clpool run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "Runs an unmodified OpenCL program on a pool, sums up what it allocated on standard error,\n"
    "and exits as it does.\n\n"
    "  --limit SIZE           keep at most this much idle memory, such as 512M or 2G;\n"
    "                         by default an eighth of the device's\n"
    "  --zero, --no-zero      zero memory before it is reused, or do not;\n"
    "                         by default it is zeroed on CPU devices only\n"
    "  --record TRACE.csv     write a trace for 'clpool overhead'\n"
    "  --save-kernels FOLDER  write each source that the program builds, with its options,\n"
    "                         for 'clpool layout' and 'clpool check'\n"
    "  --quiet                print no summary\n";

/* A tally that the program's processes can open by name, and that leaves no file behind. */
static tally *share_tally(void)
{
    const int first = memfd_create("clpool-tally", MFD_CLOEXEC);
    if (first < 0)
        return NULL;
    const int file = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); /* which may be closed */
    close(first);
    if (file < 0 || ftruncate(file, sizeof(tally)) != 0)
        return NULL;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)getpid(), file);
    tally *const counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return counts != MAP_FAILED && setenv(TALLY_VARIABLE, path, 1) == 0 ? counts : NULL;
}

/* Fails now, not after a long run. The path is made absolute, as the program may change folder. */
static bool prepare_trace(tally *counts, const char *path)
{
    FILE *const file = fopen(path, "w");
    const bool begun = file && fputs(CLP_TRACE_HEADER, file) >= 0;
    return file && fclose(file) == 0 && begun && realpath(path, counts->record);
}

static bool prepare_kernels(tally *counts, const char *folder)
{
    char path[PATH_MAX];
    errno = *folder ? ENAMETOOLONG : ENOENT;
    if (!*folder || snprintf(path, sizeof path, "%s/", folder) >= (int)sizeof path)
        return false;
    folder_make_parents(path);
    return (mkdir(path, 0777) == 0 || errno == EEXIST) && access(path, W_OK | X_OK) == 0 &&
           realpath(path, counts->kernels);
}

static void report(const tally *counts, const char *program, int status)
{
    if (!counts->processes) {
        cli_error("the loader never loaded the layer, so nothing was pooled: either '%s' made no "
                  "OpenCL call, or there is no OpenCL platform, or its loader has no layers "
                  "(ocl-icd 2.3 and later has)",
                  program);
        return;
    }
    if (!counts->quiet)
        tally_print(counts);
    else if (counts->trace_failed) /* the program may have closed its standard error */
        cli_error("the trace is incomplete, as it could not be written");
    if (counts->traces > 1)
        cli_error("%" PRIu64 " processes allocated; the later ones' traces are numbered beside %s",
                  (uint64_t)counts->traces, counts->record);
    if (counts->traces && WIFSIGNALED(status))
        cli_error("the program was killed, so the trace may lack its end");
}

int cli_run(int argc, char **argv)
{
    enum { LIMIT = 256, RECORD, SAVE_KERNELS, ZERO, NO_ZERO, NO_CARVE, QUIET };
    static const struct option options[] = {
        {"limit", required_argument, NULL, LIMIT},
        {"record", required_argument, NULL, RECORD},
        {"save-kernels", required_argument, NULL, SAVE_KERNELS},
        {"zero", no_argument, NULL, ZERO},
        {"no-zero", no_argument, NULL, NO_ZERO},
        {"no-carve", no_argument, NULL, NO_CARVE},
        {"quiet", no_argument, NULL, QUIET},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    tally *const counts = share_tally();
    if (!counts)
        return cli_error("cannot share counters with the program: %s", strerror(errno));
    if (!tally_init(counts))
        return CLI_ERROR;
    const char *trace = NULL, *kernels = NULL;
    for (int option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;) {
        switch (option) {
        case LIMIT:
            if (!tally_set_limit(counts, optarg, "--limit"))
                return CLI_ERROR;
            break;
        case RECORD:
            trace = optarg;
            break;
        case SAVE_KERNELS:
            kernels = optarg;
            break;
        case ZERO:
        case NO_ZERO:
            counts->zero = option == ZERO ? ZERO_ALWAYS : ZERO_NEVER;
            break;
        case NO_CARVE: /* from 0.1.0; the layer no longer carves */
            break;
        case QUIET:
            counts->quiet = true;
            break;
        case 'h':
            fputs(usage, stdout);
            return CLI_OK;
        default:
            return cli_bad_option(option, argv);
        }
    }
    if (optind == argc)
        return cli_error("there is no program to run; see 'clpool run --help'");
    if (!run_enable_layer())
        return CLI_ERROR;
    if (kernels && !prepare_kernels(counts, kernels))
        return cli_error("cannot save kernels in the folder '%s': %s", kernels, strerror(errno));
    if (trace && !prepare_trace(counts, trace))
        return cli_error("cannot write the trace '%s': %s", trace, strerror(errno));

    int status = 0;
    if (!run_supervise(argv + optind, &status))
        return CLI_ERROR;
    report(counts, argv[optind], status);
    return run_end_like(status);
}
