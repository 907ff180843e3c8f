#include "scheduler/balance.h"

#include "base/array.h"

#include <math.h>

#define LEAST_USEFUL_SHARE 0.01
/* Priors assume perfect vector code, and real kernels take about this many times as long. */
#define PRIOR_OPTIMISM 10

struct yk_prior yk_prior_of(const struct yk_device_facts *facts)
{
    double lanes = facts->type == YK_DEVICE_CPU || facts->simulated ? 8 : 32;
    double hertz = 1e6 * (facts->megahertz ? facts->megahertz : 1000);
    uint64_t units = YK_MAX(facts->compute_units, 1);
    /* A GPU's unit hides its waits behind other groups. */
    return (struct yk_prior){(double)units * lanes * hertz, lanes > 8 ? 8 * units : units, false};
}

double yk_operations(const struct yk_request *request)
{
    return (double)yk_grid_groups(request->grid) * (double)yk_grid_group_size(request->grid) *
           request->work;
}

uint32_t yk_timed_members(const struct yk_profile *profile, const struct yk_request *request)
{
    return yk_profile_timed(profile, request->able);
}

static double measured_rate(const struct yk_profile *profile, size_t member, bool whole)
{
    const struct yk_samples *first = &(whole ? profile->whole : profile->sliced)[member].computing;
    const struct yk_samples *other = &(whole ? profile->sliced : profile->whole)[member].computing;
    /* A few cold or old launches may have taken too long. Beyond that, the slices were easy ones.
     */
    if (whole && other->count && first->count &&
        (first->count < YK_SETTLED_LAUNCHES || first->outdated))
        return fminf(first->median, fmaxf(other->median, first->median / YK_DISTURBANCE));
    return first->count ? first->median : other->median;
}

void yk_calibrate_priors(struct yk_prior priors[YK_MAX_MEMBERS], const struct yk_profile *profile)
{
    double scale = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        double rate = measured_rate(profile, m, false);
        if (rate <= 0)
            continue;
        scale = scale > 0 ? scale : priors[m].operations_per_second * rate;
        priors[m].operations_per_second = scale / rate;
        priors[m].measured = true;
    }
}

/* Seconds per operation. An untimed member is placed beside a timed one by their priors. */
static double computing_rate(const struct yk_profile *profile, const struct yk_request *request,
                             size_t member, bool whole)
{
    double measured = measured_rate(profile, member, whole);
    if (measured > 0)
        return measured;
    uint32_t timed = yk_timed_members(profile, request);
    double expected = 1 / request->priors[member].operations_per_second;
    if (!timed)
        return expected * PRIOR_OPTIMISM;
    size_t known = (size_t)__builtin_ctz(timed);
    return expected * measured_rate(profile, known, whole) *
           request->priors[known].operations_per_second;
}

/* Copies that have not been measured count as free, so that they come to be measured. */
static double rate(const struct yk_profile *profile, const struct yk_request *request,
                   size_t member, bool whole)
{
    return computing_rate(profile, request, member, whole) +
           (whole ? profile->whole : profile->sliced)[member].fetching.mean;
}

static double predict(const struct yk_profile *profile, const struct yk_request *request,
                      const double *weights, bool copies)
{
    bool whole = __builtin_popcount(yk_weighted_members(weights)) == 1;
    double working = 0, delivering = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        if (weights[m] <= 0)
            continue;
        working = fmax(working,
                       weights[m] * (copies ? rate : computing_rate)(profile, request, m, whole));
        delivering = fmax(
            delivering, weights[m] * (whole ? profile->whole : profile->sliced)[m].delivering.mean);
    }
    if (copies)
        working += delivering;
    working += whole ? 0 : profile->joining.mean;
    return working * yk_operations(request) + (whole ? 0 : YK_SPLIT_SECONDS);
}

double yk_predict(const struct yk_profile *profile, const struct yk_request *request,
                  const double *weights)
{
    return predict(profile, request, weights, true);
}

double yk_predict_computing(const struct yk_profile *profile, const struct yk_request *request,
                            const double *weights)
{
    return predict(profile, request, weights, false);
}

size_t yk_quickest(const struct yk_profile *profile, const struct yk_request *request,
                   uint32_t members, double *seconds)
{
    size_t quickest = 0;
    *seconds = INFINITY;
    for (size_t m = 0; members >> m; m++) {
        if (!yk_has_member(members, m))
            continue;
        double own = (rate(profile, request, m, true) + profile->whole[m].delivering.mean) *
                     yk_operations(request);
        if (own < *seconds || (own == *seconds && m == request->lead)) {
            quickest = m;
            *seconds = own;
        }
    }
    return quickest;
}

/* The time is the longest work plus the longest delivery. Those that deliver slowly may be better
 * off finishing early: `patience` is the longest delivery over the longest work. */
static double weigh_with(const double *working, const double *delivering, double patience,
                         double *weights)
{
    double sum = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        weights[m] = working[m] > 0 ? 1 / working[m] : 0;
        if (weights[m] * delivering[m] > patience)
            weights[m] = patience / delivering[m];
        sum += weights[m];
    }
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        weights[m] /= sum;
    return (1 + patience) / sum;
}

/* Returns the member with the least weight. */
static size_t weigh(const struct yk_profile *profile, const struct yk_request *request,
                    uint32_t members, double *weights)
{
    double working[YK_MAX_MEMBERS] = {0}, delivering[YK_MAX_MEMBERS] = {0};
    for (size_t m = 0; members >> m; m++) {
        if (yk_has_member(members, m)) {
            working[m] = rate(profile, request, m, false);
            delivering[m] = request->always ? 0 : profile->sliced[m].delivering.mean;
        }
    }
    /* The best patience is some member's own. */
    double least_seconds = INFINITY, best = 0;
    for (size_t m = 0; members >> m; m++) {
        if (!yk_has_member(members, m))
            continue;
        double patience = delivering[m] / working[m];
        double seconds = weigh_with(working, delivering, patience, weights);
        if (seconds < least_seconds) {
            least_seconds = seconds;
            best = patience;
        }
    }
    weigh_with(working, delivering, best, weights);
    size_t least = (size_t)__builtin_ctz(members);
    for (size_t m = 0; members >> m; m++)
        least = yk_has_member(members, m) && weights[m] < weights[least] ? m : least;
    return least;
}

void yk_balance(const struct yk_profile *profile, const struct yk_request *request,
                uint32_t members, double *weights)
{
    double groups = (double)yk_grid_groups(request->grid);
    for (;;) {
        size_t least = weigh(profile, request, members, weights);
        if (request->always || weights[least] >= fmax(LEAST_USEFUL_SHARE, 0.75 / groups) ||
            members == 1U << least)
            return;
        members &= ~(1U << least);
    }
}
