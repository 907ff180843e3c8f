#include "scheduler/trials.h"

#include "base/array.h"
#include "scheduler/arrange.h"
#include "scheduler/balance.h"
#include "scheduler/steering.h"

#include <math.h>

/* A member expected to reach this fraction of the quickest is tried at once. Trying any other
 * costs about one compilation, so that waits until it is a small part of the kernel's time. */
#define COMPARABLE_SPEED 0.1
#define SECONDS_BEFORE_LONG_SHOT 3.0
/* A try that goes wrong costs a few launches. This many must have run to make up for it. */
#define LAUNCHES_PER_TRY 300
/* Running whole for comparison costs one launch. It is for members that have not lately done so
 * and may come this close, and for a close rival, which may have been timed at a bad moment. */
#define LAUNCHES_PER_COMPARISON 50
#define WORTH_COMPARING 3
#define CLOSE_RIVAL 1.5
/* Data that is tied to the cut moves for a comparison only in this part of a launch's time. */
#define CHEAP_MOVE 0.02
/* A loop whose length depends on data may be this much longer than the analysis guesses. */
#define GUESS_MARGIN 100

uint32_t yk_usable_members(const struct yk_profile *profile, const struct yk_request *request)
{
    uint32_t timed = yk_timed_members(profile, request);
    return timed ? timed : 1U << yk_heaviest(request, profile->weights);
}

double yk_whole_seconds(const struct yk_profile *profile, const struct yk_request *request,
                        size_t *quickest)
{
    double seconds;
    *quickest = yk_quickest(profile, request, yk_usable_members(profile, request), &seconds);
    return seconds;
}

double yk_feared_seconds(const struct yk_profile *profile, const struct yk_request *request,
                         size_t *quickest)
{
    bool unknown = request->work_is_guessed && !yk_timed_members(profile, request);
    return yk_whole_seconds(profile, request, quickest) * (unknown ? GUESS_MARGIN : 1);
}

uint32_t yk_members_to_try(const struct yk_profile *profile, const struct yk_request *request)
{
    size_t quickest;
    double seconds = yk_whole_seconds(profile, request, &quickest);
    bool timed = yk_timed_members(profile, request);
    if (yk_feared_seconds(profile, request, &quickest) <
        (timed ? 6 * YK_SPLIT_SECONDS : YK_STREAM_SECONDS))
        return 0;
    uint32_t untried = request->able & ~yk_usable_members(profile, request), due = 0;
    for (size_t m = 0; untried >> m; m++)
        if (request->curious || profile->seconds_whole + seconds >= SECONDS_BEFORE_LONG_SHOT ||
            request->priors[m].operations_per_second >=
                COMPARABLE_SPEED * request->priors[quickest].operations_per_second)
            due |= 1U << m;
    return due & untried;
}

/* A split that once looked bad may only have been disturbed. Ever more rarely, it is tried anew. */
void yk_forget_stale_samples(struct yk_profile *profile, const struct yk_request *request)
{
    size_t quickest;
    double weights[YK_MAX_MEMBERS], alone = yk_whole_seconds(profile, request, &quickest);
    uint32_t timed = yk_timed_members(profile, request);
    for (size_t m = 0; yk_is_split(profile->weights) && profile->launches % LAUNCHES_PER_TRY == 0 &&
                       m < YK_MAX_MEMBERS;
         m++)
        profile->whole[m].computing.outdated |= profile->launches > 0;
    if (yk_is_split(profile->weights) || __builtin_popcount(timed) < 2 ||
        profile->measured < YK_SETTLED_LAUNCHES)
        return;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++)
        weights[m] = yk_has_member(timed, m) / (double)__builtin_popcount(timed);
    double at_stake = fmax(yk_predict(profile, request, weights) - alone, alone / 16);
    if (profile->seconds_whole <
        ldexp(LAUNCHES_PER_TRY * at_stake,
              2 * ((int)YK_MIN(profile->retries, 10) - profile->had_gained)))
        return;
    memset(profile->sliced, 0, sizeof profile->sliced);
    /* So may the lead have been, when it was left for another. */
    struct yk_samples *lead = &profile->whole[request->lead].computing;
    const struct yk_samples *own = &profile->whole[quickest].computing;
    if (quickest != request->lead && lead->count && lead->median < YK_DISTURBANCE * own->median) {
        lead->median = own->median / YK_DISTURBANCE;
        lead->outdated = true;
    }
    profile->joining = (struct yk_samples){0};
    profile->seconds_whole = 0;
    profile->proven = false;
    profile->retries++;
}

/* Slices say too little of a whole launch where members slow each other or work is uneven. */
bool yk_is_time_to_compare(struct yk_profile *profile, const struct yk_request *request, bool loose,
                           struct yk_cut *whole)
{
    if (profile->measured < YK_SETTLED_LAUNCHES)
        return false;
    uint32_t unknown = 0;
    for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
        const struct yk_samples *samples = &profile->whole[m].computing;
        unknown |= (uint32_t)(profile->weights[m] > 0 && (!samples->count || samples->outdated))
                   << m;
    }
    double alone, together = yk_predict(profile, request, profile->weights);
    size_t member = yk_quickest(profile, request, yk_weighted_members(profile->weights), &alone);
    if (alone > CLOSE_RIVAL * together) {
        if (!unknown)
            return false;
        member = yk_quickest(profile, request, unknown, &alone);
    }
    yk_cut_whole(request->grid, member, whole);
    double stake = fmax(alone - together, together / 4);
    double allowance = ldexp(profile->seconds - profile->seconds_at_comparison,
                             -2 * (int)YK_MIN(profile->comparisons, 10)) /
                       LAUNCHES_PER_COMPARISON;
    if (alone > WORTH_COMPARING * together || stake > allowance)
        return false;
    double price = yk_price_of(request, whole).seconds;
    bool affordable = loose || price <= CHEAP_MOVE * together;
    if (affordable && stake + price > allowance)
        return false;
    profile->seconds_at_comparison = profile->seconds;
    profile->comparisons++;
    if (!affordable)
        return false;
    profile->credit = 0;
    profile->whole[member].computing.outdated = true;
    return true;
}

/* A kernel that cannot be split may still be quicker on another member. Only a whole launch there
 * can tell, so that waits until it is a small part of the kernel's time. */
void yk_choose_one(struct yk_profile *profile, const struct yk_request *request)
{
    double target[YK_MAX_MEMBERS], seconds;
    uint32_t timed = yk_timed_members(profile, request), untried = request->able & ~timed;
    if (yk_weighted_members(profile->weights) & untried && !yk_is_split(profile->weights))
        return;
    if (timed && untried) {
        struct yk_cut cut;
        size_t next = yk_quickest(profile, request, untried, &seconds);
        yk_cut_whole(request->grid, next, &cut);
        double now = yk_predict(profile, request, profile->weights);
        if (request->curious ||
            (profile->seconds_whole >= SECONDS_BEFORE_LONG_SHOT &&
             profile->seconds_whole >= LAUNCHES_PER_TRY * (fmax(seconds - now, now / 6) +
                                                           yk_price_of(request, &cut).seconds))) {
            yk_only(next, target);
            yk_lead_to(profile, target);
            profile->seconds_whole = 0;
            return;
        }
    }
    yk_only(yk_quickest(profile, request, yk_usable_members(profile, request), &seconds), target);
    if (!yk_is_split(profile->weights))
        yk_reconsider(profile, request, target, false);
}
