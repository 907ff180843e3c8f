#include "analysis/frontend/clang_server.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns only in a child. */
__attribute__((constructor)) static void serve(void)
{
    const char *number = getenv(YK_CLANG_SOCKET);
    int socket = number ? (int)strtol(number, NULL, 10) : -1;
    char folder[PATH_MAX + 1] = "";
    while (recv(socket, folder, PATH_MAX, 0) > 0) {
        pid_t child = fork();
        if (child == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && chdir(folder) == 0)
            return;
        int status;
        if (child <= 0 || waitpid(child, &status, 0) != child ||
            send(socket, &status, sizeof status, MSG_NOSIGNAL) < 0)
            _exit(YK_EXIT_NOT_STARTED);
    }
    _exit(EXIT_SUCCESS);
}
