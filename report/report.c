#include "report/report.h"

#include "base/array.h"
#include "report/json.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

struct member_tally {
    char *name, *device;
    bool shared;
    _Atomic uint64_t bytes_in, bytes_out, busy_nanoseconds, copy_nanoseconds;
    _Atomic uint64_t peak_bytes, evicted_bytes;
};

struct reason_tally {
    struct reason_tally *next;
    uint64_t launches;
    char text[];
};

struct absence_tally {
    struct absence_tally *next;
    size_t member;
    struct yk_absence absence;
    uint64_t launches;
};

struct yk_kernel_tally {
    uint64_t launches, split, split_items;
    uint64_t groups[YK_MAX_MEMBERS], items[YK_MAX_MEMBERS];
    uint64_t balance[YK_MAX_MEMBERS], balance_nanoseconds;
    struct yk_launch_cost whole_cost, split_cost;
    struct reason_tally *reasons;
    struct absence_tally *absences;
    UT_hash_handle hh;
    char name[];
};

struct yk_report {
    pthread_mutex_t lock; /* over the kernels; members' threads count without it */
    struct yk_kernel_tally *kernels;
    size_t member_count;
    struct member_tally members[YK_MAX_MEMBERS];
};

struct yk_report *yk_report_new(void)
{
    struct yk_report *report = calloc(1, sizeof *report);
    if (report)
        pthread_mutex_init(&report->lock, NULL);
    return report;
}

void yk_report_free(struct yk_report *report)
{
    if (!report)
        return;
    struct yk_kernel_tally *kernel = report->kernels;
    HASH_CLEAR(hh, report->kernels);
    while (kernel) {
        struct yk_kernel_tally *next_kernel = kernel->hh.next;
        struct reason_tally *reason, *next_reason;
        LL_FOREACH_SAFE(kernel->reasons, reason, next_reason)
            free(reason);
        struct absence_tally *absence, *next_absence;
        LL_FOREACH_SAFE(kernel->absences, absence, next_absence)
            free(absence);
        free(kernel);
        kernel = next_kernel;
    }
    for (size_t i = 0; i < report->member_count; i++) {
        free(report->members[i].name);
        free(report->members[i].device);
    }
    pthread_mutex_destroy(&report->lock);
    free(report);
}

bool yk_report_add_member(struct yk_report *report, const char *name, const char *device,
                          bool shared)
{
    if (report->member_count == YK_MAX_MEMBERS)
        return false;
    struct member_tally *member = &report->members[report->member_count];
    member->name = strdup(name);
    member->device = strdup(device);
    member->shared = shared;
    if (!member->name || !member->device) {
        free(member->name);
        free(member->device);
        return false;
    }
    report->member_count++;
    return true;
}

static void add_to(_Atomic uint64_t *counter, uint64_t amount)
{
    if (amount)
        atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

static uint64_t in_nanoseconds(double seconds)
{
    return seconds > 0 && seconds < 1e9 ? (uint64_t)(seconds * 1e9) : 0;
}

void yk_report_count_step(struct yk_report *report, size_t member, uint64_t bytes_in,
                          uint64_t bytes_out, double busy_seconds)
{
    struct member_tally *tally = &report->members[member];
    add_to(&tally->bytes_in, bytes_in);
    add_to(&tally->bytes_out, bytes_out);
    uint64_t nanoseconds = in_nanoseconds(busy_seconds);
    add_to(&tally->busy_nanoseconds, nanoseconds);
    add_to(&tally->copy_nanoseconds, bytes_in || bytes_out ? nanoseconds : 0);
}

void yk_report_count_memory(struct yk_report *report, size_t member, uint64_t peak_bytes,
                            uint64_t evicted_bytes)
{
    struct member_tally *tally = &report->members[member];
    atomic_store_explicit(&tally->peak_bytes, peak_bytes, memory_order_relaxed);
    atomic_store_explicit(&tally->evicted_bytes, evicted_bytes, memory_order_relaxed);
}

static struct yk_kernel_tally *add_kernel(struct yk_report *report, const char *name)
{
    size_t length = strlen(name);
    struct yk_kernel_tally *tally = calloc(1, sizeof *tally + length + 1);
    if (!tally)
        return NULL;
    memcpy(tally->name, name, length + 1);
    HASH_ADD_KEYPTR(hh, report->kernels, tally->name, length, tally);
    if (tally->hh.tbl)
        return tally;
    free(tally);
    return NULL;
}

struct yk_kernel_tally *yk_report_kernel(struct yk_report *report, const char *name)
{
    struct yk_kernel_tally *tally = NULL;
    pthread_mutex_lock(&report->lock);
    HASH_FIND_STR(report->kernels, name, tally);
    if (!tally)
        tally = add_kernel(report, name);
    pthread_mutex_unlock(&report->lock);
    return tally;
}

static void count_reason(struct yk_kernel_tally *tally, const char *text, uint64_t times)
{
    struct reason_tally **link = &tally->reasons;
    while (*link && strcmp((*link)->text, text) != 0)
        link = &(*link)->next;
    if (!*link) {
        size_t size = strlen(text) + 1;
        *link = calloc(1, sizeof **link + size);
        if (!*link)
            return;
        memcpy((*link)->text, text, size);
    }
    /* Memory may have run out when it was counted. */
    if ((*link)->launches || times == 1)
        (*link)->launches += times;
}

/* `times` is 1, or -1 as it wraps around. */
static void add_launch(struct yk_report *report, struct yk_kernel_tally *tally,
                       const struct yk_launch_count *count, uint64_t times)
{
    if (!tally)
        return;
    pthread_mutex_lock(&report->lock);
    tally->launches += times;
    for (size_t i = 0; i < report->member_count; i++) {
        uint64_t groups = times * count->groups[i];
        tally->groups[i] += groups;
        tally->items[i] += groups * count->group_size;
        tally->split_items += count->whole_because ? 0 : groups * count->group_size;
    }
    if (count->whole_because)
        count_reason(tally, count->whole_because, times);
    else
        tally->split += times;
    pthread_mutex_unlock(&report->lock);
}

void yk_report_count_launch(struct yk_report *report, struct yk_kernel_tally *tally,
                            const struct yk_launch_count *count)
{
    add_launch(report, tally, count, 1);
}

void yk_report_uncount_launch(struct yk_report *report, struct yk_kernel_tally *tally,
                              const struct yk_launch_count *count)
{
    add_launch(report, tally, count, (uint64_t)-1);
}

static void add_computing(struct yk_computing *sum, const struct yk_computing *part)
{
    sum->seconds += part->seconds;
    sum->operations += part->operations;
}

void yk_report_count_cost(struct yk_report *report, struct yk_kernel_tally *tally,
                          const struct yk_launch_cost *cost, bool split)
{
    if (!tally)
        return;
    struct yk_launch_cost *sum = split ? &tally->split_cost : &tally->whole_cost;
    pthread_mutex_lock(&report->lock);
    add_computing(&sum->warm, &cost->warm);
    add_computing(&sum->cold, &cost->cold);
    sum->bytes_in += cost->bytes_in;
    sum->bytes_out += cost->bytes_out;
    pthread_mutex_unlock(&report->lock);
}

/* Of one of its two costs. */
static uint64_t time_in(const struct yk_kernel_tally *tally, const struct yk_launch_cost *cost)
{
    struct yk_computing warm = tally->whole_cost.warm;
    add_computing(&warm, &tally->split_cost.warm);
    double explained = warm.operations > 0 ? warm.seconds / warm.operations * cost->cold.operations
                                           : cost->cold.seconds;
    return in_nanoseconds(cost->warm.seconds + YK_MIN(cost->cold.seconds, explained));
}

static uint64_t split_time_of(const struct yk_kernel_tally *tally)
{
    return time_in(tally, &tally->split_cost);
}

static uint64_t time_of(const struct yk_kernel_tally *tally)
{
    return time_in(tally, &tally->whole_cost) + split_time_of(tally);
}

void yk_report_count_absence(struct yk_report *report, struct yk_kernel_tally *tally, size_t member,
                             const struct yk_absence *absence)
{
    if (!tally)
        return;
    pthread_mutex_lock(&report->lock);
    struct absence_tally **link = &tally->absences;
    while (*link && ((*link)->member != member || (*link)->absence.kind != absence->kind ||
                     (*link)->absence.limit != absence->limit))
        link = &(*link)->next;
    if (!*link)
        *link = calloc(1, sizeof **link);
    if (*link) {
        (*link)->member = member;
        (*link)->launches++;
        if (absence->wanted >= (*link)->absence.wanted)
            (*link)->absence = *absence;
    }
    pthread_mutex_unlock(&report->lock);
}

static int by_falling_cost(const struct yk_kernel_tally *a, const struct yk_kernel_tally *b)
{
    return (time_of(a) < time_of(b)) - (time_of(a) > time_of(b));
}

void yk_report_main_reason(struct yk_report *report, char *text, size_t size)
{
    snprintf(text, size, "no kernel was launched");
    pthread_mutex_lock(&report->lock);
    HASH_SORT(report->kernels, by_falling_cost);
    const struct reason_tally *most = NULL;
    for (const struct yk_kernel_tally *kernel = report->kernels; kernel && !most;
         kernel = kernel->hh.next) {
        for (const struct reason_tally *reason = kernel->reasons; reason; reason = reason->next)
            most = reason->launches > (most ? most->launches : 0) ? reason : most;
        if (most)
            snprintf(text, size, "the most costly kernel, %.200s, ran whole: %s", kernel->name,
                     most->text);
    }
    pthread_mutex_unlock(&report->lock);
}

void yk_report_advise(struct yk_report *report, struct yk_kernel_tally *tally,
                      const double *weights, double seconds)
{
    pthread_mutex_lock(&report->lock);
    if (tally && seconds * 1e9 >= (double)tally->balance_nanoseconds) {
        tally->balance_nanoseconds = (uint64_t)(seconds * 1e9);
        for (size_t i = 0; i < report->member_count; i++)
            tally->balance[i] = (uint64_t)(weights[i] * seconds * 1e9);
    }
    pthread_mutex_unlock(&report->lock);
}

static bool describe_member(cJSON *object, const struct member_tally *member)
{
    return yk_json_add_text(object, "name", member->name) &&
           yk_json_add_text(object, "device", member->device) &&
           yk_json_add_text(object, "memory", member->shared ? "shared" : "private") &&
           yk_json_add_count(object, "bytes_in", member->bytes_in) &&
           yk_json_add_count(object, "bytes_out", member->bytes_out) &&
           yk_json_add_count(object, "peak_bytes", member->peak_bytes) &&
           yk_json_add_count(object, "evicted_bytes", member->evicted_bytes) &&
           yk_json_add_seconds(object, "busy_seconds", member->busy_nanoseconds) &&
           yk_json_add_seconds(object, "copy_seconds", member->copy_nanoseconds);
}

static bool describe_shares(cJSON *object, const struct yk_report *report, const uint64_t *counts)
{
    bool described = object != NULL;
    for (size_t i = 0; described && i < report->member_count; i++)
        described = yk_json_add_count(object, report->members[i].name, counts[i]);
    return described;
}

static bool describe_reasons(cJSON *object, const struct reason_tally *reason)
{
    bool described = object != NULL;
    for (; described && reason; reason = reason->next)
        described = !reason->launches || yk_json_add_count(object, reason->text, reason->launches);
    return described;
}

static bool describe_advice(cJSON *object, const struct reason_tally *reason)
{
    bool described = object != NULL;
    for (; described && reason; reason = reason->next)
        described = !reason->launches ||
                    yk_json_add_text(object, reason->text, yk_advice_for(reason->text));
    return described;
}

static bool describe_absences(cJSON *object, const struct yk_report *report,
                              const struct absence_tally *absences)
{
    bool described = object != NULL;
    for (size_t m = 0; described && m < report->member_count; m++) {
        cJSON *own = NULL;
        for (const struct absence_tally *each = absences; described && each; each = each->next) {
            if (each->member != m)
                continue;
            char text[256];
            yk_describe_absence(&each->absence, text, sizeof text);
            own = own ? own : yk_json_add_object(object, report->members[m].name);
            described = yk_json_add_count(own, text, each->launches);
        }
    }
    return described;
}

static bool describe_kernel(cJSON *object, const struct yk_report *report,
                            const struct yk_kernel_tally *kernel)
{
    return yk_json_add_text(object, "name", kernel->name) &&
           yk_json_add_seconds(object, "seconds", time_of(kernel)) &&
           yk_json_add_seconds(object, "split_seconds", split_time_of(kernel)) &&
           yk_json_add_count(object, "bytes_in",
                             kernel->whole_cost.bytes_in + kernel->split_cost.bytes_in) &&
           yk_json_add_count(object, "bytes_out",
                             kernel->whole_cost.bytes_out + kernel->split_cost.bytes_out) &&
           yk_json_add_count(object, "launches", kernel->launches) &&
           yk_json_add_count(object, "split", kernel->split) &&
           yk_json_add_count(object, "split_work_items", kernel->split_items) &&
           describe_shares(cJSON_AddObjectToObject(object, "work_groups"), report,
                           kernel->groups) &&
           describe_shares(cJSON_AddObjectToObject(object, "work_items"), report, kernel->items) &&
           (!kernel->balance_nanoseconds ||
            describe_shares(cJSON_AddObjectToObject(object, "balance"), report, kernel->balance)) &&
           describe_reasons(cJSON_AddObjectToObject(object, "whole_because"), kernel->reasons) &&
           describe_advice(cJSON_AddObjectToObject(object, "advice"), kernel->reasons) &&
           describe_absences(cJSON_AddObjectToObject(object, "sat_out"), report, kernel->absences);
}

bool yk_report_write(struct yk_report *report, const char *pattern)
{
    cJSON *root = cJSON_CreateObject();
    bool whole = yk_json_add_count(root, "format", 1);
    cJSON *members = cJSON_AddArrayToObject(root, "members");
    cJSON *kernels = cJSON_AddArrayToObject(root, "kernels");
    whole = whole && members && kernels;
    for (size_t i = 0; whole && i < report->member_count; i++)
        whole = describe_member(yk_json_append_object(members), &report->members[i]);
    uint64_t nanoseconds = 0, split_nanoseconds = 0;
    pthread_mutex_lock(&report->lock);
    HASH_SORT(report->kernels, by_falling_cost);
    for (const struct yk_kernel_tally *kernel = report->kernels; whole && kernel;
         kernel = kernel->hh.next) {
        nanoseconds += time_of(kernel);
        split_nanoseconds += split_time_of(kernel);
        if (kernel->launches)
            whole = describe_kernel(yk_json_append_object(kernels), report, kernel);
    }
    pthread_mutex_unlock(&report->lock);
    whole = whole && yk_json_add_seconds(root, "kernel_seconds", nanoseconds) &&
            yk_json_add_seconds(root, "split_seconds", split_nanoseconds);
    bool written = yk_json_save(whole ? root : NULL, pattern, getpid());
    cJSON_Delete(root);
    return written;
}
