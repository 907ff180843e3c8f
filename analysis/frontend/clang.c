#include "analysis/frontend/clang.h"

#include "analysis/frontend/clang_server.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The first three are Clang's standard streams. */
enum file {
    INPUT,
    OUTPUT,
    MESSAGES,
    ARGUMENTS,
    FILES,
};

static struct {
    pid_t process; /* 0 if there is none */
    int socket, files[FILES];
} server;

static bool has_warned;

struct list clang_arguments(const struct options *options, const char *const *more)
{
    struct list arguments = {0};
    append(&arguments, "-finclude-default-header");
    if (options->reading == QUICK)
        append(&arguments, "-fdeclare-opencl-builtins");
    append(&arguments, "-internal-isystem");
    append(&arguments, YK_CLANG_HEADERS);
    append_all(&arguments, &options->language);
    append_all(&arguments, &options->device);
    while (*more)
        append(&arguments, *more++);
    return arguments;
}

/* Without the module beside the frontend, Clang runs once and ends. */
static void become_server(int socket, const char *folder)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char *frontend = realpath("/proc/self/exe", NULL);
    int module = frontend ? open(format("%s/" YK_CLANG_SERVER, dirname(frontend)), O_RDONLY) : -1;
    /* LD_PRELOAD cannot name a path that has a space. */
    if (module >= 0)
        setenv("LD_PRELOAD", format("/proc/self/fd/%d", module), true);
    setenv(YK_CLANG_SOCKET, format("%d", dup(socket)), true);
    for (int i = 0; i < ARGUMENTS; i++)
        dup2(server.files[i], i);
    if (module >= 0 || chdir(folder) == 0)
        execl(YK_CLANG, YK_CLANG, "-cc1", format("@/proc/self/fd/%d", dup(server.files[ARGUMENTS])),
              NULL);
    _exit(YK_EXIT_NOT_STARTED);
}

static void start_server(const char *folder)
{
    int ends[2];
    bool is_open = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    server.process = is_open ? fork() : -1;
    if (server.process < 0)
        refuse(YK_REPLY_BROKEN, "cannot run %s", YK_CLANG);
    if (server.process == 0)
        become_server(ends[1], folder);
    close(ends[1]);
    server.socket = ends[0];
}

int stop_clang(void)
{
    int status = W_EXITCODE(YK_EXIT_NOT_STARTED, 0);
    if (server.process) {
        close(server.socket);
        waitpid(server.process, &status, 0);
    }
    server.process = 0;
    return status;
}

static void set_contents(enum file which, const char *contents)
{
    int *file = &server.files[which];
    *file = *file ? *file : memfd_create("yokecl", MFD_CLOEXEC);
    if (*file < 0 || ftruncate(*file, 0) != 0)
        refuse(YK_REPLY_BROKEN, "cannot make a temporary file: %s", strerror(errno));
    lseek(*file, 0, SEEK_SET);
    write_fully(*file, contents, strlen(contents));
    lseek(*file, 0, SEEK_SET);
}

static struct yk_writer contents_of(enum file which)
{
    lseek(server.files[which], 0, SEEK_SET);
    return read_to_end(server.files[which]);
}

/* In a response file, a backslash makes any character plain. */
static const char *command_line(const struct list *arguments)
{
    struct yk_writer line = {0};
    add_text(&line, "-triple " YK_TRIPLE " -x cl -o - -ferror-limit 5");
    for (size_t i = 0; i < arguments->count; i++) {
        add_text(&line, " ");
        for (const char *at = arguments->items[i]; *at; at++)
            yk_put_bytes(&line, (char[]){'\\', *at}, 2);
    }
    return text_of(&line);
}

struct yk_writer run_clang(const struct clang_run *run, const char *input, enum yk_reply verdict)
{
    const char *const contents[FILES] = {input, "", "", command_line(&run->arguments)};
    for (enum file which = 0; which < FILES; which++)
        set_contents(which, contents[which]);
    const char *folder = run->folder ? run->folder : ".";
    if (!server.process)
        start_server(folder);
    int status;
    if (send(server.socket, folder, strlen(folder) + 1, MSG_NOSIGNAL) < 0 ||
        recv(server.socket, &status, sizeof status, 0) != sizeof status)
        status = stop_clang();
    if (WIFEXITED(status) && WEXITSTATUS(status) == YK_EXIT_NOT_STARTED)
        refuse(YK_REPLY_BROKEN, "cannot run %s", YK_CLANG);
    if (!WIFEXITED(status) || WEXITSTATUS(status) > 1)
        refuse(YK_REPLY_BROKEN, "Clang crashed or exceeded a limit");
    struct yk_writer output = contents_of(OUTPUT), messages = contents_of(MESSAGES);
    output.failed = WEXITSTATUS(status) != 0;
    if (output.failed && verdict != YK_REPLY_DONE)
        refuse(verdict, "%s", messages.bytes);
    has_warned |= !output.failed && messages.size > 0;
    return output;
}

bool clang_has_warned(void)
{
    return has_warned;
}
