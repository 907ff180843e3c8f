#include "scheduler/store.h"

#include "base/array.h"

#include <errno.h>
#include <inttypes.h>

/* Whole numbers only, which no locale changes. */
#define ATTOSECONDS 1e18
#define MICROSECONDS 1e6
/* A stored speed is that of perfect vector code, ten times what kernels reach. */
#define SPEED_UNIT 0.1

static uint64_t whole_number(double value)
{
    return value > 0 ? (uint64_t)YK_MIN(value + 0.5, 1e19) : 0;
}

/* 0 stands for no samples. */
static uint64_t figure(const struct yk_estimate *estimate, double value)
{
    return estimate->count ? YK_MAX(whole_number(value * ATTOSECONDS), 1) : 0;
}

/* A process often ends with copies that never recur, and too few samples cannot tell. */
static uint64_t recurring(const struct yk_estimate *estimate)
{
    return estimate->count >= YK_SETTLED_LAUNCHES ? figure(estimate, estimate->mean) : 0;
}

static void store_pace(FILE *stream, const char *word, size_t member, const struct yk_pace *pace)
{
    if (pace->computing.count)
        fprintf(stream, "%s %zu %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", word, member,
                figure(&pace->computing, pace->computing.usual), recurring(&pace->fetching),
                recurring(&pace->delivering));
}

void yk_store_profile(FILE *stream, uint64_t key, const struct yk_profile *profile)
{
    fprintf(stream, "size %" PRIu64 " %" PRIu64 " %" PRIu64 " %u %" PRIu64 "\n", key,
            profile->launches ? profile->launches : profile->launches_before,
            whole_number(profile->seconds_since_try * MICROSECONDS), profile->tries,
            recurring(&profile->joining));
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        store_pace(stream, "whole", m, &profile->whole[m]);
        store_pace(stream, "sliced", m, &profile->sliced[m]);
    }
}

void yk_store_member(FILE *stream, size_t member, const struct yk_member_model *model)
{
    const struct yk_link *link = &model->link;
    if (model->calibrated)
        fprintf(stream, "speed %zu %" PRIu64 "\n", member,
                whole_number(model->operations_per_second / SPEED_UNIT));
    if (link->per_byte.count || link->latency.count)
        fprintf(stream, "link %zu %" PRIu64 " %" PRIu64 "\n", member,
                figure(&link->per_byte, link->per_byte.usual),
                figure(&link->latency, link->latency.usual));
    if (link->per_row.count)
        fprintf(stream, "row %zu %" PRIu64 "\n", member,
                figure(&link->per_row, link->per_row.usual));
    if (link->per_range.count)
        fprintf(stream, "range %zu %" PRIu64 "\n", member,
                figure(&link->per_range, link->per_range.usual));
    if (model->fixed.count)
        fprintf(stream, "fixed %zu %" PRIu64 "\n", member,
                figure(&model->fixed, model->fixed.usual));
}

void yk_store_outlook(FILE *stream, const struct yk_outlook *outlook)
{
    fprintf(stream, "builds %" PRIu32 " %" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
            outlook->used, outlook->wanted, whole_number(outlook->missed * MICROSECONDS),
            whole_number(outlook->notice * MICROSECONDS),
            whole_number(outlook->longest_build * MICROSECONDS));
}

/* The line after this one, or NULL. */
static const char *next_line(const char *line)
{
    line = strchr(line, '\n');
    return line ? line + 1 : NULL;
}

static const char *first_line(const char *text)
{
    return strncmp(text, YK_STORE_HEADING, strlen(YK_STORE_HEADING)) == 0 ? next_line(text) : NULL;
}

static bool read_line(const char *line, const char *word, uint64_t *numbers, size_t count)
{
    if (strncmp(line, word, strlen(word)) != 0)
        return false;
    line += strlen(word);
    for (size_t i = 0; i < count; i++) {
        if (line[0] != ' ' || line[1] < '0' || line[1] > '9')
            return false;
        char *end;
        errno = 0;
        numbers[i] = strtoull(line, &end, 10);
        if (errno)
            return false;
        line = end;
    }
    return *line == '\n' || *line == ' ';
}

/* A stored figure outvotes the first launches, which meet cold caches and untouched pages. */
static void restore(struct yk_estimate *estimate, uint64_t stored)
{
    for (int i = 0; stored && i < YK_SETTLED_LAUNCHES; i++)
        yk_estimate_add(estimate, (double)stored / ATTOSECONDS);
}

void yk_restore_profiles(const char *text, yk_profile_source *profile_for, void *context)
{
    struct yk_profile *profile = NULL;
    for (const char *line = first_line(text); line; line = next_line(line)) {
        uint64_t numbers[5];
        bool size = read_line(line, "size", numbers, 5);
        profile = size ? profile_for(numbers[0], context) : profile;
        if (size && profile) {
            profile->launches_before = numbers[1];
            profile->seconds_since_try = (double)numbers[2] / MICROSECONDS;
            profile->tries = (unsigned)YK_MIN(numbers[3], UINT16_MAX);
            restore(&profile->joining, numbers[4]);
        }
        bool whole = read_line(line, "whole", numbers, 4);
        if (profile && (whole || read_line(line, "sliced", numbers, 4)) &&
            numbers[0] < YK_MAX_MEMBERS) {
            struct yk_pace *pace = &(whole ? profile->whole : profile->sliced)[numbers[0]];
            restore(&pace->computing, numbers[1]);
            profile->timed |= (uint32_t)(numbers[1] > 0) << numbers[0];
            restore(&pace->fetching, numbers[2]);
            restore(&pace->delivering, numbers[3]);
        }
    }
}

void yk_restore_machine(const char *text, struct yk_machine *machine)
{
    for (const char *line = first_line(text); line; line = next_line(line)) {
        uint64_t numbers[3];
        if (read_line(line, "speed", numbers, 2) && numbers[0] < YK_MAX_MEMBERS && numbers[1]) {
            machine->members[numbers[0]].operations_per_second = (double)numbers[1] * SPEED_UNIT;
            machine->members[numbers[0]].calibrated = true;
        }
        if (read_line(line, "link", numbers, 3) && numbers[0] < YK_MAX_MEMBERS) {
            restore(&machine->members[numbers[0]].link.per_byte, numbers[1]);
            restore(&machine->members[numbers[0]].link.latency, numbers[2]);
        }
        if (read_line(line, "row", numbers, 2) && numbers[0] < YK_MAX_MEMBERS)
            restore(&machine->members[numbers[0]].link.per_row, numbers[1]);
        if (read_line(line, "range", numbers, 2) && numbers[0] < YK_MAX_MEMBERS)
            restore(&machine->members[numbers[0]].link.per_range, numbers[1]);
        if (read_line(line, "fixed", numbers, 2) && numbers[0] < YK_MAX_MEMBERS)
            restore(&machine->members[numbers[0]].fixed, numbers[1]);
    }
}

void yk_restore_outlook(const char *text, struct yk_outlook *outlook)
{
    uint64_t numbers[5];
    for (const char *line = first_line(text); line; line = next_line(line))
        if (read_line(line, "builds", numbers, 5))
            *outlook = (struct yk_outlook){
                (uint32_t)numbers[0], (uint32_t)numbers[1], (double)numbers[2] / MICROSECONDS,
                (double)numbers[3] / MICROSECONDS, (double)numbers[4] / MICROSECONDS};
}
