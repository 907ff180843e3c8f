#include "scheduler/profile.h"

#include "base/array.h"

#include <math.h>

static void add_sample(struct yk_samples *samples, double value)
{
    samples->values[samples->count++ % YK_SAMPLE_WINDOW] = value;
}

static size_t sort_samples(const struct yk_samples *samples, double *sorted)
{
    size_t count = YK_MIN(samples->count, YK_SAMPLE_WINDOW);
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > samples->values[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = samples->values[i];
    }
    return count;
}

double yk_samples_median(const struct yk_samples *samples)
{
    double sorted[YK_SAMPLE_WINDOW];
    size_t count = sort_samples(samples, sorted);
    return count ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : 0;
}

double yk_samples_error(const struct yk_samples *samples)
{
    double sorted[YK_SAMPLE_WINDOW];
    size_t count = sort_samples(samples, sorted);
    if (count < 2)
        return 0;
    double spread = sorted[count - 1 - count / 4] - sorted[count / 4];
    return spread / sqrt((double)count) / yk_samples_median(samples);
}

/* Each member runs two slices of a trial; the first takes the compiler's time and cold caches. */
static void record_trial(struct yk_profile *profile, const struct yk_decision *decision,
                         const struct yk_timings *timings)
{
    for (size_t i = 1; i < decision->cut.count; i++) {
        const struct yk_slice *slice = &decision->cut.slices[i];
        size_t m = slice->member;
        if (slice[-1].member == m && !timings->slice_cold[i] && !profile->whole[m].count &&
            !profile->sliced[m].count)
            add_sample(&profile->sliced[m],
                       YK_MAX(timings->slice_seconds[i], 1e-9) /
                           ((double)(slice->end - slice->begin) * decision->operations_per_group));
    }
}

void yk_profile_record(struct yk_profile *profile, const struct yk_decision *decision,
                       const struct yk_timings *timings)
{
    if (decision->trial) {
        record_trial(profile, decision, timings);
        return;
    }
    double seconds[YK_MAX_MEMBERS] = {0}, groups[YK_MAX_MEMBERS] = {0}, download = 0;
    bool cold = false;
    for (size_t i = 0; i < decision->cut.count; i++) {
        const struct yk_slice *slice = &decision->cut.slices[i];
        seconds[slice->member] += timings->slice_seconds[i];
        groups[slice->member] += (double)(slice->end - slice->begin);
        cold |= timings->slice_cold[i];
    }
    /* A compiler at work on one member also takes a core from the others. */
    if (cold || !decision->cut.count || decision->generation != profile->generation)
        return;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        download = YK_MAX(download, timings->download_seconds[m]);

    bool whole = decision->whole_because && !decision->partial;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        if (groups[m] == 0)
            continue;
        if (decision->steady)
            seconds[m] += download + timings->upload_seconds[m];
        add_sample(whole ? &profile->whole[m] : &profile->sliced[m],
                   YK_MAX(seconds[m], 1e-9) / (groups[m] * decision->operations_per_group));
        profile->seconds_whole += whole ? seconds[m] : 0;
    }
    profile->measured++;
}

void yk_profile_adopt(struct yk_profile *profile, const double weights[YK_MAX_MEMBERS])
{
    /* Work may be uneven, so the samples of a slice that changes much count for one from now on. */
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (profile->sliced[m].count && fabs(weights[m] - profile->weights[m]) > 0.1 * weights[m])
            profile->sliced[m] = (struct yk_samples){{yk_samples_median(&profile->sliced[m])}, 1};
    memcpy(profile->weights, weights, sizeof profile->weights);
    profile->has_shares = true;
    profile->generation++;
    profile->planned = profile->measured = 0;
    profile->forgone = 0;
}

static uint64_t magnitude(double value)
{
    return value < 2 ? 0 : (uint64_t)YK_MIN(ilogb(value), 63);
}

uint64_t yk_profile_key(const struct yk_grid *grid, double work)
{
    uint64_t key = magnitude(work);
    for (size_t d = 0; d < 3; d++)
        key =
            key << 12 | magnitude((double)grid->local[d]) << 6 | magnitude((double)grid->groups[d]);
    return key;
}

struct yk_link yk_link_nominal(void)
{
    return (struct yk_link){.seconds_per_byte = 1 / 8e9, .seconds_per_copy = 10e-6};
}

void yk_link_record(struct yk_link *link, uint64_t bytes, double seconds)
{
    if (bytes >= 256 << 10)
        link->seconds_per_byte += (seconds / (double)bytes - link->seconds_per_byte) / 4;
    else if (bytes <= 16 << 10)
        link->seconds_per_copy +=
            (YK_MIN(seconds, 4 * link->seconds_per_copy) - link->seconds_per_copy) / 8;
}
