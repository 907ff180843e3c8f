#include "report/trace.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "report/json.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Not a FILE, which a forked child would flush a second time. */
struct yk_trace {
    int file;
    pid_t process;
    uint64_t epoch;
    bool begun, broken;
    size_t used;
    char pending[1 << 16];
};

static void flush(struct yk_trace *trace)
{
    if (!trace->broken && getpid() == trace->process &&
        !yk_write_all(trace->file, trace->pending, trace->used)) {
        yk_error("cannot write the trace: %s", strerror(errno));
        trace->broken = true;
    }
    trace->used = 0;
}

static void put(struct yk_trace *trace, const char *lead_in, const char *text)
{
    size_t size = strlen(lead_in) + strlen(text);
    if (trace->used + size >= sizeof trace->pending)
        flush(trace);
    if (size < sizeof trace->pending)
        trace->used += (size_t)snprintf(trace->pending + trace->used,
                                        sizeof trace->pending - trace->used, "%s%s", lead_in, text);
}

struct yk_trace *yk_trace_open(const char *pattern)
{
    char path[PATH_MAX];
    struct yk_trace *trace = calloc(1, sizeof *trace);
    if (trace && yk_expand_path(pattern, getpid(), path, sizeof path)) {
        trace->file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        trace->process = getpid();
        trace->epoch = yk_nanoseconds();
        put(trace, "", "[");
        if (trace->file >= 0)
            return trace;
    }
    yk_error("cannot write the trace to %s: %s", pattern, strerror(errno));
    free(trace);
    return NULL;
}

void yk_trace_close(struct yk_trace *trace)
{
    put(trace, "\n", "]\n");
    flush(trace);
    close(trace->file);
    free(trace);
}

static cJSON *new_event(const struct yk_trace *trace, const char *phase, const char *name,
                        size_t lane)
{
    cJSON *event = cJSON_CreateObject();
    if (yk_json_add_text(event, "name", name) && yk_json_add_text(event, "ph", phase) &&
        yk_json_add_count(event, "pid", (uint64_t)trace->process) &&
        yk_json_add_count(event, "tid", lane + 1))
        return event;
    cJSON_Delete(event);
    return NULL;
}

static void finish_event(struct yk_trace *trace, cJSON *event, bool whole)
{
    char *text = whole ? cJSON_PrintUnformatted(event) : NULL;
    if (text)
        put(trace, trace->begun ? ",\n" : "\n", text);
    trace->begun |= text != NULL;
    cJSON_free(text);
    cJSON_Delete(event);
}

void yk_trace_name_lane(struct yk_trace *trace, size_t lane, const char *owner, const char *role)
{
    char name[128];
    snprintf(name, sizeof name, "%s%s%s", owner, *role ? " " : "", role);
    cJSON *event = new_event(trace, "M", "thread_name", lane);
    finish_event(trace, event,
                 yk_json_add_text(cJSON_AddObjectToObject(event, "args"), "name", name));
}

void yk_trace_add(struct yk_trace *trace, const struct yk_trace_span *span)
{
    uint64_t start = (span->started - trace->epoch) / 1000;
    cJSON *event = new_event(trace, "X", span->name, span->lane);
    finish_event(
        trace, event,
        yk_json_add_count(event, "ts", start) &&
            yk_json_add_count(event, "dur", (span->finished - trace->epoch) / 1000 - start) &&
            yk_json_add_count(cJSON_AddObjectToObject(event, "args"), span->unit, span->amount));
}
