#include "analysis/frontend/clang.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_NOT_STARTED = 127
};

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

static int memory_file(const char *contents)
{
    int file = memfd_create("yokecl", MFD_CLOEXEC);
    if (file < 0)
        refuse(YK_REPLY_BROKEN, "cannot make a temporary file: %s", strerror(errno));
    write_fully(file, contents, strlen(contents));
    lseek(file, 0, SEEK_SET);
    return file;
}

static struct yk_writer take_contents(int file)
{
    lseek(file, 0, SEEK_SET);
    struct yk_writer contents = read_to_end(file);
    close(file);
    return contents;
}

struct yk_writer run_clang(const struct clang_run *run, const char *input, enum yk_reply verdict)
{
    static const char *const start[] = {YK_CLANG, "-cc1", "-triple", YK_TRIPLE,       "-x",
                                        "cl",     "-o",   "-",       "-ferror-limit", "5"};
    struct list command = {0};
    for (size_t i = 0; i < sizeof start / sizeof *start; i++)
        append(&command, start[i]);
    append_all(&command, &run->arguments);

    int files[] = {memory_file(input), memory_file(""), memory_file("")};
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int i = 0; i < 3; i++)
            dup2(files[i], i);
        if (!run->folder || chdir(run->folder) == 0)
            execv(YK_CLANG, (char **)command.items);
        _exit(EXIT_NOT_STARTED);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child ||
        (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_STARTED))
        refuse(YK_REPLY_BROKEN, "cannot run %s", YK_CLANG);
    if (!WIFEXITED(status) || WEXITSTATUS(status) > 1)
        refuse(YK_REPLY_BROKEN, "Clang crashed or exceeded a limit");
    struct yk_writer output = take_contents(files[1]), messages = take_contents(files[2]);
    close(files[0]);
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
