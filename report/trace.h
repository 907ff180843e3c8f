/* A timeline in the Trace Event Format, which Perfetto opens. It is written as it grows, and what
 * has been written opens even if the process is killed. The caller keeps calls apart. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct yk_trace;

/* In `pattern`, %p stands for the process id. Logs a failure, and returns NULL. */
struct yk_trace *yk_trace_open(const char *pattern);
void yk_trace_close(struct yk_trace *trace);

/* Lanes are shown in the order of their numbers. */
void yk_trace_name_lane(struct yk_trace *trace, size_t lane, const char *owner, const char *role);

struct yk_trace_span {
    size_t lane;
    const char *name;
    uint64_t started, finished; /* nanoseconds */
    const char *unit;
    uint64_t amount;
};

void yk_trace_add(struct yk_trace *trace, const struct yk_trace_span *span);
