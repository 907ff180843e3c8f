#include "scheduler/profile.h"

#include "base/array.h"

#include <math.h>

uint32_t yk_weighted_members(const double *weights)
{
    uint32_t members = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        members |= (uint32_t)(weights[m] > 0) << m;
    return members;
}

uint32_t yk_profile_timed(const struct yk_profile *profile, uint32_t members)
{
    uint32_t timed = 0;
    for (size_t m = 0; members >> m; m++)
        if (profile->whole[m].computing.count || profile->sliced[m].computing.count)
            timed |= 1U << m;
    return timed & members;
}

/* Most launches copy nothing, and need no samples to say so. */
static void add_copies(struct yk_samples *samples, double value)
{
    if (value > 0 || samples->count == 0 || samples->mean > 0 || samples->values[0] > 0)
        yk_samples_add(samples, value);
}

static void record_split(struct yk_profile *profile, const struct yk_decision *decision,
                         const struct yk_timings *timings)
{
    double longest = 0, slowest = 0, speed = 0, usual_speed = 0, all = 0, working = 0,
           delivering = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        if (timings->groups[m] == 0)
            continue;
        struct yk_pace *pace = &profile->sliced[m];
        double operations = (double)timings->groups[m] * decision->operations_per_group;
        double computing = YK_MAX(timings->running[m], 1e-9) / operations;
        yk_samples_add(&pace->computing, computing);
        if (decision->steady) {
            yk_samples_add(&pace->fetching, timings->uploading[m] / operations);
            yk_samples_add(&pace->delivering,
                           (timings->downloading[m] + profile->owed[m]) / operations);
        }
        longest = fmax(longest, computing * operations);
        working = fmax(working, pace->computing.median * operations + timings->uploading[m]);
        delivering = fmax(delivering, timings->downloading[m]);
        slowest = fmax(slowest, computing / pace->computing.median);
        speed += 1 / computing;
        usual_speed += 1 / pace->computing.median;
        all += operations;
    }
    profile->seconds += longest;
    if (!decision->steady)
        return;
    /* A stream is only chosen while it beats the fixed cut, which this describes. */
    double unexplained =
        decision->streamed ? 0 : timings->elapsed - working - delivering - YK_SPLIT_SECONDS;
    yk_samples_add(&profile->joining, fmax(timings->merging, unexplained) / all);
    yk_samples_add(&profile->jitter, fmax(1 - usual_speed / slowest / speed, 0));
    if (decision->streamed)
        yk_samples_add(&profile->stream_waits, fmax(1 - all / speed / longest, 0));
}

static void record_whole(struct yk_profile *profile, const struct yk_decision *decision,
                         const struct yk_timings *timings)
{
    const struct yk_slice *slice = decision->cut.slices;
    size_t m = slice->member;
    struct yk_pace *pace = &profile->whole[m];
    double operations = (double)(slice->end - slice->begin) * decision->operations_per_group;
    double download = 0;
    for (size_t other = 0; other < YK_MAX_MEMBERS; other++)
        download = YK_MAX(download, timings->downloading[other]);
    yk_samples_add(&pace->computing, YK_MAX(timings->running[m], 1e-9) / operations);
    if (decision->steady) {
        add_copies(&pace->fetching, (download + timings->uploading[m]) / operations);
        add_copies(&pace->delivering, profile->owed[m] / operations);
    }
    profile->seconds += timings->running[m];
    profile->seconds_whole += timings->running[m];
}

void yk_profile_record(struct yk_profile *profile, const struct yk_decision *decision,
                       const struct yk_timings *timings)
{
    if (!timings->unusable && decision->generation == profile->generation) {
        (decision->cut.count > 1 ? record_split : record_whole)(profile, decision, timings);
        profile->measured++;
    }
    memset(profile->owed, 0, sizeof profile->owed);
}

/* The member that gathers them has its own part already. */
void yk_profile_charge(struct yk_profile *profile, const struct yk_link links[YK_MAX_MEMBERS],
                       const struct yk_traffic *traffic)
{
    double upload = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        upload += yk_link_seconds(&links[m], &traffic->in[m]);
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (profile->shares[m] > 0 && traffic->in[m].bytes == 0)
            profile->owed[m] += yk_link_seconds(&links[m], &traffic->out[m]) + upload;
}

static void adopt(struct yk_profile *profile, const double *weights, double stride)
{
    bool same_members = yk_weighted_members(weights) == yk_weighted_members(profile->weights);
    bool split = yk_is_split(weights);
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        struct yk_pace *pace = &profile->sliced[m];
        /* Work may be uneven, so a slice that changes much must be timed anew. */
        if (split && profile->launches > 0 && weights[m] > 0 &&
            fabs(weights[m] - profile->weights[m]) > 0.04 * stride * weights[m])
            pace->computing.outdated = pace->fetching.outdated = pace->delivering.outdated = true;
        profile->last_shift[m] = same_members ? weights[m] - profile->weights[m] : 0;
    }
    if (!same_members) {
        profile->shifts = profile->lopsided_shifts = 0;
        profile->had_gained = profile->credit > 0;
        profile->gain = profile->credit = 0;
        profile->seconds_at_comparison = profile->seconds;
        profile->comparisons = 0;
    }
    /* A stored proof outlasts the whole launches with which a process may begin. */
    profile->proven &= same_members || !yk_is_split(profile->weights);
    profile->joining.outdated |= split && profile->launches > 0 && !same_members;
    profile->stream_waits.outdated = true;
    memmove(profile->weights, weights, sizeof profile->weights);
    memcpy(profile->trend, profile->weights, sizeof profile->trend);
    profile->has_weights = true;
    profile->generation++;
    profile->planned = profile->measured = 0;
    profile->forgone = profile->imbalance = profile->shift_price = 0;
    profile->stride = stride;
    profile->leading = false;
    profile->whole_because = NULL;
}

void yk_profile_adopt(struct yk_profile *profile, const double weights[YK_MAX_MEMBERS])
{
    adopt(profile, weights, 1);
}

void yk_profile_approach(const struct yk_profile *profile, const double *target, double stride,
                         double *weights)
{
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        weights[m] = profile->weights[m] + stride * (target[m] - profile->weights[m]);
}

void yk_profile_shift(struct yk_profile *profile, const double *target, double stride)
{
    double weights[YK_MAX_MEMBERS];
    yk_profile_approach(profile, target, stride, weights);
    adopt(profile, weights, stride);
}

static uint64_t magnitude(uint64_t value)
{
    return 63 - (uint64_t)__builtin_clzll(value | 1);
}

uint64_t yk_profile_key(const struct yk_grid *grid, double work)
{
    uint64_t key = magnitude((uint64_t)work);
    for (size_t d = 0; d < 3; d++)
        key = key << 12 | magnitude(grid->local[d]) << 6 | magnitude(grid->groups[d]);
    return key;
}
