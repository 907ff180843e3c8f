#include "scheduler/store.h"

#include "base/array.h"

#include <errno.h>
#include <inttypes.h>

/* Whole numbers only, which no locale changes. */
#define ATTOSECONDS 1e18
#define MICROSECONDS 1e6
/* A stored figure outvotes the first two launches, which meet cold caches and untouched pages. */
#define STORED_SAMPLES 3

static uint64_t whole_number(double value)
{
    return value > 0 ? (uint64_t)YK_MIN(value + 0.5, 1e19) : 0;
}

/* 0 stands for no samples. */
static uint64_t figure(const struct yk_samples *samples, double value)
{
    return samples->count ? YK_MAX(whole_number(value * ATTOSECONDS), 1) : 0;
}

/* A process often ends with copies that never recur, and too few samples cannot tell. */
static uint64_t recurring(const struct yk_samples *samples)
{
    return samples->count >= STORED_SAMPLES ? figure(samples, samples->mean) : 0;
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
            whole_number(profile->seconds_whole * MICROSECONDS), profile->retries,
            recurring(&profile->joining));
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        store_pace(stream, "whole", m, &profile->whole[m]);
        store_pace(stream, "sliced", m, &profile->sliced[m]);
    }
}

void yk_store_member(FILE *stream, size_t member, const struct yk_link *link,
                     const struct yk_prior *prior)
{
    if (prior->measured)
        fprintf(stream, "speed %zu %" PRIu64 "\n", member,
                whole_number(prior->operations_per_second));
    if (link->measured)
        fprintf(stream, "link %zu %" PRIu64 " %" PRIu64 "\n", member,
                whole_number(link->seconds_per_byte * ATTOSECONDS),
                whole_number(link->seconds_per_copy * ATTOSECONDS));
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

static void restore_samples(struct yk_samples *samples, uint64_t stored)
{
    for (int i = 0; stored && i < STORED_SAMPLES; i++)
        yk_samples_add(samples, (double)stored / ATTOSECONDS);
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
            profile->seconds_whole = (double)numbers[2] / MICROSECONDS;
            profile->retries = (unsigned)YK_MIN(numbers[3], UINT16_MAX);
            restore_samples(&profile->joining, numbers[4]);
        }
        bool whole = read_line(line, "whole", numbers, 4);
        if (profile && (whole || read_line(line, "sliced", numbers, 4)) &&
            numbers[0] < YK_MAX_MEMBERS) {
            struct yk_pace *pace = &(whole ? profile->whole : profile->sliced)[numbers[0]];
            restore_samples(&pace->computing, numbers[1]);
            pace->computing.usual_count =
                (unsigned)YK_MIN(profile->launches_before, YK_USUAL_WINDOW);
            profile->proven |=
                !whole && profile->launches_before >= 2 * (uint64_t)YK_PROVING_LAUNCHES;
            restore_samples(&pace->fetching, numbers[2]);
            restore_samples(&pace->delivering, numbers[3]);
        }
    }
}

void yk_restore_machine(const char *text, struct yk_link links[YK_MAX_MEMBERS],
                        struct yk_prior priors[YK_MAX_MEMBERS])
{
    for (const char *line = first_line(text); line; line = next_line(line)) {
        uint64_t numbers[3];
        if (read_line(line, "speed", numbers, 2) && numbers[0] < YK_MAX_MEMBERS && numbers[1]) {
            priors[numbers[0]].operations_per_second = (double)numbers[1];
            priors[numbers[0]].measured = true;
        }
        if (read_line(line, "link", numbers, 3) && numbers[0] < YK_MAX_MEMBERS && numbers[1] &&
            numbers[2])
            links[numbers[0]] = (struct yk_link){(double)numbers[1] / ATTOSECONDS,
                                                 (double)numbers[2] / ATTOSECONDS, true};
    }
}
