#include "scheduler/balance.h"

#include "base/array.h"

#include <math.h>

#define LEAST_USEFUL_SHARE 0.01

struct yk_prior yk_prior_of(const struct yk_device_facts *facts)
{
    double lanes = facts->type == YK_DEVICE_CPU || facts->simulated ? 8 : 32;
    double hertz = 1e6 * (facts->megahertz ? facts->megahertz : 1000);
    uint64_t units = YK_MAX(facts->compute_units, 1);
    return (struct yk_prior){(double)units * lanes * hertz, units};
}

double yk_operations(const struct yk_request *request)
{
    return (double)yk_grid_groups(request->grid) * (double)yk_grid_group_size(request->grid) *
           request->work;
}

uint32_t yk_timed_members(const struct yk_profile *profile, const struct yk_request *request)
{
    uint32_t timed = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        timed |= (uint32_t)(profile->whole[m].count || profile->sliced[m].count) << m;
    return timed & request->able;
}

uint32_t yk_weighted_members(const double *weights)
{
    uint32_t members = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        members |= (uint32_t)(weights[m] > 0) << m;
    return members;
}

static double measured_rate(const struct yk_profile *profile, size_t member, bool whole)
{
    const struct yk_samples *first = whole ? profile->whole : profile->sliced;
    const struct yk_samples *second = whole ? profile->sliced : profile->whole;
    return yk_samples_median(first[member].count ? &first[member] : &second[member]);
}

/* Seconds per operation. An untimed member is placed beside a timed one by their priors. */
static double rate(const struct yk_profile *profile, const struct yk_request *request,
                   size_t member, bool whole)
{
    uint32_t timed = yk_timed_members(profile, request);
    if (yk_has_member(timed, member))
        return measured_rate(profile, member, whole);
    double expected = 1 / request->priors[member].operations_per_second;
    if (!timed)
        return expected;
    size_t known = (size_t)__builtin_ctz(timed);
    return expected * measured_rate(profile, known, whole) *
           request->priors[known].operations_per_second;
}

double yk_predict(const struct yk_profile *profile, const struct yk_request *request,
                  const double *weights)
{
    bool whole = __builtin_popcount(yk_weighted_members(weights)) == 1;
    double longest = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        if (weights[m] > 0)
            longest = fmax(longest, weights[m] * rate(profile, request, m, whole));
    return longest * yk_operations(request) + (whole ? 0 : YK_SPLIT_SECONDS);
}

size_t yk_quickest(const struct yk_profile *profile, const struct yk_request *request,
                   uint32_t members, double *seconds)
{
    size_t quickest = 0;
    *seconds = INFINITY;
    for (size_t m = 0; members >> m; m++) {
        if (!yk_has_member(members, m))
            continue;
        double own = rate(profile, request, m, true) * yk_operations(request);
        if (own < *seconds || (own == *seconds && m == request->lead)) {
            quickest = m;
            *seconds = own;
        }
    }
    return quickest;
}

/* Returns the member with the least weight. */
static size_t weigh(const struct yk_profile *profile, const struct yk_request *request,
                    uint32_t members, double *weights)
{
    double sum = 0;
    size_t least = (size_t)__builtin_ctz(members);
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        weights[m] = yk_has_member(members, m) ? 1 / rate(profile, request, m, false) : 0;
        sum += weights[m];
        least = weights[m] > 0 && weights[m] < weights[least] ? m : least;
    }
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        weights[m] /= sum;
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
