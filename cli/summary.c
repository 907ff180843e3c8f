#include "cli/summary.h"

#include <string.h>

static const char *text_at(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
    return text ? text : "";
}

double yk_number_at(const cJSON *object, const char *key)
{
    const cJSON *number = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsNumber(number) ? number->valuedouble : 0;
}

static const cJSON *first_in(const cJSON *object, const char *key)
{
    const cJSON *collection = cJSON_GetObjectItemCaseSensitive(object, key);
    return collection ? collection->child : NULL;
}

cJSON *yk_summary_new(void)
{
    return cJSON_Parse("{\"format\": 1, \"members\": [], \"kernels\": [], "
                       "\"kernel_seconds\": 0, \"split_seconds\": 0}");
}

static bool add_counts(cJSON *total, const cJSON *counts)
{
    for (const cJSON *count = counts->child; count && count->string; count = count->next) {
        cJSON *sum = cJSON_GetObjectItemCaseSensitive(total, count->string);
        if (!sum) {
            if (!cJSON_AddItemToObject(total, count->string, cJSON_Duplicate(count, true)))
                return false;
        } else if (cJSON_IsNumber(sum)) {
            cJSON_SetNumberHelper(sum, sum->valuedouble + count->valuedouble);
        } else if (cJSON_IsObject(sum) && !add_counts(sum, count)) {
            return false;
        }
    }
    return true;
}

static bool add_by_name(cJSON *total, const cJSON *report, const char *key)
{
    cJSON *sums = cJSON_GetObjectItem(total, key);
    for (const cJSON *item = first_in(report, key); item; item = item->next) {
        cJSON *sum = sums->child;
        while (sum && strcmp(text_at(sum, "name"), text_at(item, "name")) != 0)
            sum = sum->next;
        if (sum ? !add_counts(sum, item) : !cJSON_AddItemToArray(sums, cJSON_Duplicate(item, true)))
            return false;
    }
    return true;
}

/* The most costly first. */
static void sort_kernels(cJSON *kernels)
{
    for (int left = cJSON_GetArraySize(kernels); left > 0; left--) {
        cJSON *most = kernels->child, *kernel = most;
        for (int i = 0; i < left; i++, kernel = kernel->next)
            most = yk_number_at(kernel, "seconds") > yk_number_at(most, "seconds") ? kernel : most;
        cJSON_AddItemToArray(kernels, cJSON_DetachItemViaPointer(kernels, most));
    }
}

static void add_number(cJSON *total, const cJSON *report, const char *key)
{
    cJSON_SetNumberHelper(cJSON_GetObjectItem(total, key),
                          yk_number_at(total, key) + yk_number_at(report, key));
}

bool yk_summary_add(cJSON *total, const cJSON *report)
{
    if (!add_by_name(total, report, "members") || !add_by_name(total, report, "kernels"))
        return false;
    add_number(total, report, "kernel_seconds");
    add_number(total, report, "split_seconds");
    sort_kernels(cJSON_GetObjectItem(total, "kernels"));
    return true;
}

static void print_bytes(FILE *stream, double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    fprintf(stream, "  %6.*f %-3s", unit ? 1 : 0, bytes, units[unit]);
}

static int name_width(const cJSON *items, const char *heading)
{
    size_t width = strlen(heading);
    for (const cJSON *item = items; item; item = item->next) {
        if (strlen(text_at(item, "name")) > width)
            width = strlen(text_at(item, "name"));
    }
    return width < 48 ? (int)width : 48;
}

static void print_members(const cJSON *members, FILE *stream)
{
    int width = name_width(members, "member");
    fprintf(stream, "  %-*s  %10s  %10s  %10s  %10s  %10s  %-7s  device\n", width, "member", "busy",
            "bytes in", "bytes out", "peak", "evicted", "memory");
    for (const cJSON *member = members; member; member = member->next) {
        fprintf(stream, "  %-*s  %8.3f s", width, text_at(member, "name"),
                yk_number_at(member, "busy_seconds"));
        print_bytes(stream, yk_number_at(member, "bytes_in"));
        print_bytes(stream, yk_number_at(member, "bytes_out"));
        print_bytes(stream, yk_number_at(member, "peak_bytes"));
        print_bytes(stream, yk_number_at(member, "evicted_bytes"));
        fprintf(stream, "  %-7s  %s\n", text_at(member, "memory"), text_at(member, "device"));
    }
}

static void print_shares(const cJSON *items, FILE *stream)
{
    double all = 0;
    for (const cJSON *item = items; item; item = item->next)
        all += item->valuedouble;
    for (const cJSON *item = items; item; item = item->next)
        fprintf(stream, "  %s %.1f%%", item->string, all > 0 ? 100 * item->valuedouble / all : 0);
}

static void print_reasons(const cJSON *kernel, FILE *stream)
{
    const cJSON *advice = cJSON_GetObjectItemCaseSensitive(kernel, "advice");
    for (const cJSON *reason = first_in(kernel, "whole_because"); reason; reason = reason->next)
        fprintf(stream, "      %.0f ran whole: %s\n          to do: %s\n", reason->valuedouble,
                reason->string, text_at(advice, reason->string));
    for (const cJSON *member = first_in(kernel, "sat_out"); member; member = member->next)
        for (const cJSON *reason = member->child; reason; reason = reason->next)
            fprintf(stream, "      %s sat out %.0f: %s\n", member->string, reason->valuedouble,
                    reason->string);
}

static void print_kernels(const cJSON *kernels, double all_seconds, FILE *stream)
{
    int width = name_width(kernels, "kernel");
    fprintf(stream, "  %-*s  %17s  %10s  %10s  launches     split  work-items\n", width, "kernel",
            "time", "bytes in", "bytes out");
    for (const cJSON *kernel = kernels; kernel; kernel = kernel->next) {
        double seconds = yk_number_at(kernel, "seconds");
        fprintf(stream, "  %-*s  %8.3f s %5.1f%%", width, text_at(kernel, "name"), seconds,
                all_seconds > 0 ? 100 * seconds / all_seconds : 0);
        print_bytes(stream, yk_number_at(kernel, "bytes_in"));
        print_bytes(stream, yk_number_at(kernel, "bytes_out"));
        fprintf(stream, "  %8.0f  %8.0f", yk_number_at(kernel, "launches"),
                yk_number_at(kernel, "split"));
        print_shares(first_in(kernel, "work_items"), stream);
        fputc('\n', stream);
        print_reasons(kernel, stream);
    }
}

void yk_summary_print(const cJSON *total, size_t processes, FILE *stream)
{
    if (!processes) {
        fputs("yokecl: no report: the program did not use OpenCL, or did not exit normally\n",
              stream);
        return;
    }
    const cJSON *kernels = first_in(total, "kernels");
    double launches = 0, split = 0, seconds = yk_number_at(total, "kernel_seconds");
    for (const cJSON *kernel = kernels; kernel; kernel = kernel->next) {
        launches += yk_number_at(kernel, "launches");
        split += yk_number_at(kernel, "split");
    }
    fprintf(stream, "yokecl: %.0f of %.0f launches split", split, launches);
    if (processes > 1)
        fprintf(stream, ", in %zu processes", processes);
    if (seconds > 0)
        fprintf(stream, "; %.1f%% of the kernels' time was in split launches",
                100 * yk_number_at(total, "split_seconds") / seconds);
    fputc('\n', stream);
    print_members(first_in(total, "members"), stream);
    if (launches > 0)
        print_kernels(kernels, seconds, stream);
}
