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

/* A member pays for the bytes that it sends as well as for those that it gets, so that one behind a
 * slow link gets less. What it waits for beyond that is the split's own cost. */
static void record_split(struct yk_profile *profile, const struct yk_decision *decision,
                         const struct yk_timings *timings, double download)
{
    double longest = 0, with_waits = 0, speed = 0, all = 0, running = 0;
    for (size_t i = 0; i < decision->cut.count; i++) {
        const struct yk_slice *slice = &decision->cut.slices[i];
        size_t m = slice->member;
        double operations = (double)(slice->end - slice->begin) * decision->operations_per_group;
        double computing = YK_MAX(timings->running[m], 1e-9);
        double copying = timings->uploading[m] + timings->downloading[m];
        yk_samples_add(&profile->sliced[m].computing, computing / operations);
        if (decision->steady)
            yk_samples_add(&profile->sliced[m].copying, (copying + profile->owed[m]) / operations);
        longest = fmax(longest, computing + copying);
        with_waits = fmax(with_waits, computing + timings->uploading[m] + download);
        running = fmax(running, computing);
        speed += operations / computing;
        all += operations;
    }
    profile->seconds += with_waits;
    yk_samples_add(&profile->imbalance, 1 - all / speed / running);
    if (decision->steady)
        yk_samples_add(&profile->joining, (with_waits - longest + timings->merging) / all);
}

static void record_whole(struct yk_profile *profile, const struct yk_decision *decision,
                         const struct yk_timings *timings, double download)
{
    const struct yk_slice *slice = decision->cut.slices;
    size_t m = slice->member;
    double operations = (double)(slice->end - slice->begin) * decision->operations_per_group;
    double copying = timings->uploading[m] + download + profile->owed[m];
    struct yk_pace *pace = &profile->whole[m];
    yk_samples_add(&pace->computing, YK_MAX(timings->running[m], 1e-9) / operations);
    if (decision->steady && (copying > 0 || pace->copying.mean > 0))
        yk_samples_add(&pace->copying, copying / operations);
    profile->seconds += timings->running[m];
    profile->seconds_whole += timings->running[m];
}

void yk_profile_record(struct yk_profile *profile, const struct yk_decision *decision,
                       const struct yk_timings *timings)
{
    if (!timings->unusable && decision->generation == profile->generation) {
        double download = 0;
        for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
            download = YK_MAX(download, timings->downloading[m]);
        if (decision->cut.count > 1)
            record_split(profile, decision, timings, download);
        else
            record_whole(profile, decision, timings, download);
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

void yk_profile_adopt(struct yk_profile *profile, const double weights[YK_MAX_MEMBERS])
{
    bool same_members = yk_weighted_members(weights) == yk_weighted_members(profile->weights);
    bool split = __builtin_popcount(yk_weighted_members(weights)) > 1;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        /* Work may be uneven, so a slice that changes much must be timed anew. */
        if (split && profile->has_weights && weights[m] > 0 &&
            fabs(weights[m] - profile->weights[m]) > 0.04 * weights[m])
            profile->sliced[m].computing.outdated = profile->sliced[m].copying.outdated = true;
        profile->last_shift[m] = same_members ? weights[m] - profile->weights[m] : 0;
    }
    if (!same_members)
        profile->shifts = profile->overshoots = 0;
    profile->joining.outdated |= split && profile->has_weights && !same_members;
    memmove(profile->weights, weights, sizeof profile->weights);
    profile->has_weights = true;
    profile->generation++;
    profile->planned = profile->measured = 0;
    profile->forgone = 0;
    profile->leading = false;
    profile->whole_because = NULL;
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
