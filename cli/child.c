#include "cli/child.h"

#include "base/log.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int wait_passing_signals(pid_t child, const sigset_t *watched)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t received;
        int number = sigwaitinfo(watched, &received);
        /* The terminal signals the whole foreground group, so the program has had those. */
        bool from_terminal =
            (number == SIGINT || number == SIGQUIT) && received.si_code == SI_KERNEL;
        if (number > 0 && number != SIGCHLD && !from_terminal)
            kill(child, number);
    }
    return status;
}

bool yk_child_run(char *const *arguments, int *status)
{
    static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t watched, original;
    sigemptyset(&watched);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaddset(&watched, signals[i]);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, the status would be thrown away */
    sigprocmask(SIG_BLOCK, &watched, &original);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &original);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    int error = posix_spawnp(&child, arguments[0], NULL, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    if (error) {
        yk_error("cannot run %s: %s", arguments[0], strerror(error));
        *status = W_EXITCODE(error == ENOENT ? 127 : 126, 0);
        return false;
    }
    *status = wait_passing_signals(child, &watched);
    return true;
}

int yk_child_imitate(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* ours would replace the program's core */
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
