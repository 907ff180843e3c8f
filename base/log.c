#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char *const level_names[] = {"error", "warn", "info", "debug"};
static enum yk_log_level threshold = YK_LOG_WARN;

static void read_threshold(void)
{
    const char *name = secure_getenv("YOKECL_LOG");
    if (!name || !*name)
        return;
    for (enum yk_log_level level = YK_LOG_ERROR; level <= YK_LOG_DEBUG; level++) {
        if (strcasecmp(name, level_names[level]) == 0) {
            threshold = level;
            return;
        }
    }
    fprintf(stderr, "yokecl: warn: YOKECL_LOG is \"%s\"; use error, warn, info or debug\n", name);
}

void yk_log(enum yk_log_level level, const char *format, ...)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_threshold);
    if (level > threshold)
        return;

    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "yokecl: %s: %s\n", level_names[level], message);
}
