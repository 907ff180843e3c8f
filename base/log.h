/* Messages to standard error, filtered by YOKECL_LOG. Safe on any thread. */
#pragma once

enum yk_log_level {
    YK_LOG_ERROR,
    YK_LOG_WARN,
    YK_LOG_INFO,
    YK_LOG_DEBUG,
};

/* Writes "yokecl: LEVEL: message" and a newline. */
void yk_log(enum yk_log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define yk_error(...) yk_log(YK_LOG_ERROR, __VA_ARGS__)
#define yk_warn(...) yk_log(YK_LOG_WARN, __VA_ARGS__)
#define yk_info(...) yk_log(YK_LOG_INFO, __VA_ARGS__)
#define yk_debug(...) yk_log(YK_LOG_DEBUG, __VA_ARGS__)
