/* Standing in for a program: whoever signals this process or waits for it should notice nothing. */
#include "base/arith.h"
#include "cli/cli.h"
#include "cli/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the program inherits from our own parent. */
typedef struct inheritance {
    sigset_t blocked;
    struct sigaction on_child;
} inheritance;

/* A failure goes back through `report`, which a successful exec closes. */
__attribute__((noreturn)) static void become(char *const *argv, const inheritance *from,
                                             pid_t parent, int report)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one that cannot be passed on */
    if (getppid() != parent)
        raise(SIGKILL);
    sigaction(SIGCHLD, &from->on_child, NULL);
    sigprocmask(SIG_SETMASK, &from->blocked, NULL);
    execvp(argv[0], argv);
    const int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? 127 : CLI_ERROR);
}

/* Returns the program's process, or -1 with the cause in errno. */
static pid_t start(char *const *argv, const inheritance *from)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    const pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        become(argv, from, parent, report[1]);
    int cause = errno;
    close(report[1]);
    if (child > 0 && read(report[0], &cause, sizeof cause) > 0) {
        waitpid(child, NULL, 0);
        child = -1;
    }
    close(report[0]);
    errno = cause;
    return child;
}

/* A terminal signals the whole group, the program included, except that a hang-up goes to the
 * leader of the session alone. */
static bool is_for_the_program(const siginfo_t *info, pid_t child)
{
    if (info->si_code <= SI_USER)
        return info->si_pid != child;
    return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
}

bool run_supervise(char *const *argv, int *status)
{
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t watched;
    sigfillset(&watched);
    for (size_t i = 0; i < CLP_COUNT(job_control); i++)
        sigdelset(&watched, job_control[i]);
    inheritance from;
    sigprocmask(SIG_BLOCK, &watched, &from.blocked);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &from.on_child);

    const pid_t child = start(argv, &from);
    pid_t ended = child < 0 ? -1 : 0;
    while (ended == 0) {
        siginfo_t info;
        if (sigwaitinfo(&watched, &info) > 0 && is_for_the_program(&info, child))
            kill(child, info.si_signo);
        ended = waitpid(child, status, WNOHANG);
    }
    if (ended < 0)
        cli_error("cannot run '%s': %s", argv[0], strerror(errno));
    return ended > 0;
}

int run_end_like(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    const int number = WTERMSIG(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* our core must not replace the program's */
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
