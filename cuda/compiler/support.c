#include "cuda/compiler/support.h"

#include "base/array.h"
#include "base/io.h"

#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void **kept;
static size_t kept_count, kept_capacity;
static char *scratch_folder;
static struct yk_words scratch_paths;

void yk_cc_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("yokecl cc: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *yk_cc_keep(void *memory)
{
    if (!memory || !YK_RESERVE(kept, kept_capacity, kept_count + 1))
        yk_cc_fail("out of memory");
    return kept[kept_count++] = memory;
}

char *yk_cc_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return yk_cc_keep(size < 0 ? NULL : text);
}

bool yk_cc_ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

void yk_words_add_each(struct yk_words *words, const char *const *more)
{
    for (; more && *more; more++) {
        if (words->count + 1 >= words->capacity) {
            words->capacity = 2 * words->capacity + 16;
            const char **items = yk_cc_keep(calloc(words->capacity, sizeof *items));
            words->items =
                words->count ? memcpy(items, words->items, words->count * sizeof *items) : items;
        }
        words->items[words->count++] = *more;
    }
}

static void remove_scratch(void)
{
    for (size_t i = 0; i < scratch_paths.count; i++)
        remove(scratch_paths.items[i]);
    remove(scratch_folder);
}

const char *yk_cc_scratch_path(const char *suffix)
{
    if (!scratch_folder) {
        const char *chosen = getenv("TMPDIR"), *parent = chosen && *chosen == '/' ? chosen : "/tmp";
        scratch_folder = mkdtemp(yk_cc_text("%s/yokecl-cc-XXXXXX", parent));
        if (!scratch_folder)
            yk_cc_fail("cannot make a temporary folder in %s: %s", parent, strerror(errno));
        atexit(remove_scratch);
    }
    const char *path = yk_cc_text("%s/%zu%s", scratch_folder, scratch_paths.count, suffix);
    YK_ADD_WORDS(&scratch_paths, path);
    return path;
}

struct yk_blob yk_cc_read(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rbe");
    if (!file || fstat(fileno(file), &status) != 0)
        yk_cc_fail("cannot read %s: %s", path, strerror(errno));
    char *bytes = yk_cc_keep(calloc((size_t)status.st_size + 1, 1));
    size_t size = fread(bytes, 1, (size_t)status.st_size, file);
    if (ferror(file))
        yk_cc_fail("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    return (struct yk_blob){bytes, size};
}

void yk_cc_write(const char *path, struct yk_blob contents)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0 || !yk_write_all(file, contents.bytes, contents.size) || close(file) != 0)
        yk_cc_fail("cannot write %s: %s", path, strerror(errno));
}

int yk_cc_run(const struct yk_words *command, const char *errors, bool is_shown)
{
    for (size_t i = 0; is_shown && i < command->count; i++)
        fprintf(stderr, "%s%c", command->items[i], i + 1 < command->count ? ' ' : '\n');
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (errors)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors, O_WRONLY | O_CREAT, 0600);
    pid_t child;
    int status, error = posix_spawnp(&child, command->items[0], &actions, NULL,
                                     (char **)command->items, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error || waitpid(child, &status, 0) != child)
        yk_cc_fail("cannot run %s: %s", command->items[0], strerror(error ? error : errno));
    if (WIFSIGNALED(status))
        yk_cc_fail("%s was ended by a signal: %s", command->items[0], strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status);
}

bool yk_cc_is_on_path(const char *program)
{
    char *folders = yk_cc_text("%s", getenv("PATH") ? getenv("PATH") : "");
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        if (access(yk_cc_text("%s/%s", folder, program), X_OK) == 0)
            return true;
    }
    return false;
}

const char *yk_cc_own_folder(const char *built, const char *installed, const char *witness)
{
    char *command = realpath("/proc/self/exe", NULL);
    const char *beside = command ? dirname(yk_cc_keep(command)) : ".";
    const char *folders[] = {built, installed};
    for (size_t i = 0; i < YK_COUNT(folders); i++) {
        const char *folder = yk_cc_text("%s/%s", beside, folders[i]);
        if (access(yk_cc_text("%s/%s", folder, witness), R_OK) == 0)
            return yk_cc_keep(realpath(folder, NULL));
    }
    yk_cc_fail("%s is not installed: it should be in %s/%s", witness, beside, installed);
}
