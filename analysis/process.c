#include "analysis/process.h"

#include "base/array.h"
#include "base/cache.h"
#include "base/clock.h"
#include "base/log.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_SECONDS = 60,
    MOST_REPLY_BYTES = 1 << 30,
};

static const char missing[] = "the kernel frontend is missing";
static const char crashed[] = "the kernel frontend failed";
static const char too_slow[] = "the kernel frontend ran out of time";
static const char no_memory[] = "out of memory";

/* Resolved at load time, since the application may change its working folder later. */
static char module_folder[PATH_MAX];
static uid_t module_owner;

__attribute__((constructor)) static void find_module_folder(void)
{
    Dl_info module, program;
    const char *path = "/proc/self/exe";
    /* For the main program dladdr gives argv[0], which need not be a path. */
    if (dladdr(module_folder, &module) && module.dli_fname &&
        !(dladdr((void *)getauxval(AT_PHDR), &program) && program.dli_fbase == module.dli_fbase))
        path = module.dli_fname;
    struct stat status;
    module_owner = stat(path, &status) == 0 ? status.st_uid : 0;
    char *slash = realpath(path, module_folder) ? strrchr(module_folder, '/') : NULL;
    *(slash ? slash : module_folder) = '\0';
}

static bool is_program(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

static bool find_frontend(char path[PATH_MAX], struct stat *status)
{
    const char *chosen = secure_getenv("YOKECL_FRONTEND");
    if (chosen && *chosen)
        return snprintf(path, PATH_MAX, "%s", chosen) < PATH_MAX && is_program(path, status);

    /* From a room of the build folder, from its tests, and from a moved installation. A
     * stranger's file in such a place, under /tmp say, is not ours. */
    static const char *const places[] = {"../analysis", "../../analysis", "../libexec",
                                         "../../libexec"};
    for (size_t i = 0; *module_folder && i < sizeof places / sizeof *places; i++) {
        if (snprintf(path, PATH_MAX, "%s/%s/yokecl-frontend", module_folder, places[i]) <
                PATH_MAX &&
            is_program(path, status) &&
            (status->st_uid == module_owner || status->st_uid == geteuid()))
            return true;
    }
    snprintf(path, PATH_MAX, "%s", YK_INSTALLED_FRONTEND);
    return is_program(path, status);
}

/* The rest of the environment, LD_PRELOAD above all, is meant for the application. */
static const char *const passed_on[] = {"PATH=", "TMPDIR=", "LD_LIBRARY_PATH="};

static void pick_environment(char *picked[YK_COUNT(passed_on) + 1])
{
    for (size_t i = 0; i < YK_COUNT(passed_on); i++) {
        char **entry = environ;
        while (entry && *entry && strncmp(*entry, passed_on[i], strlen(passed_on[i])) != 0)
            entry++;
        if (entry && *entry)
            *picked++ = *entry;
    }
    *picked = NULL;
}

/* The child leads a process group, so that its own children can be ended with it. */
static bool spawn(char *path, int channel, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    if (posix_spawnattr_init(&attributes) != 0) {
        posix_spawn_file_actions_destroy(&actions);
        return false;
    }
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    char *arguments[] = {path, NULL}, *environment[YK_COUNT(passed_on) + 1];
    pick_environment(environment);
    bool failed =
        posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO) ||
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) ||
        posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) ||
        posix_spawnattr_setsigmask(&attributes, &none) ||
        posix_spawnattr_setsigdefault(&attributes, &all) ||
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                  POSIX_SPAWN_SETPGROUP) ||
        posix_spawn(child, path, &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return !failed;
}

/* The application may have reaped the child, and its id may be another's by now. */
static void end_child(pid_t child)
{
    if (waitpid(child, NULL, WNOHANG) != 0)
        return;
    kill(-child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static int64_t milliseconds(void)
{
    return (int64_t)(yk_nanoseconds() / 1000000);
}

/* For each unit. */
static int64_t time_limit(void)
{
    const char *text = secure_getenv("YOKECL_FRONTEND_SECONDS");
    long seconds = text ? strtol(text, NULL, 10) : 0;
    return (int64_t)(seconds > 0 && seconds < INT_MAX / 1000 ? seconds : DEFAULT_SECONDS) * 1000;
}

/* The reply states its size, because a fork by the application can keep the channel open. */
static bool is_complete(const struct yk_writer *reply)
{
    struct yk_reader reader = {reply->bytes, reply->size, false};
    uint64_t size = yk_get_number(&reader);
    return !reader.failed && reader.left == size;
}

static const char *converse(int channel, const struct yk_writer *request, int64_t limit,
                            struct yk_writer *reply)
{
    int64_t deadline = milliseconds() + limit;
    size_t sent = 0;
    while (!is_complete(reply)) {
        int64_t left = deadline - milliseconds();
        if (left <= 0)
            return too_slow;
        struct pollfd wanted = {channel, sent < request->size ? POLLIN | POLLOUT : POLLIN, 0};
        if (poll(&wanted, 1, (int)YK_MIN(left, INT_MAX)) <= 0)
            continue;
        if (wanted.revents & POLLOUT) {
            ssize_t count = send(channel, request->bytes + sent, request->size - sent,
                                 MSG_NOSIGNAL | MSG_DONTWAIT);
            if (count > 0)
                sent += (size_t)count;
            if (sent == request->size)
                shutdown(channel, SHUT_WR);
        }
        char chunk[8192];
        ssize_t count = recv(channel, chunk, sizeof chunk, MSG_DONTWAIT);
        if (count > 0)
            yk_put_bytes(reply, chunk, (size_t)count);
        else if (count == 0 || (errno != EAGAIN && errno != EINTR))
            return crashed;
        if (reply->failed || reply->size > MOST_REPLY_BYTES)
            return crashed;
    }
    return NULL;
}

static const char *run(char *path, const struct yk_writer *request, int64_t limit,
                       struct yk_writer *reply)
{
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        return crashed;
    pid_t child;
    bool started = spawn(path, channel[1], &child);
    close(channel[1]);
    const char *why = started ? converse(channel[0], request, limit, reply) : crashed;
    close(channel[0]);
    if (started)
        end_child(child);
    return why;
}

static const char *warn_once(const char *why, const char *detail)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    yk_log(atomic_flag_test_and_set(&warned) ? YK_LOG_DEBUG : YK_LOG_WARN,
           "%s (%s), so kernels run on one device", why, detail);
    return why;
}

static const char *explain_refusal(enum yk_reply verdict, struct yk_reader *reader,
                                   char **complaint)
{
    char *message = yk_get_string(reader);
    const char *detail = message ? message : "no reason given", *why;
    if (verdict == YK_REPLY_INVALID) {
        why = "Clang does not accept the source";
        yk_debug("%s:\n%s", why, detail);
    } else if (verdict == YK_REPLY_UNSUPPORTED) {
        why = "the source cannot be rewritten";
        yk_info("%s: %s", why, detail);
    } else {
        why = warn_once(crashed, detail);
    }
    if (complaint)
        *complaint = message;
    else
        free(message);
    return why;
}

static bool take_cached(struct yk_cache_key key, yk_result_taker *take, void *context)
{
    size_t size;
    char *bytes = yk_cache_load(key, &size);
    bool taken = bytes && take(&(struct yk_reader){bytes, size, false}, true, context);
    free(bytes);
    return taken;
}

static const char *take_reply(const struct yk_writer *reply, struct yk_cache_key key,
                              yk_result_taker *take, void *context, char **complaint)
{
    struct yk_reader reader = {reply->bytes, reply->size, false};
    yk_get_number(&reader);
    enum yk_reply verdict = yk_get_below(&reader, YK_REPLY_BROKEN + 1);
    if (verdict != YK_REPLY_DONE)
        return explain_refusal(verdict, &reader, complaint);
    struct yk_reader result = reader;
    if (reader.failed || !take(&reader, false, context))
        return warn_once(crashed, "its reply could not be read");
    yk_cache_store(key, result.bytes, result.left);
    return NULL;
}

const char *yk_frontend_ask(struct yk_writer *request, size_t unit_count, yk_result_taker *take,
                            void *context, char **complaint)
{
    char path[PATH_MAX];
    struct stat status;
    if (!find_frontend(path, &status))
        return warn_once(missing, path);

    /* Another build of the frontend may answer differently. */
    yk_put_number(request, (uint64_t)status.st_size);
    yk_put_number(request, (uint64_t)status.st_mtim.tv_sec);
    yk_put_number(request, (uint64_t)status.st_mtim.tv_nsec);
    if (request->failed)
        return no_memory;
    struct yk_cache_key key = {"frontend", request->bytes, request->size};
    if (take_cached(key, take, context))
        return NULL;

    struct yk_writer reply = {0};
    const char *why = run(path, request, time_limit() * (int64_t)unit_count, &reply);
    why = why ? warn_once(why, path) : take_reply(&reply, key, take, context, complaint);
    free(reply.bytes);
    return why;
}
